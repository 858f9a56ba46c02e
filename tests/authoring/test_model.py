"""The model loop, over real HTTP against a scripted server."""

import json
import os
import re
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from authoring.drafting.draft import Declined, draft
from authoring.model import prompts
from authoring.model.client import Model, ModelSettings
from authoring.model.languages import FUNCTION_EXAMPLE
from authoring.profiles.profile import Profile
from authoring.recipes.catalog import new_eval
from authoring.repair.fix import fix
from sandbox.guest.functions import LIBRARIES
from sandbox.language import vocabulary
from sandbox.sessions.parse import session_from_document
from tests.support.common import document, event, fields
from tests.support.scripted import HANG, Reply, Scripted, says

ASKED = "how chatty it is"
GOOD = "EvalResult(score=Score(min(1, session.event_count / 100)))"
FAILS_WHEN_EMPTY = "EvalResult(score=Score(len(session.events[0].id) / 100))"
REFUSED = "open('x')"


def eval_with(code):
    return {
        "name": "Chatty",
        "key": "Chatty Agent",
        "result": "score",
        "code": code,
        "notes": ["n"],
    }


AGREES = says({"measures_it": True})


@pytest.fixture
def drafted(context, wait):
    """Give the outcome, and the bodies of the requests that follow the choice of a recipe."""

    def run(*replies, recipe=None, description=ASKED, **settings):
        replies = says({"recipe": recipe}), *replies
        script = iter(replies)
        with Scripted(lambda _: next(script)) as server:
            model = Model(ModelSettings(url=server.url + "/v1", name="m", key="k", **settings))
            outcome = wait(draft(context, model, description))
        assert len(server.requests) == len(replies)
        assert {(r.path, r.headers["authorization"]) for r in server.requests} == {
            ("/v1/chat/completions", "Bearer k")
        }
        return outcome, [json.loads(request.body) for request in server.requests[1:]]

    return run


def test_a_good_draft(drafted, context):
    context.taken_keys = {"chatty_agent"}
    outcome, _ = drafted(says(eval_with(GOOD)), AGREES)
    assert outcome.fields == fields(GOOD, key="chatty_agent_2", version="1.0.0", name="Chatty")
    assert (outcome.tried.ok, len(outcome.tried.runs), outcome.notes) == (True, 2, ["n"])


BUDGET = says({"parameters": {"tool": "issue_refund", "limit": 3}})


def test_a_draft_with_steps_and_findings_needs_no_repair(drafted):
    failed = 'Finding(s, "failed") for s in session.steps if s.kind == "tool" and s.failed'
    code = f"EvalResult(score=Score(1), findings=[{failed}])"
    outcome, requests = drafted(says(eval_with(code)), AGREES)
    assert (outcome.tried.ok, list(outcome.tried.problems)) == (True, [])
    assert "one Finding for each offence" in requests[0]["messages"][0]["content"]


def test_a_recipe_is_chosen_and_filled_in_before_any_code_is_written(drafted, context):
    context.taken_keys = {
        new_eval("call_budget", {"tool": "issue_refund", "limit": 3}).fields["key"]
    }
    outcome, sent = drafted(BUDGET, AGREES, recipe="call_budget")
    assert (outcome.recipe, outcome.tried.ok) == ("call_budget", True)
    assert outcome.fields["key"].endswith("_2") and "<= 3" in outcome.fields["code"]
    assert outcome.notes[-1].endswith("new call_budget --set tool=issue_refund --set limit=3")
    assert "- limit (number)" in sent[0]["messages"][1]["content"]


def test_parameters_that_do_not_fit_are_asked_for_again(drafted):
    outcome, sent = drafted(says({"parameters": {"limt": 3}}), BUDGET, AGREES, recipe="call_budget")
    assert outcome.recipe == "call_budget"
    assert "no parameter `limt`" in sent[1]["messages"][1]["content"]


