"""Scores without storing."""

import json
from dataclasses import replace

import pytest

from fleet.core import limits
from fleet.ingest.facts import Facts
from fleet.ingest.scoring import Wanted
from fleet.results.conversation.plain_text import excerpts_of
from sandbox.runs.run import Run, RunFinding
from sandbox.sessions.parse import session_from_document
from tests.support.common import NO_DELETE, ONE, document, event, fields, without_content
from tests.support.local import refusal

CHAT = [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Hello"}]


def score(local, session=CHAT, facts=None, **wanted):
    body = json.dumps(session).encode()
    return local.do(local.services.scoring.score, body, Facts(**facts or {}), Wanted(**wanted))


def keys(scored):
    return [run.eval_key for run in scored.runs]


def test_nothing_is_written_or_logged(local, monkeypatch, caplog):
    local.deploy("broken", "EvalResult(score=Score(int(session.final_reply)))")
    local.deploy("fine", ONE)
    monkeypatch.setattr(local.database, "write", lambda *_: pytest.fail("it wrote"))
    caplog.clear()
    with caplog.at_level("INFO"):
        assert [run.status for run in score(local).runs] == ["failed", "succeeded"]
    assert not (caplog.records or local.sessions() or local.evaluations() or local.jobs())


def test_a_sample_leaves_nothing_out(local):
    local.deploy("rare", ONE, sample=1e-9)
    assert [run.status for run in score(local).runs] == ["succeeded"]


def test_a_roll_back_counts_at_once(local):
    local.deploy("a", ONE)
    local.deploy("a", ONE, version="2")
    assert score(local).runs[0].eval_version == "2"
    local.switch("a", "1", enabled=True)
    assert score(local).runs[0].eval_version == "1"


@pytest.mark.parametrize("key", ["off", "unknown"])
def test_a_name_that_is_not_enabled_is_refused(local, key):
    local.deploy("on", ONE)
    local.deploy("off", ONE)
    local.switch("off", enabled=False)
    with refusal("eval_not_found"):
        score(local, keys=["on", key])


def test_another_organisation_has_none_of_these_evals(local, new_local):
    local.deploy("ours", ONE)
    stranger = new_local()
    with refusal("no_enabled_eval"):
        score(stranger)
    with refusal("eval_not_found"):
        score(stranger, keys=["ours"])


def test_undeployed_evals_run_alone_unless_others_are_named(local):
    local.deploy("live", ONE)
    assert keys(score(local, undeployed=[fields()])) == ["check"]
    assert keys(score(local, undeployed=[fields()], keys=["live"])) == ["live", "check"]


@pytest.mark.parametrize("lacking", ["evals:write", "events:read"])
def test_undeployed_evals_need_what_a_try_out_needs(local, lacking):
    local.caller = replace(local.caller, permissions=local.caller.permissions - {lacking})
    with refusal("missing_permission"):
        score(local, undeployed=[fields()])


def test_an_undeployed_eval_is_checked(local):
    with refusal("invalid_eval"):
        score(local, undeployed=[fields("no_such_name")])


def test_a_condition_sees_the_agent_that_is_given_beside(local):
    local.deploy("desk", ONE, condition="session.agent_id == 'desk'")
    runs = [score(local, facts={"agent_id": name}).runs[0] for name in ("other", "desk")]
    assert [run.status for run in runs] == ["skipped", "succeeded"]


def test_what_is_unrecorded_is_unseen(local):
    local.deploy("careful", NO_DELETE)
    [run] = score(local, without_content()).runs
    assert (run.status, run.reason_code) == ("skipped", "not_recorded")


def test_each_of_several_sessions_gets_its_own_excerpt(local):
    local.deploy("first", "EvalResult(Score(0), findings=[Finding(session.steps[0], 'odd')])")
    chats = [[{"role": "user", "content": text}] for text in ("One", "Two")]
    one, two = score(local, chats, with_excerpts=True).excerpts
    assert ("│ One" in one, "│ Two" in one, "│ Two" in two) == (True, False, True)


def test_an_answer_past_its_limit_is_refused(local, monkeypatch):
    local.deploy("a", ONE)
    monkeypatch.setattr(limits, "SCORED_BYTES", 100)
    with refusal("answer_too_large"):
        score(local)


def test_an_excerpt_says_how_many_findings_it_leaves_out():
    session = session_from_document(document("s", event("human_input", response="Hi")))
    found = Run("s", "a", "1", "succeeded", findings=[RunFinding(None, "odd")] * 22)
    full, empty = excerpts_of(session, [found, replace(found, findings=[])])
    assert (full.splitlines(), empty) == (["! odd (a)"] * 20 + ["… 2 more findings not shown"], "")
