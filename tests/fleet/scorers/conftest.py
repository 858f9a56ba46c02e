import asyncio
from datetime import timedelta

import pytest

from fleet.core import clock
from fleet.scorers import worker_messages
from tests.support.common import document
from tests.support.scripted import Reply, Scripted
from tests.support.worker_protocol import ByHand

SCORED = Reply({"status": "done", "scores": {"tone": 1}})


class Outside:
    """An organisation's outside evaluator, which answers as `script` says."""

    def __init__(self, local, server):
        self.local, self.server = local, server
        self.script = lambda request: SCORED

    def recover(self):
        self.script = lambda request: SCORED

    def go_down(self, reply=None):
        self.script = lambda request: reply or Reply(status=500)

    def submit(self, *names):
        for name in names:
            self.local.submit(document(name))

    def call(self, after=0):
        """Moves the clock, makes the calls that can begin, and names the sessions that went."""
        clock.offset += timedelta(seconds=after)
        evaluator, seen = self.local.services._evaluator, len(self.server.requests)

        async def once():
            await evaluator.start_calls()
            await asyncio.gather(*evaluator._calls)

        self.local.call(once())
        return [each.json["session_id"] for each in self.server.requests[seen:] if each.body]

    def work(self, turns, seconds=30):
        for _ in range(turns):
            self.call(seconds)
            while self.local.run_jobs():
                pass


@pytest.fixture
def outside(local, monkeypatch):
    with Scripted(lambda request: made.script(request)) as server:
        monkeypatch.setenv("EVALUATOR_ENDPOINT", server.url)
        monkeypatch.setenv("EVALUATOR_ORGANISATION", local.caller.organisation)
        local.restart()
        made = Outside(local, server)
        yield made
        local.call(local.services._evaluator._http.client.aclose())
    end_all_jobs(local)


def end_all_jobs(local):
    """The database is shared, so no job or backfill may be left waiting in it."""
    for name in local.sessions():
        local.delete(name)
    local.chores()


class Worker:
    """A customer's worker that calls the service in this process."""

    def __init__(self, local, keys):
        self.local, self._by_hand = local, ByHand(None, keys=keys)
        self._ask("register", worker_messages.Register)

    def _ask(self, method, message, *arguments, **fields):
        request = message.model_validate(self._by_hand.base | fields)
        return self.local.do(getattr(self.local.services.workers, method), *arguments, request)

    def claim(self, after=0):
        clock.offset += timedelta(seconds=after)
        return self._ask("claim", worker_messages.Claim, capacity=32)["assignments"]

    def finish(self, job):
        """Runs what the job asks for, and returns the keys."""
        lease, name = {"lease_generation": job["lease_generation"]}, job["assignment_id"]
        asked = self.local.do(
            self.local.services.workers.definitions, name, ("w1", *lease.values())
        )
        plan = {"selected": asked["definitions"], "skipped": []}
        runs = self._ask("plan", worker_messages.Plan, name, **lease, **plan)["runs"]
        for run in runs:
            result = self._by_hand.result(run["eval_key"]) | lease
            self._ask("submit", worker_messages.Submission, run["evaluation_run_id"], **result)
        return [run["eval_key"] for run in runs]


@pytest.fixture
def new_worker(local):
    yield lambda *keys: Worker(local, keys or ("judge",))
    end_all_jobs(local)
