"""Turns sessions that are due into jobs, whether they came as events, as spans or as both.

Whatever arrives only sets a `due_at`. `fleet.ingest.planning` then reads what is stored, outside
any write, and one short transaction records the content that it found and queues the jobs.
"""

import asyncio
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import timedelta
from itertools import batched
from typing import Any

from fleet.core import limits, logs
from fleet.core.access import Caller
from fleet.core.clock import now
from fleet.core.errors import WrongState
from fleet.core.metrics import Metrics
from fleet.ingest import contents
from fleet.ingest.planning import Planner, ScoringPlan
from fleet.ingest.traces import sorting
from fleet.ingest.traces.sorting import Moves
from fleet.records.jobs import HOSTED
from fleet.records.sessions import StoredSession, not_found, refusal_of
from fleet.records.spans import TracedSession
from fleet.scheduling import notifications
from fleet.scheduling.queue import JobQueue
from fleet.store.accounts import audit
from fleet.store.database import Connection, Database
from fleet.store.evals import jobs
from fleet.store.feedback import placing
from fleet.store.sessions import masking, sessions, traces
from sandbox.limits import MIB

_SESSIONS_AT_ONCE = 5  # in one transaction, behind which every organisation waits on SQLite
_TRACED_AT_ONCE = 50  # Most of these may be traces without an agent, which are only dropped.
_TURN_SECONDS = 2
_WORKER_PATIENCE = timedelta(minutes=5)


