"""The client, over real HTTP against a server that answers as providers are known to."""

import json
from dataclasses import replace

import pytest
from pydantic import ValidationError

from authoring.model.client import BadReply, Model, ModelSettings, ModelUnavailable
from tests.support.common import awaited
from tests.support.scripted import HANG_UP, Reply, Scripted, says

KEY = "0123456789abcdef"
ANSWER = {"code": "final"}
THOUGHT = 'Perhaps {"code": "first try"}, but wait'
JSON_MODE = {"response_format": {"type": "json_object"}}


def error(status, message, **more):
    return Reply({"error": {"message": message, **more}}, status, {"x-should-retry": "false"})


def asked(*replies, path="/v1", times=1):
    """Return the last answer or error, and the requests. Each question uses a copy of the model."""
    script = iter(replies)
    with Scripted(lambda _: next(script)) as server:
        model = Model(ModelSettings(url=server.url + path, name="m", key=KEY + "\n"))
        for _ in range(times):
            try:
                outcome = awaited(replace(model).ask([{"role": "user", "content": ""}], "code"))
            except (BadReply, ModelUnavailable) as failure:
                outcome = failure
    assert len(server.requests) == len(replies)
    return outcome, server.requests


def options(requests):
    bodies = [json.loads(request.body) for request in requests]
    return [{k: v for k, v in body.items() if k not in ("model", "messages")} for body in bodies]


OUT_OF_TOKENS = error(
    400, "Could not finish, because max_tokens or model output limit was reached."
)


@pytest.mark.parametrize(
    "unfinished",
    [says(THOUGHT, "length"), says(f"<think>{THOUGHT}"), says(None, "length"), OUT_OF_TOKENS],
)
def test_an_unfinished_reply_is_never_the_answer(unfinished):
    answer, sent = asked(unfinished, says(ANSWER))
    assert (answer, [each["max_tokens"] for each in options(sent)]) == (ANSWER, [2000, 8000])
    assert "cut off" in str(asked(unfinished, unfinished)[0])


def test_a_thought_is_not_an_answer():
    assert isinstance(asked(says(f"<think>{THOUGHT}</think> I cannot."))[0], BadReply)
    assert asked(says(f"{THOUGHT}</think>{json.dumps(ANSWER)}"))[0] == ANSWER
    parts = [{"type": "thinking", "thinking": THOUGHT}, {"type": "text", "text": '{"code": 1}'}]
    assert asked(Reply({"choices": [{"message": {"content": parts}}]}))[0] == {"code": 1}
    about_tags = {"code": "'<think>' in reply or '</think>' in reply"}
    assert asked(says(about_tags))[0] == about_tags


NO_MAX_TOKENS = error(
    400,
    "Unsupported parameter: 'max_tokens' is not supported with this model."
    " Use 'max_completion_tokens' instead.",
    param="max_tokens",
)
NO_JSON_MODE = error(400, "response_format.type: Input should be 'json_schema'")
NO_ROOM = error(
    400,
    "This model's maximum context length is 4096 tokens. However, you requested 5000 tokens"
    " (3000 in the messages, 2000 in the completion).",
)


@pytest.mark.parametrize(
    ("refusals", "then", "remembered"),
    [
        ([NO_MAX_TOKENS], JSON_MODE | {"max_completion_tokens": 2000}, True),
        ([NO_JSON_MODE], {"max_tokens": 2000}, True),
        ([NO_JSON_MODE, NO_MAX_TOKENS], {"max_completion_tokens": 2000}, True),
        ([error(422, "bad request")], {"max_tokens": 2000}, False),
        ([NO_ROOM], JSON_MODE, False),
    ],
    ids=["OpenAI", "Anthropic", "both", "unexplained", "vLLM"],
)
def test_only_the_refused_option_changes(refusals, then, remembered):
    answer, sent = asked(*refusals, says(ANSWER), says(ANSWER), times=2)
    first, *_, accepted, following = options(sent)
    assert (answer, first, accepted) == (ANSWER, JSON_MODE | {"max_tokens": 2000}, then)
    assert following == (then if remembered else first)


def choice(**fields):
    return Reply({"choices": [{"message": {"content": json.dumps(ANSWER)}, **fields}]})


@pytest.mark.parametrize(
    ("replies", "summary"),
    [
        ([error(404, "No acme-7 here", code="model_not_found")], "not know the model's name"),
        ([error(400, "acme-7", type="exceed_context_size_error")], "too long for its context"),
        ([error(400, "acme-7: prompt is too long: 9 tokens > 8")], "too long for its context"),
        ([error(429, "Pay, acme-7", code="insufficient_quota")], "quota is used up (HTTP 429)"),
        ([error(429, "Slow down, acme-7")], "limiting the rate"),
        ([error(200, "acme-7 has no credits", code=402)], "quota is used up"),
        ([error(200, "Provider returned error", metadata={"raw": "acme-7"})], "reported an error"),
        ([choice(finish_reason="error", error={"message": "acme-7 died"})], "reported an error"),
        ([error(400, "acme-7 is odd")] * 2, "HTTP 400"),
        ([Reply([{"error": {"message": "acme-7"}}], 403)], "HTTP 403"),
        ([Reply("<html>Sign in to acme-7")], "not a chat completion"),
    ],
)
def test_the_providers_words_reach_the_log_and_no_author(caplog, replies, summary):
    failure, _ = asked(*replies)
    [logged] = caplog.messages
    assert isinstance(failure, ModelUnavailable) and summary in str(failure)
    assert summary in logged and "acme-7" in logged and "acme" not in str(failure)


def test_a_filtered_reply_is_not_an_answer():
    assert "content filter" in str(asked(choice(finish_reason="content_filter"))[0])


def test_a_lost_connection_is_logged_with_its_cause(caplog, monkeypatch):
    monkeypatch.setattr("openai._base_client.INITIAL_RETRY_DELAY", 0)
    assert str(asked(*[HANG_UP] * 4)[0]) == "it cannot be reached"
    assert "disconnected" in caplog.text


def test_the_log_holds_no_key_question_or_control_character(caplog):
    said = f"Wrong key {KEY}, sk-proj-Ab***yz, 01***ef or hunter2hunter2.\n\x1b[2J"
    asked(error(401, said, metadata={"flagged_input": "Ann"}), path="/v1?code=hunter2hunter2")
    assert caplog.messages == [
        "The model failed: it refused the key (HTTP 401): Wrong key ***, ***, *** or ***. [2J"
    ]


@pytest.mark.parametrize("end", ["", "/", "/chat/completions"])
def test_a_query_stays_at_the_end_of_the_url(end):
    _, [sent] = asked(says(ANSWER), path=f"/openai/deployments/d{end}?api-version=2024-10-21")
    assert sent.path == "/openai/deployments/d/chat/completions?api-version=2024-10-21"
    assert (sent.headers["api-key"], sent.headers["authorization"]) == (KEY, f"Bearer {KEY}")


def test_azures_header_follows_no_redirect():
    failure, _ = asked(Reply("", 307, {"location": "/elsewhere"}), path="/d?api-version=1")
    assert "HTTP 307" in str(failure)


def test_a_key_that_fits_no_header_is_refused_at_the_start():
    with pytest.raises(ValidationError, match="printable ASCII"):
        ModelSettings(key="“pasted”")
