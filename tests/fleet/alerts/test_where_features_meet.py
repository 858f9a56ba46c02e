import asyncio
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from fleet.alerts import delivery
from fleet.alerts.destinations import Target
from fleet.alerts.sending import Attempt
from fleet.store.alerts import outbox
from tests.fleet.alerts.test_rules import sessions_at
from tests.support.common import eventually
from tests.support.scripted import Reply

COMPLETED = ["evaluation.completed"]


def take_batch(local):
    [row] = local.read(outbox.destinations_with_due)
    return local.call(local.database.write(delivery._take, row))


def move(watched, path):
    target = Target(name="hook", kind="webhook", url=watched.receiver.url + path, events=COMPLETED)
    watched.local.do(watched.local.services.destinations.replace, "hook", target)


@pytest.fixture
def evaluator(watched, monkeypatch):
    """The receiver also serves as the organisation's outside evaluator."""
    monkeypatch.setenv("EVALUATOR_ENDPOINT", watched.receiver.url)
    monkeypatch.setenv("EVALUATOR_ORGANISATION", watched.local.caller.organisation)
    watched.local.restart()
    outside = watched.local.services._evaluator

    async def call():
        await outside.start_calls()
        await asyncio.gather(*outside._calls)

    yield lambda: watched.local.call(call())
    watched.local.call(outside._http.client.aclose())


def test_a_failure_rate_counts_each_failure_of_an_outside_evaluator(watched, evaluator):
    local = watched.local
    done = Reply({"status": "done", "scores": {"tone": 1, "tone.polite": 1}})
    watched.script = lambda r: done if r.json["session_id"] == "s1" else Reply(status=400)
    watched.add(1, 1, 1, 1)
    evaluator()
    for key in "tone", "tone.polite":
        rule = {"key": key, "statistic": "failure_rate", "above": 0.5}
        assert watched.alert(key, **rule).standing.warning == ""
        reading = watched.check(key).reading
        assert (reading.value, reading.count) == (0.75, 4)
        assert sessions_at(local, reading.link) == {"s2", "s3", "s4"}
        [episode] = local.do(local.services.alerts.preview, watched.rule(**rule)).episodes
        assert episode.value == 0.75
    assert "version" not in watched.history("tone")[-1].text  # It has none that we know of.
    failures = watched.alert(key="evaluator", statistic="failure_rate", above=0.5)
    assert "name one of its scores" in failures.standing.warning


def test_an_answer_from_the_old_url_does_not_count_against_the_new_one(watched):
    local = watched.local
    watched.destination(events=COMPLETED)
    watched.add(1, 1, 1)
    batch = take_batch(local)
    move(watched, "/new")
    answers = [Attempt(), Attempt("it answered 410", is_final=True), Attempt("it answered 503")]
    local.call(local.database.write(delivery._record, batch, answers))
    refused = {message.message_id for message in batch.messages[1:]}
    assert {each.headers["webhook-id"] for each in watched.deliver()} == refused
    assert watched.listed().given_up == 0


def test_a_message_behind_a_postponed_one_takes_no_write_until_that_is_due(watched):
    watched.destination(events=COMPLETED)
    watched.script = lambda request: Reply(status=400)
    watched.add(1, session_id="a")
    assert [len(watched.deliver(after)) for after in (0, 3, 5, 10, 20, 40)] == [1] * 6
    watched.add(0, session_id="a")
    assert watched.listed().waiting == 2
    assert not watched.local.read(outbox.destinations_with_due)
    watched.script = lambda request: Reply()
    assert len(watched.deliver(after=80)) == 2


@pytest.mark.parametrize("new_local", ["postgres"], indirect=True)
def test_deleting_a_session_while_its_deliveries_are_recorded_is_no_deadlock(watched):
    local = watched.local
    watched.destination("traces", "phoenix")
    for key in "second", "third":
        local.deploy(key, "EvalResult(score=Score(1))")
    watched.add(1)
    batch = take_batch(local)
    first, middle, last = batch.messages
    blocks = "SELECT count(*) FROM pg_locks WHERE pg_backend_pid() = ANY(pg_blocking_pids(pid))"
    with ThreadPoolExecutor(1) as threads, local.database.transaction(writes=True) as conn:
        # Postponing a message locks the later ones on its subject, so any order can occur.
        delivery._record(conn, replace(batch, messages=[middle]), [Attempt()])
        deleting = threads.submit(local.delete)
        eventually(lambda: conn.exec_driver_sql(blocks).scalar())
        delivery._record(conn, replace(batch, messages=[first, last]), [Attempt()] * 2)
    deleting.result()
    assert [each.type for each in watched.deliveries("traces")] == ["score.withdrawn"] * 3


def test_an_outside_evaluator_that_has_only_ever_failed_blinds_an_alert(watched, evaluator):
    watched.script = lambda _: Reply(status=400)
    watched.add(1, 1)
    evaluator()
    watched.alert(key="tone")
    assert watched.check().state == "blind"