@pytest.mark.parametrize(
    ("recipe", "replies"),
    [
        ("invented", [says({"recipe": ["call_budget"]})]),
        ("call_budget", [says({"parameters": None})]),
        ("call_budget", [says({"parameters": 7}), says({"parameters": {"limit": -1}})]),
        ("call_budget", [BUDGET, says({"measures_it": False})]),
    ],
    ids=["no such recipe", "second thoughts", "bad values", "doubted"],
)
def test_a_recipe_that_comes_to_nothing_gives_way_to_code(drafted, recipe, replies):
    outcome, _ = drafted(*replies, says(eval_with(GOOD)), AGREES, recipe=recipe)
    assert (outcome.recipe, outcome.fields["code"]) == ("", GOOD)


def test_a_fault_is_repaired_with_the_real_error(drafted):
    outcome, sent = drafted(says(eval_with(FAILS_WHEN_EMPTY)), says(eval_with(GOOD)), AGREES)
    assert (outcome.fields["code"], outcome.tried.ok) == (GOOD, True)
    assert "(no events): IndexError: tuple index out of range" in sent[1]["messages"][1]["content"]


def test_a_hopeless_model_gets_three_rounds_and_its_best_comes_back(drafted):
    codes = REFUSED, FAILS_WHEN_EMPTY, REFUSED, REFUSED
    outcome, _ = drafted(*(says(eval_with(code)) for code in codes), AGREES)
    assert outcome.fields["code"] == FAILS_WHEN_EMPTY
    assert [run.session_id for run in outcome.tried.failed_runs] == ["(no events)"]


@pytest.mark.parametrize(("code", "review"), [(REFUSED, []), (FAILS_WHEN_EMPTY, [AGREES])])
def test_a_draft_that_still_fails_gives_way_to_a_recipe(drafted, code, review):
    outcome, _ = drafted(*[says(eval_with(code))] * 4, *review, description="count tool calls")
    assert (outcome.recipe, outcome.tried.ok) == ("call_budget", True)
    assert outcome.notes[0] == "The model's draft still failed."


def test_a_doubt_is_a_note_and_costs_no_round(drafted):
    doubt = says({"measures_it": False, "why": "It is constant."})
    outcome, _ = drafted(says(eval_with("EvalResult(score=Score(session.count('nope')))")), doubt)
    assert outcome.notes[-1] == "It may not measure what you asked. It is constant."


@pytest.mark.parametrize(
    "replies",
    [
        [says(f'Sure {{"a": 1}}! ```json\n{json.dumps(eval_with(GOOD))}\n``` Enjoy.')],
        [says('{"key": "a", "code": "Eval', "length"), says(eval_with(GOOD))],
        [says("I would rather chat."), says(eval_with(GOOD))],
        [Reply(status=429, headers={"retry-after-ms": 1}), says(eval_with(GOOD))],
        [Reply({"error": "response_format is unknown"}, 400), says(eval_with(GOOD))],
        [says(eval_with(GOOD) | {"labels": "x", "result": 7, "name": ["\ud83d"], "notes": {}})],
    ],
    ids=["prose", "cut off", "no JSON", "429", "no response_format", "odd fields"],
)
def test_untidy_servers(drafted, replies):
    outcome, _ = drafted(*replies, AGREES)
    assert (outcome.fields["code"], outcome.tried.ok) == (GOOD, True)


@pytest.mark.parametrize(
    ("replies", "reason"),
    [
        ([says("no"), says(None)], "no JSON object"),
        ([says({"code": 42})] * 2, 'no draft: its "code" was neither Python source'),
        ([Reply("<html>")], "not a chat completion"),
        ([Reply("the key sk-123 is wrong", 401)], "refused the key (HTTP 401)."),
        ([says({"code": None, "notes": ["It needs judgement."]})], "It needs judgement."),
    ],
)
def test_no_draft_says_why(drafted, replies, reason):
    outcome, _ = drafted(*replies)
    assert isinstance(outcome, Declined) and reason in outcome.reason


def test_a_slow_model_gives_way_to_a_recipe(drafted):
    outcome, _ = drafted(HANG, description="count tool calls", timeout_seconds=3)
    assert (outcome.recipe, "no answer in 3 s" in outcome.notes[0]) == ("call_budget", True)