@dataclass
class Settler:
    """`inactivity` gives each silence that ends a session, by organisation. None stands for all."""

    database: Database
    queue: JobQueue
    metrics: Metrics
    planner: Planner
    inactivity: Callable[[], dict[str | None, float | None]]

    def __post_init__(self) -> None:
        self._locks = defaultdict[str, asyncio.Lock](asyncio.Lock)

    async def catch_up(self) -> None:
        """Settle every organisation's due sessions, and those that have fallen silent."""
        has_more = True
        while has_more:
            has_more = await self._settle_all()
            await self._settle_the_silent()

    async def _settle_the_silent(self) -> None:
        silences = [(who, s, False) for who, s in self.inactivity().items() if s is not None]
        if not any(who is None for who, _, _ in silences):
            silences.append((None, limits.RESUMED_SILENCE.total_seconds(), True))
        for who, seconds, resumed_only in silences:
            since = now() - timedelta(seconds=seconds)
            while silent := await self.database.read(
                sessions.silent, since, who, resumed_only=resumed_only
            ):
                await self.database.write(_release_if_still_silent, silent)
                await self._settle_all()

    async def _settle_all(self) -> bool:
        organisations = await self.database.read(sessions.organisations_with_due)
        return any(await asyncio.gather(*map(self.settle, organisations)))

    async def settle(self, organisation: str) -> bool:
        """Queue the organisation's due sessions for a short while, as far as its backlog allows.

        Return True if the time ran out first.
        """
        deadline = time.monotonic() + _TURN_SECONDS
        async with self._locks[organisation]:
            while time.monotonic() < deadline:
                plans, moves, more = await self.database.read(self._plan_due, organisation)
                if moves:
                    await self._move(organisation, moves)
                if plans:
                    unscorable = await self.database.write(self._carry_out, organisation, plans)
                    _report_unscorable(self.metrics, unscorable)
                    self.queue.wake()
                if not (more or moves):
                    return False
        return True

    async def re_evaluate(self, caller: Caller, session_id: str) -> str:
        """Return the id of a new evaluation. A session without an end is scored as it stands."""
        organisation = caller.require("evaluations:trigger")
        session_id = await self.database.read(masking.stored_id, organisation, session_id)
        while True:
            plan = await self.database.search(self._plan_all_of, organisation, session_id)
            if isinstance(plan, Moves):
                await self._move(organisation, [plan])
                continue
            if not plan.seen:
                raise not_found(organisation, session_id)
            if evaluation_id := await self.database.write(self._evaluate_again, caller, plan):
                self.queue.wake()
                return evaluation_id

    async def sort(self, organisation: str, session_id: str) -> None:
        """Move the spans that are kept under a session to where they belong."""
        while moves := await self.database.search(self.planner.moves, organisation, session_id):
            await self._move(organisation, [moves])

    async def _move(self, organisation: str, moves: list[Moves]) -> None:
        dropped = await self.database.write(sorting.carry_out, organisation, moves)
        self.metrics.traces_without_agent.inc(dropped)

    def _plan_all_of(
        self, conn: Connection, organisation: str, session_id: str
    ) -> ScoringPlan | Moves:
        traced = traces.find(conn, organisation, [session_id]).get(session_id)
        seen = sessions.find(conn, organisation, session_id), traced
        return self.planner.plan(conn, organisation, seen, None)

    def _plan_due(
        self, conn: Connection, organisation: str
    ) -> tuple[list[ScoringPlan], list[Moves], bool]:
        """Plan for as many sessions as a short transaction and the backlog can take.

        The flag tells whether more sessions may be due.
        """
        if (most := min(_SESSIONS_AT_ONCE, self.queue.room(conn, organisation))) <= 0:
            return [], [], False
        by_events = sessions.due(conn, organisation, most)
        by_spans = traces.due(conn, organisation, _TRACED_AT_ONCE)
        waiting: list[StoredSession | TracedSession] = [*by_events, *by_spans]
        waiting.sort(key=lambda each: each.due_at or now())
        if not (names := list(dict.fromkeys(each.session_id for each in waiting))):
            return [], [], False
        sources = set(self.queue.sources(conn, organisation))
        plans: list[ScoringPlan] = []
        moves: list[Moves] = []
        size = 0
        for session, spans in _with_rows(conn, organisation, names, by_spans):
            plan = self.planner.plan(conn, organisation, (session, spans), sources)
            if isinstance(plan, Moves):
                moves.append(plan)
            else:
                plans.append(plan)
            size += spans.size if spans else session.event_bytes if session else 0
            # The others need not wait for more than one large session.
            if (len(plans) == most or size > MIB) and len(plans) + len(moves) < len(names):
                return plans, moves, True
        return plans, moves, len(by_events) == most or len(by_spans) == _TRACED_AT_ONCE

    def _carry_out(
        self, conn: Connection, organisation: str, plans: list[ScoringPlan]
    ) -> list[StoredSession]:
        """Return the sessions that have just turned out to be unscorable."""
        unscorable = []
        for plan, session in _still_true(conn, organisation, plans):
            if session:
                busy = jobs.busy_sources(conn, session) if session.revision_row else set()
                if plan.postponed and self.queue.sources(conn, organisation).keys() - busy:
                    continue  # It stays due, and the next plan finds the source free.
                had_content = session.revision_row is not None
                session = _adopt(conn, session, plan, awaits_job=bool(busy))
                if plan.through is None and had_content:
                    notifications.update_scores(conn, session)
                elif session.revision_row and (plan.content or not session.expired):
                    self.queue.score_if_free(conn, session, busy)
                if plan.content and plan.content.fault:
                    unscorable.append(session)
            self._note_spans(conn, plan)
        return unscorable

    def _note_spans(self, conn: Connection, plan: ScoringPlan) -> None:
        if plan.traced:
            state = plan.scored_spans, plan.again_at, plan.growing
            traces.note_settled(conn, plan.traced, *state, self.planner.patience.quiet)
        if plan.seen:
            placing.note_traces(conn, plan.seen.organisation, plan.scored_spans)

    def _evaluate_again(self, conn: Connection, caller: Caller, plan: ScoringPlan) -> str | None:
        """Return None if the session has changed since the plan."""
        assert plan.seen
        if not (held := _still_true(conn, plan.seen.organisation, [plan])):
            return None
        [(_, session)] = held
        assert session
        # Neither a backfill of an outside source holds this up, nor a source that is away.
        unfinished = [
            job
            for job in jobs.of_session(conn, session)
            if job.source == HOSTED or not job.backfill_row
        ]
        absent = {job.source for job in unfinished if job.neglected_for > _WORKER_PATIENCE}
        if any(job.source not in absent for job in unfinished):
            raise WrongState("under_way", "this session is being evaluated already")
        if fault := plan.content.fault if plan.content else session.fault:
            raise refusal_of(fault)
        if (session.expired and not plan.content) or not plan.through:
            raise refusal_of("session_incomplete")
        session = _adopt(
            conn, session, plan, awaits_job=bool(absent), released_through=plan.through
        )
        self._note_spans(conn, plan)
        sources = self.queue.sources(conn, session.organisation).keys() - absent
        evaluation = self.queue.score(conn, session, sources, "re_evaluate")
        if self.queue.room(conn, session.organisation) < 0:
            raise self.queue.backlog_full()
        secret_keys, details = self.database.secret_keys, {
            "evaluation_id": evaluation.evaluation_id
        }
        audit.record_on_session(
            conn, caller, secret_keys, "session.re_evaluate", session.session_id, details
        )
        return evaluation.evaluation_id


