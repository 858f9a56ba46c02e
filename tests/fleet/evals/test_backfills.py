from collections import Counter
from dataclasses import replace
from datetime import UTC, datetime, timedelta

from evalfleet.v1 import backfills_pb2 as pb
from fleet.core.access import ROLES
from tests.support.commands import Process
from tests.support.common import an_eval, document, event, eventually, refused, scored
from tests.support.local import EVERYTHING, refusal

MAY = datetime(2026, 5, 1, tzinfo=UTC)


def may(**more):
    return pb.BackfillScope(since=MAY, until=MAY + timedelta(days=30), **more)


def finished(client, backfill):
    eventually(lambda: client.get_backfill(backfill.backfill_id).HasField("finished_at"))
    return client.get_backfill(backfill.backfill_id)


def runs_of(client):
    return Counter((run.session_id, run.eval_key, run.eval_version) for run in client.list_runs())


def test_it_fills_only_the_gaps_in_the_window(client):
    scored(client, document("old"))
    scored(client, document("june", event("e", "2026-06-10T00:00:00Z")))
    client.deploy(an_eval("a_b"))
    scored(client, document("new"))
    client.deploy(an_eval("axb", condition="False"))
    assert runs_of(client) == {("new", "a_b", "1"): 1}

    preview = client.preview_backfill(may())
    assert (preview.sessions_in_window, preview.sessions_to_score) == (2, 2)
    assert preview.runs_by_eval == {"a_b": 1, "axb": 2}
    assert client.preview_backfill(may(eval_key="a_b")).sessions_to_score == 1

    done = finished(client, client.start_backfill(may()))
    assert (done.state, done.sessions_done, done.sessions_total) == (pb.BACKFILL_STATE_DONE, 2, 2)
    assert runs_of(client) == {(s, key, "1"): 1 for s in ("old", "new") for key in ("a_b", "axb")}
    assert client.preview_backfill(may()).sessions_to_score == 0


def test_a_new_version_fills_its_predecessors_failures_and_rescore_keeps_old_results(client):
    client.deploy(an_eval(code="EvalResult(score=Score(1 / len(session.agent_id)))"))
    scored(client, document("fine"))
    scored(client, document("failed", agent_id=""))
    assert client.preview_backfill(may()).sessions_to_score == 0
    client.deploy(an_eval(version="2"))
    assert client.preview_backfill(may()).sessions_to_score == 1
    finished(client, client.start_backfill(may(rescore=True)))
    assert runs_of(client) == {(s, "check", v): 1 for s in ("fine", "failed") for v in "12"}


def test_two_at_once_fill_each_gap_once(client):
    list(client.submit_all(document(f"s{n}") for n in range(20)))
    client.deploy(an_eval())
    for backfill in [client.start_backfill(may()) for _ in range(2)]:
        finished(client, backfill)
    assert list(runs_of(client).values()) == [1] * 20


def test_bad_scopes(client):
    with refused("eval_disabled"):
        client.start_backfill(may())
    client.deploy(an_eval())
    with refused("eval_not_found"):
        client.start_backfill(may(eval_key="other"))
    for days in 91, -1:
        with refused("invalid_window"):
            client.start_backfill(pb.BackfillScope(since=MAY, until=MAY + timedelta(days=days)))
    assert list(client.list_backfills()) == []


def test_it_survives_a_crash(tmp_path, database_flags):
    flags = "--isolation", "session", *database_flags
    env = {"EVALFLEET_TAKEOVER_SECONDS": "2"}
    with Process(tmp_path, *flags, env=env) as server, server.client() as client:
        list(client.submit_all(document(f"s{n}") for n in range(110)))
        client.deploy(an_eval())
        backfill = client.start_backfill(may())
        eventually(lambda: client.get_backfill(backfill.backfill_id).sessions_done)
        server.child.kill()
        server.child.wait()
    with Process(tmp_path, *flags, env=env) as server, server.client() as client:
        assert finished(client, backfill).sessions_done == 110
        assert list(runs_of(client).values()) == [1] * 110


def test_a_viewer_may_look_at_backfills_but_not_cancel_one(local):
    local.deploy()
    started, service = local.backfill(), local.services.backfills
    viewer = replace(local.caller, permissions=ROLES["viewer"])
    listed = local.call(service.page(viewer, EVERYTHING)).items
    assert listed == [local.call(service.get(viewer, started))]
    with refusal("missing_permission"):
        local.call(service.cancel(viewer, started))
    local.work()