@pytest.mark.parametrize("send_error_text", [False, True])
def test_no_free_text_leaves_unless_asked(context, wait, send_error_text):
    payload = {"text": "Ann owes 4711", "to": "ann@example.org", "by": {"bob@example.org": 1}}
    sessions = [session_from_document(document("Ann", event("mail", **payload)))] * 5
    code = "EvalResult(score=Score(float(session.events[0].payload['text'])))"
    with Scripted(lambda _: says({"code": GOOD})) as server:
        model = Model(ModelSettings(url=server.url, name="m", send_error_text=send_error_text))
        fixed = wait(
            fix(replace(context, profile=Profile.of(sessions)), model, fields(code), sessions[:1])
        )
    [sent] = [request.body.decode() for request in server.requests]
    assert fixed.fields["code"] == GOOD
    assert "could not convert string to float" in sent and "mail payload text: text" in sent
    assert ("Ann" in sent, "4711" in sent, "example.org" in sent) == (send_error_text,) * 2 + (
        False,
    )


def test_the_model_is_taught_from_the_policys_own_tables(profile):
    def taught(language):
        return set(re.findall(r"\w+", prompts.system(profile) + prompts.draft("", language)))

    assert vocabulary.GLOBAL_NAMES | vocabulary.METHODS | vocabulary.FIELDS <= taught("expression")
    assert {*LIBRARIES, *vocabulary.FIELDS, "zip", "issue_refund"} <= taught("function")


def test_a_function_is_drafted_and_repaired_as_one(drafted):
    broken = "import json\n\ndef evaluate(session):\n    return json.loads(session.final_reply)\n"
    example = eval_with(FUNCTION_EXAMPLE) | {"result": "metric"}
    outcome, sent = drafted(says(example | {"code": broken}), says(example), AGREES)
    assert (outcome.fields["language"], outcome.fields["code"]) == ("function", FUNCTION_EXAMPLE)
    assert outcome.tried.ok and outcome.tried.edge_runs[0].status == "skipped"
    drafting, repairing = (body["messages"][1]["content"] for body in sent[:2])
    assert FUNCTION_EXAMPLE in drafting and FUNCTION_EXAMPLE in repairing
    assert "JSONDecodeError: Expecting value" in repairing


def test_without_function_evals_only_expressions_are_asked_for(drafted, checker, monkeypatch):
    monkeypatch.setattr(checker, "function_evals", False)
    outcome, sent = drafted(says(eval_with(FUNCTION_EXAMPLE)), says(eval_with(GOOD)), AGREES)
    assert (outcome.fields["code"], "language" in outcome.fields) == (GOOD, False)
    assert "function" not in json.dumps(sent[0]) and "ONE Python expression" in json.dumps(sent[1])


def test_a_commands_user_reads_the_providers_reason(tmp_path):
    (tmp_path / "s.json").write_text(json.dumps(document("s", event("mail"))))
    error = {"error": {"message": "No model m for the key hunter2hunter2"}}
    with Scripted(lambda _: Reply(error, 404)) as server:
        names = {"URL": server.url, "NAME": "m", "KEY": "hunter2hunter2"}
        done = subprocess.run(
            [Path(sys.executable).with_name("evalfleet"), "draft", ASKED, "--sessions", tmp_path],
            env=os.environ | {f"EVALFLEET_MODEL_{name}": value for name, value in names.items()},
            capture_output=True,
            text=True,
        )
    assert (done.returncode, "(HTTP 404): No model m for the key ***" in done.stderr) == (1, True)


@pytest.mark.parametrize("junk", ["I cannot", {"code": 7}, {"code": "as a language model, I"}])
def test_a_fix_never_takes_junk_and_says_so(context, wait, junk):
    broken = fields("EvalResult(score=Score(open('x') + exec('y')))")
    with Scripted(lambda _: says(junk)) as server:
        fixed = wait(fix(context, Model(ModelSettings(url=server.url, name="m")), broken, []))
    assert not fixed.diff
    assert fixed.changes[-1].startswith("The model could not help: ")