def _with_rows(
    conn: Connection, organisation: str, names: list[str], known: list[TracedSession]
) -> Iterator[tuple[StoredSession | None, TracedSession | None]]:
    """Give each name's session and spans. Few are read at a time, as most wait for a later plan."""
    traced = {each.session_id: each for each in known}
    for some in batched(names, _SESSIONS_AT_ONCE):
        listed = sessions.find_all(conn, organisation, some)
        if others := [name for name in some if name not in traced]:
            traced |= traces.find(conn, organisation, others)
        yield from ((listed.get(name), traced.get(name)) for name in some)


def _report_unscorable(metrics: Metrics, unscorable: list[StoredSession]) -> None:
    for session in unscorable:
        metrics.unscorable.labels(session.fault).inc()
        names = {"organisation": session.organisation, "session_id": session.session_id}
        logs.warning("a session cannot be scored", reason=session.fault, **names)


def _release_if_still_silent(conn: Connection, silent: list[StoredSession]) -> None:
    for seen in sorted(silent, key=lambda session: session.session_id):
        session = sessions.lock(conn, seen.id)
        if session and session.last_batch == seen.last_batch:
            changes = {"ended_batch": session.last_batch, "released_through": session.latest_time}
            sessions.update(conn, session, due_at=sessions.next_due_at(session, now()), **changes)


def _still_true(
    conn: Connection, organisation: str, plans: list[ScoringPlan]
) -> list[tuple[ScoringPlan, StoredSession | None]]:
    """Lock the sessions, and return those whose plans still hold.

    What has arrived since a plan was made brings a plan of its own, and so does not spoil it.
    """
    if with_spans := [plan.traced.session_id for plan in plans if plan.traced]:
        traces.lock(conn, organisation)
        found = traces.find(conn, organisation, with_spans)
        plans = [p for p in plans if not p.traced or _has_only_grown(p.traced, found)]
    names = "first_batch", "revision_row", "expired", "released_through"
    held: list[tuple[ScoringPlan, StoredSession | None]] = [(p, None) for p in plans if not p.seen]
    for seen, plan in sorted(
        ((plan.seen, plan) for plan in plans if plan.seen), key=lambda each: each[0].session_id
    ):
        session = sessions.lock(conn, seen.id)
        if session and all(getattr(seen, name) == getattr(session, name) for name in names):
            held.append((plan, session))
    return held


def _has_only_grown(seen: TracedSession, found: dict[str, TracedSession]) -> bool:
    traced = found.get(seen.session_id)
    return traced is not None and (traced.id, traced.edition) == (seen.id, seen.edition)


def _adopt(
    conn: Connection, session: StoredSession, plan: ScoringPlan, **changes: Any
) -> StoredSession:
    """Make what a plan found the session's current content."""
    seen = plan.seen
    assert seen
    if session.due_at == seen.due_at:
        changes["due_at"] = None
    if plan.through is None:
        # Nothing has ended, or a late start has shown that the end was only a sub-agent's.
        changes |= {"revision_row": None, "fault": None, "awaits_job": False, "ended_batch": 0}
        return contents.withdraw(conn, session, **changes)
    # Someone who asks for a score does not end the session. An earlier end or silence also covers
    # the late events that lie before it.
    was_asked = "released_through" in changes
    ended_through = plan.ended_through if was_asked or not seen.ended_batch else plan.through
    if ended_through and ended_through >= seen.latest_event_at:
        changes["ended_batch"] = max(seen.last_batch, session.ended_batch)
    if plan.content:
        return contents.adopt(conn, session, plan.content, **changes)
    return sessions.update(conn, session, **changes)
