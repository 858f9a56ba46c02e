"""How runs are recorded, and how a job ends."""

from dataclasses import replace

import pytest

from fleet.core.filters.fields import Filter
from fleet.records.listings import RunFilter
from fleet.scheduling import recording
from fleet.store.alerts import destinations, outbox
from fleet.store.evals import jobs
from fleet.store.sessions import sessions
from sandbox.guest.results import ERROR_MESSAGE_BYTES
from sandbox.runs.run import Result, Run, RunFinding
from tests.support.common import document, flat
from tests.support.local import EVERYTHING
from tests.support.masking import mask

SCORED = Run("s1", "count", "1", "succeeded", [Result("count", "metric", 7)])


class Queued:
    """One session whose job has not been done."""

    def __init__(self, local):
        self.local, self.name = local, local.caller.organisation
        local.deploy()
        local.submit(document())
        [self.job] = self.unfinished()

    def session(self):
        return self.local.read(sessions.find, self.name, "s1")

    def unfinished(self):
        return self.local.read(jobs.of_session, self.session())

    def backlog(self):
        lanes = self.local.read(jobs.backlog_by_lane)
        return [lane for lane in lanes if lane.organisation == self.name]

    def runs(self):
        listed = self.local.do(self.local.services.results.runs, RunFilter(Filter()), EVERYTHING)
        return {run.eval_key: run for run in listed.items}

    def write(self, change, *arguments, **options):
        return self.local.call(self.local.database.write(change, self.job, *arguments, **options))


@pytest.fixture
def queued(local):
    yield Queued(local)
    local.work()


def test_a_run_is_recorded_while_its_job_goes_on(queued):
    assert queued.write(recording.record, [SCORED], finished=False) == [SCORED]
    assert list(queued.runs()) == ["count"]
    assert queued.unfinished() and queued.backlog()


def test_a_run_that_is_reported_twice_is_new_only_once(queued):
    queued.write(recording.record, [SCORED], finished=False)
    assert queued.write(recording.record, [SCORED], finished=True) == []


def test_a_job_ends_even_with_no_new_run(queued):
    queued.write(recording.record, [], finished=True)
    assert not queued.unfinished() and not queued.backlog()


def test_an_ended_job_makes_its_scores_current(queued):
    queued.write(recording.record, [SCORED], finished=True)
    assert queued.local.current() == {"s1": {"count": 7}}


def test_a_job_that_ends_twice_leaves_the_backlog_once(queued):
    queued.local.submit(document("s2"))
    for _ in range(2):
        queued.write(recording.record, [SCORED], finished=True)
    assert queued.backlog()


def test_content_that_waited_for_a_job_is_due_when_that_ends(queued):
    queued.local.send(flat("agent_start", 10), flat("agent_end", 20))
    queued.local.chores()
    assert queued.session().awaits_job
    queued.write(recording.record, [SCORED], finished=True)
    assert queued.session().due_at and not queued.session().awaits_job


@pytest.mark.parametrize(
    ("code", "status"),
    [("eval_timeout", "timed_out"), ("eval_error", "failed"), ("sandbox_error", "failed")],
)
def test_giving_up_fails_only_the_runs_that_are_missing(queued, code, status):
    queued.write(recording.record, [SCORED], finished=False)
    queued.write(recording.give_up, [("count", "1"), ("other", "1")], code, "it broke")
    statuses = {key: run.status for key, run in queued.runs().items()}
    assert statuses == {"count": "succeeded", "other": status}
    assert not queued.unfinished()


def test_giving_up_leaves_a_key_alone_that_another_version_has_scored(queued):
    queued.write(recording.record, [SCORED], finished=False)
    assert queued.write(recording.give_up, [("count", "2")], "eval_error", "it broke") == []


def test_giving_up_keeps_a_bounded_reason_with_the_run_and_the_job(queued):
    reason = "x" * 2 * ERROR_MESSAGE_BYTES
    [lost] = queued.write(recording.give_up, [("count", "1")], "eval_error", reason)
    assert lost.error_code == "eval_error"
    assert 0 < len(lost.error_message.encode()) <= ERROR_MESSAGE_BYTES
    job, _ = queued.local.read(jobs.lock_any, queued.name, queued.job.id)
    assert job.last_error == lost.error_message


