import json
from datetime import UTC, datetime, timedelta

from evalfleet.v1.backfills_pb2 import BackfillScope
from sandbox.sessions.views.items import VIEWS
from tests.support.common import (
    an_eval,
    cli,
    document,
    event,
    eventually,
    flat,
    json_lines,
    scored,
    write_eval,
    write_lines,
)

EVERYTHING = ", ".join(f"session.{name}" for name in (*VIEWS, "duration_ms", "agent_id"))
SHOW = f"EvalResult(Score(1), reasoning=str(({EVERYTHING}, [e.agent_id for e in session.events])))"
TEAM = [
    flat("agent_start", 0, agent_id="lead", goal="Go", attributes={"release": "2"}),
    flat("agent_start", 1, agent_id="scout", parent_id="lead"),
    flat("tool_use", 2, agent_id="scout", tool_name="look", input='{"a": 1}'),
    flat("agent_end", 3, agent_id="scout", outcome="success"),
    flat("agent_end", 4, agent_id="lead", outcome="failed"),
]


def shown_by_run(folder, sessions):
    done = cli("run", write_eval(folder, SHOW), "--sessions", sessions, "--json")
    return json_lines(done)[0]["results"][0]["reasoning"]


def test_events_a_file_and_an_export_give_the_same_views(client, tmp_path):
    client.deploy(an_eval(code=SHOW))
    client.add_events(json.dumps(TEAM).encode())
    [run] = eventually(lambda: list(client.list_runs()))
    shown = run.results[0].reasoning
    assert "'failed', {'release': '2'}" in shown and "agent_id='scout'" in shown
    assert shown_by_run(tmp_path, write_lines(tmp_path / "events.jsonl", TEAM)) == shown
    (tmp_path / "export.json").write_bytes(client.export("s1"))
    assert shown_by_run(tmp_path, tmp_path / "export.json") == shown


def test_a_try_out_gets_the_views_that_an_earlier_one_did_not_read(client):
    client.submit(document("s", event("agent_end", outcome="success")))
    for code, summary in ("'none'", "none"), ("session.outcome", "success"):
        tried = client.try_out(an_eval(code=f"EvalResult(Score(1), summary={code})"))
        assert tried.runs[0].summary == summary


def test_a_session_without_times_is_listed_by_its_arrival(client):
    lately = datetime.now(UTC) - timedelta(hours=1)
    client.deploy(an_eval(code="EvalResult(Score(1), summary=str(session.duration_ms))"))
    untimed = document("s", event("e", "1970-01-01T00:00:00Z") | {"agent_id": "b"}, timed=False)
    assert scored(client, untimed)["check"].summary == "None"
    assert [each.agent_id for each in client.list_events(since=lately, agent_id="b")] == ["b"]
    assert client.start_backfill(BackfillScope(since=lately, rescore=True)).sessions_total == 1
    assert json.loads(client.export("s"))["timed"] is False
    assert client.submit(client.export("s")).duplicate


def test_submit_warns_of_what_no_session_had(sqlite_tenant, tmp_path):
    sqlite_tenant.client.deploy(an_eval(condition="session.final_reply is not None"))
    sessions = write_lines(tmp_path / "s.jsonl", [document()])
    said = cli("submit", sessions, "--wait", env=sqlite_tenant.env).stderr
    assert "check@1 skipped every session" in said
    assert "check@1 reads `session.final_reply`, and no session had recorded any" in said
