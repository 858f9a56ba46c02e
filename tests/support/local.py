"""The services in the test's own process, on a real database and real jails.

Nothing runs in the background. The test says when work is done, and moves the clock itself.
"""

import asyncio
import json
import uuid
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from functools import cache

import pytest

from fleet.app.services import Services
from fleet.app.settings import Settings
from fleet.core import clock
from fleet.core.access import OPERATOR, PERMISSIONS, Caller
from fleet.core.errors import FleetError
from fleet.core.filters.fields import Filter
from fleet.core.paging import PageRequest
from fleet.records.backfills import Scope
from fleet.store.evals import backfills, jobs
from fleet.store.sessions.sessions import organisations_with_due
from tests.support.common import fields
from tests.support.trace_writers import otlp_request

COUNT = "EvalResult(metrics={'count': session.event_count})"
MAY = datetime(2026, 5, 1, tzinfo=UTC)
EVERYTHING = PageRequest(10_000)


@contextmanager
def refusal(reason):
    with pytest.raises(FleetError) as caught:
        yield caught
    assert caught.value.reason == reason, caught.value


def _organisations_with_work(conn):
    running = [owner for owner, _ in backfills.running(conn)]
    waiting = [lane.organisation for lane in jobs.backlog_by_lane(conn)]
    return [*running, *waiting, *organisations_with_due(conn)]


@cache
def _default_settings():
    """Reading the environment takes as long as making all the services."""
    return Settings()


class Local:
    def __init__(self, jails, checkers, database, dispatch):
        self.call, self.database = jails.wait, database
        self._parts = database, dispatch, jails.runner, checkers, None
        self._settings = {}
        self.restart()
        self.caller = Caller(uuid.uuid4().hex, frozenset(PERMISSIONS), "local-id", "local")
        self.call(self.services.keys.create_organisation(OPERATOR, self.caller.organisation))

    def restart(self, **settings):
        """Forgets all that a process holds in memory."""
        self._settings |= settings
        chosen = Settings(**self._settings) if self._settings else _default_settings()
        self.services = Services(chosen, *self._parts)

    def do(self, method, *arguments, **options):
        return self.call(method(self.caller, *arguments, **options))

    def read(self, query, *arguments):
        return self.call(self.database.read(query, *arguments))

    def deploy(self, key="count", code=COUNT, version="1", **more):
        kind = "metric" if "metrics={'" + key in code else "score"
        more = {"key": key, "version": version, "result": kind} | more
        return self.do(self.services.catalog.deploy, fields(code, **more))

    def switch(self, key, version="", **changes):
        return self.do(self.services.catalog.update, key, version, **changes)

    def send(self, *events):
        return self.do(self.services.events.add, json.dumps(events).encode())

    def submit(self, document):
        return self.do(self.services.documents.submit, json.dumps(document).encode())

    def send_spans(self, *spans):
        return self.do(self.services.spans.add, lambda: otlp_request(spans))

    def delete(self, session_id="s1"):
        return self.do(self.services.deleter.delete, session_id)

    def re_evaluate(self, session_id="s1"):
        return self.do(self.services.settler.re_evaluate, session_id)

    def backfill(self, eval_key="", rescore=False, ignore_sample=False, **among):
        scope = Scope(
            MAY, MAY + timedelta(days=30), eval_key, rescore, Filter(**among), ignore_sample
        )
        return self.do(self.services.backfills.start, scope).backfill_id

    def chores(self):
        async def each_in_turn():
            for chore in self.services.chores:
                await chore()

        self.call(each_in_turn())

    def run_jobs(self):
        """Does the jobs that can start now, and tells whether there were any."""

        async def once():
            scheduler = self.services.hosted.scheduler
            await scheduler.start_jobs()
            started = not scheduler.is_idle
            await scheduler.wait(None)
            await asyncio.sleep(0)
            return started

        return self.call(once())

    def work(self, after=0):
        """Moves the clock so many seconds, and then does all that there is to do."""
        clock.offset += timedelta(seconds=after)
        for _ in range(1000):
            self.chores()
            while self.run_jobs():
                pass
            if self.caller.organisation not in self.read(_organisations_with_work):
                return
        raise AssertionError("the work never ends")

    def evaluations(self, **wanted):
        """The oldest first."""
        return self.do(self.services.results.evaluations, Filter(**wanted), EVERYTHING).items[::-1]

    def current(self, **wanted):
        found = self.evaluations(latest_per_session=True, **wanted)
        return {each.session_id: each.scores for each in found}

    def counts(self):
        """How many events each evaluation saw."""
        return [each.scores.get("count") for each in self.evaluations()]

    def aggregate(self, *keys, **wanted):
        return self.do(self.services.results.aggregate, Filter(**wanted), keys)

    def groups(self, name, *keys, **wanted):
        found = self.do(self.services.results.grouped, Filter(**wanted), keys, name)
        return {group.value: group for group in found.groups}

    def sessions(self, **wanted):
        found = self.do(self.services.sessions.page, Filter(**wanted), EVERYTHING).items
        return {each.session.session_id: each for each in found}

    def jobs(self):
        return self.do(self.services.results.jobs, EVERYTHING).items

    def explain(self, session_id="s1"):
        found = self.do(self.services.explainer.explain, session_id)
        return {verdict.eval_key: verdict for verdict in found.verdicts}

    def export(self, session_id="s1"):
        return json.loads(self.do(self.services.sessions.export, session_id))
