"""The parts of `make compatibility` that could make a wrong reading look right."""

import json

import httpx
import pytest
from openai import BadRequestError, OpenAI

from compatibility.facts import FACTS, Outcome
from compatibility.frameworks import FRAMEWORKS
from compatibility.scripts import Call, Reply, Script
from compatibility.serving import serving
from compatibility.stand_in import OffScript, StandIn

BY_KEY = {fact.key: fact for fact in FACTS}
SCRIPT = Script([Reply(call=Call("look_up", {"order": "A1"}, shows="in transit")), Reply("Done.")])


@pytest.mark.parametrize(
    ("key", "got", "true", "verdict"),
    [
        ("tool_calls", ["a"], ["a"], "right"),
        ("tool_calls", [], ["a"], "wrong"),
        ("final_reply", None, "Done.", "wrong"),
        ("arguments", [[None]], [{"order": "A1"}], "wrong"),
        ("arguments", [None], [{"order": "A1"}], "unknown"),
        ("failures", [None, True], [False, True], "unknown"),
        ("failures", [None, False], [False, True], "wrong"),
        ("failures", [None], [False, True], "wrong"),
        ("tokens", [10, None], [10, 5], "unknown"),
        ("tokens", [9, None], [10, 5], "wrong"),
        ("cached_tokens", [[7, None]], [[7, 0]], "right"),
        ("cached_tokens", [[7, None]], [[7, 2]], "unknown"),
        ("cached_tokens", [[0, 2]], [[7, 2]], "wrong"),
    ],
)
def test_a_value_is_right_unknown_or_wrong(key, got, true, verdict):
    assert BY_KEY[key].verdict([Outcome(str([got]))], true) == verdict


@pytest.mark.parametrize(
    ("outcomes", "verdict"),
    [
        ([Outcome(None, "not_recorded")], "unknown"),
        ([Outcome(None, "AttributeError")], "wrong"),
        ([], "wrong"),
        ([Outcome(None, "not_recorded")] * 2, "wrong"),
    ],
)
def test_only_the_skip_of_the_one_session_is_an_honest_unknown(outcomes, verdict):
    assert BY_KEY["model_calls"].verdict(outcomes, 7) == verdict


def ask(model, *texts):
    with serving(model.answer) as url, httpx.Client(trust_env=False) as http:
        client = OpenAI(base_url=url, api_key="dummy", http_client=http)
        for text in texts:
            with client.responses.stream(model="m", input=text) as stream:
                yield stream.get_final_response()


def test_the_ledger_holds_what_a_client_was_told(tmp_path):
    model = StandIn(SCRIPT, tmp_path / "log")
    replies = list(ask(model, "Where is it?", "It is in transit."))
    ledger = model.ledger("s1")
    assert ledger["arguments"] == [json.loads(replies[0].output[0].arguments)]
    assert ledger["tokens"] == [
        sum(reply.usage.input_tokens for reply in replies),
        sum(reply.usage.output_tokens for reply in replies),
    ]


@pytest.mark.parametrize(
    ("texts", "cause"),
    [(["Where is it?"], "never asked for"), (["Where is it?", "No such tool."], "never reached")],
)
def test_an_agent_that_left_its_script_has_no_ledger(tmp_path, texts, cause):
    model = StandIn(SCRIPT, tmp_path / "log")
    list(ask(model, *texts))
    with pytest.raises(OffScript, match=cause):
        model.ledger("s1")


def test_a_request_after_the_end_of_the_script_spoils_the_run(tmp_path):
    model = StandIn(SCRIPT, tmp_path / "log")
    with pytest.raises(BadRequestError):
        list(ask(model, "Where is it?", "It is in transit.", "And now?"))
    with pytest.raises(OffScript, match="after the script's end"):
        model.ledger("s1")


def test_every_framework_has_an_agent():
    assert len({framework.program for framework in FRAMEWORKS}) == len(FRAMEWORKS)