def test_an_evaluation_is_completed_only_when_a_job_ends(queued):
    queued.write(recording.record, [SCORED], finished=False)
    assert queued.local.evaluations() == []
    queued.write(recording.record, [], finished=True)
    assert queued.local.counts() == [7]


def test_nothing_is_recorded_for_a_session_that_has_been_deleted(queued):
    queued.local.delete()
    assert queued.write(recording.record, [SCORED], finished=True) == []


def test_a_session_for_which_nothing_waited_is_not_due_when_its_job_ends(queued):
    queued.write(recording.record, [SCORED], finished=True)
    assert queued.session().due_at is None


def test_content_goes_on_waiting_while_the_job_does(queued):
    queued.local.send(flat("agent_start", 10), flat("agent_end", 20))
    queued.local.chores()
    queued.write(recording.record, [SCORED], finished=False)
    assert queued.session().awaits_job


def add_a_workers_job(local, beside, **more):
    session = local.read(sessions.find, beside.organisation, "s1")
    adding = local.database.write(jobs.add, session, beside.evaluation_row, "worker-1", **more)
    return replace(beside, id=local.call(adding), source="worker-1")


def end(local, job, runs):
    local.call(local.database.write(recording.record, job, runs, finished=True))


def test_the_end_of_a_workers_job_leaves_the_hosted_backlog_alone(queued):
    end(queued.local, add_a_workers_job(queued.local, queued.job), [])
    assert queued.backlog()


def test_a_backfill_counts_a_session_when_its_last_job_ends(local):
    local.submit(document())
    local.deploy()
    backfill_id = local.backfill()
    local.chores()
    [hosted] = local.jobs()
    other = add_a_workers_job(local, hosted, lane="history", backfill_row=hosted.backfill_row)
    scored = []
    for job, runs in (hosted, [SCORED]), (other, []):
        end(local, job, runs)
        scored.append(local.do(local.services.backfills.get, backfill_id).scored)
    local.work()
    assert scored == [0, 1]


def test_a_job_that_ends_twice_is_announced_once(queued):
    local = queued.local
    hook = {
        "name": "hook",
        "kind": "webhook",
        "credentials": "",
        "events": ["evaluation.completed"],
    }
    row = local.call(local.database.write(destinations.add, queued.name, hook)).id
    for _ in range(2):
        queued.write(recording.record, [SCORED], finished=True)
    waiting = local.read(outbox.waiting, row)
    local.call(local.database.write(destinations.delete, row))
    assert waiting == 1


def test_every_text_from_a_worker_is_masked(queued):
    local, address = queued.local, "ann@shop.org"
    mask(local, "email")
    texts = dict.fromkeys(("unit", "display_value", "description", "reasoning"), address)
    result = Result("own", "metric", 7, labels=[address], **texts)
    run = Run("s1", "own", "1", "succeeded", [result], findings=[RunFinding(3, address, address)])
    run = replace(run, summary=address, error_code=address, error_message=address)
    job = add_a_workers_job(local, queued.job)
    recorded = local.database.write(recording.record, job, [run], finished=True, error=address)
    [added] = local.call(recorded)
    placeholder = added.summary
    assert placeholder.startswith("[email:")
    assert repr(added) == repr(run).replace(address, placeholder)
    assert local.read(jobs.lock_any, queued.name, job.id)[0].last_error == placeholder


def test_two_runs_from_a_worker_get_the_same_placeholder_for_a_value(queued):
    local = queued.local
    mask(local, "email")
    job, summaries = add_a_workers_job(local, queued.job), set()
    for key, finished in ("first", False), ("second", True):
        run = Run("s1", key, "1", "skipped", summary="ann@shop.org")
        [added] = local.call(local.database.write(recording.record, job, [run], finished=finished))
        summaries.add(added.summary)
    assert len(summaries) == 1


def test_a_job_that_has_ended_is_not_running(queued):
    queued.write(jobs.update, running=True)
    queued.write(recording.record, [], finished=True)
    job, _ = queued.local.read(jobs.lock_any, queued.name, queued.job.id)
    assert not job.running
