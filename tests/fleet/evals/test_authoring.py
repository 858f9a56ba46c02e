from datetime import UTC, datetime

from evalfleet.v1.authoring_pb2 import SessionPick
from examples import synthetic
from tests.support.common import an_eval, document, event, refused

SIZE = "EvalResult(metrics={'check': session.event_count})"


def test_the_profile_follows_arrivals_whatever_the_sessions_dates(client):
    assert client.profile().sessions == 0
    client.submit(document("old", event("call", "2001-01-01T00:00:00Z", **{"a\0\ud83d": 1})))
    [found] = client.profile().event_types
    assert (found.event_type, found.keys[0].path) == ("call", "a\ufffd\ufffd")
    [warning] = client.lint(an_eval(condition="session.count('cal') > 0")).problems
    assert "did you mean `call`?" in warning.message


def test_sessions_are_picked_by_id_agent_environment_and_time(client):
    for number, agent in enumerate("aab"):
        ended = event("e", f"2026-05-1{number}T00:00:00Z")
        client.submit(document(f"s{number}", ended, agent_id=agent, environment=str(number)))

    def tried(**pick):
        return [run.session_id for run in client.try_out(an_eval(), SessionPick(**pick)).runs]

    assert tried(agent_id="a") == ["s1", "s0"]
    assert tried(environment="0") == tried(session_ids=["s0"]) == ["s0"]
    assert tried(since=datetime(2026, 5, 12, tzinfo=UTC)) == tried(limit=1) == ["s2"]
    with refused("session_not_found"):
        tried(session_ids=["s0", "other"])
    with refused("too_many_sessions"):
        tried(limit=11)


def test_draft_fix_format_and_compare_store_nothing(sqlite_tenant):
    client = sqlite_tenant.client
    list(client.submit_all(synthetic.session(number) for number in range(4)))
    *progress, last = client.draft("count tool calls")
    assert progress[0].progress and last.draft.try_out.ok
    assert (last.draft.recipe, len(last.draft.try_out.runs)) == ("call_budget", 4)
    assert len(list(client.draft("is it kind?"))[-1].declined.nearest) == 3

    fixed = client.fix(an_eval(code="session.event_cont", result="metric", name="Kept"))
    assert (fixed.eval.name, fixed.try_out.ok, "+EvalResult" in fixed.diff) == ("Kept", True, True)
    fixed = client.fix(an_eval(code="import math\ndef evaluate(session): return math.sqrt(0.25)"))
    assert (fixed.eval.language, "+function" in fixed.diff) == ("function", True)
    assert client.check(fixed.eval).ok
    assert client.format(an_eval(code="1+1")).eval.code == "1 + 1"
    assert list(client.list_evals()) == list(client.list_runs()) == []

    client.deploy(an_eval(code=SIZE, result="metric"))
    doubled = an_eval(code=SIZE.replace("count", "count + 2"), result="metric", version="2")
    found = client.compare(None, doubled)
    assert (found.changed, round(found.mean_shift, 9)) == (4, 2)
    assert client.deploy(client.list_recipes()[0].eval).created


def test_try_outs_and_comparisons_find_the_older_sessions_that_matter(client):
    for number in range(8):
        tools = ["refund"] * (number + 1) if number < 2 else ["search"]
        client.submit(document(f"s{number}", *(event("tool_use", tool_name=t) for t in tools)))

    def version(most, **more):
        verdict = f"sum(c.name == 'refund' for c in session.tool_calls) <= {most}"
        code = f"EvalResult(assertions={{'check': {verdict}}})"
        return an_eval(code=code, result="assertion", **more)

    tried = client.try_out(version(1), SessionPick(limit=2))
    assert ([run.session_id for run in tried.runs], tried.looked_at) == (["s1", "s0"], 2)
    found = client.compare(version(1), version(0), SessionPick(limit=2))
    assert (found.looked_at, found.sessions, found.now_not_passing) == (2, 2, 1)
    picky = {"condition": "session.event_count > 1"}
    found = client.compare(version(1, **picky), version(2, **picky))
    assert (found.looked_at, found.skipped, found.sessions, found.changed) == (8, 7, 1, 1)
