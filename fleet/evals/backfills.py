"""Scoring stored sessions that lack a run: of a new version, or of a source that was down."""

from dataclasses import dataclass, replace
from datetime import timedelta

from fleet.core import limits
from fleet.core.access import Caller
from fleet.core.clock import now
from fleet.core.errors import Invalid, NotFound, WrongState, quoted
from fleet.core.filters.surfaces import written
from fleet.core.paging import Page, PageRequest
from fleet.evals.catalog import existing
from fleet.records.backfills import Backfill, BackfilledEval, Preview, Scope
from fleet.records.evaluations import key_and_origin, name_of
from fleet.records.jobs import EVALUATOR, HOSTED, Lane
from fleet.scheduling.queue import JobQueue
from fleet.store.accounts import audit, keys
from fleet.store.database import Connection, Database
from fleet.store.evals import backfills, evals, jobs, worker_registrations
from fleet.store.scores.unknown_names import unknown_attributes
from sandbox.sessions.model import time_text

_QUEUED_AT_ONCE = 100  # so that a backfill of any size costs the same, and cancels at once
_QUEUED_FOR_OTHERS = 2000  # more, so that a slow outside source does not hold hosted evals up
_EXAMINED_AT_ONCE = 1000
_SLACK = timedelta(minutes=5)  # "90 days ago" by the caller's clock is a little longer by ours


@dataclass
class Backfills:
    """Every call needs evaluations:trigger, but evaluations:read is enough to look at them."""

    database: Database
    queue: JobQueue

    async def preview(self, caller: Caller, scope: Scope, *, any_span: bool = False) -> Preview:
        """Count what a backfill would do.

        `any_span` lifts the limit on the window, for a person who is shown the count first.
        """
        organisation = caller.require("evaluations:trigger", *scope.among.permissions)
        if not scope.since < scope.until:
            raise Invalid("invalid_window", "the window must start before it ends")
        if not any_span and scope.until - scope.since > limits.BACKFILL_WINDOW + _SLACK:
            days = limits.BACKFILL_WINDOW.days
            message = f"a window may span at most {days} days; give a later `since`"
            raise Invalid("invalid_window", message)
        return await self.database.search(self._preview, organisation, scope)

    async def start(self, caller: Caller, scope: Scope, *, any_span: bool = False) -> Backfill:
        """Start a backfill, which `feed` then carries out."""
        total = (await self.preview(caller, scope, any_span=any_span)).sessions_to_score
        organisation = caller.organisation

        def start(conn: Connection) -> Backfill:
            keys.lock_organisation(conn, organisation)
            running = [owner for owner, _ in backfills.running(conn)].count(organisation)
            if running >= limits.RUNNING_BACKFILLS:
                message = f"{running} backfills are running; cancel one, or wait for one to end"
                raise WrongState("too_many_backfills", message)
            backfill_id = backfills.add(conn, organisation, scope, total)
            hasher = audit.hasher(conn, self.database.secret_keys, organisation)
            details = hasher.settings(_fields_of(scope)) | {"sessions": total}
            audit.record(conn, caller, "backfill.start", backfill_id, details)
            return _existing(conn, organisation, backfill_id)

        return await self.database.write(start)

    async def get(self, caller: Caller, backfill_id: str) -> Backfill:
        """Return a backfill with its progress."""
        return await self.database.read(_existing, _reading(caller), backfill_id)

    async def page(self, caller: Caller, request: PageRequest) -> Page[Backfill]:
        """List backfills, the newest first."""
        return await self.database.read(backfills.page, _reading(caller), request)

    async def cancel(self, caller: Caller, backfill_id: str) -> Backfill:
        """Stop a backfill. Jobs that have begun still finish."""
        organisation = caller.require("evaluations:trigger")

        def cancel(conn: Connection) -> Backfill:
            keys.lock_organisation(conn, organisation)
            if _existing(conn, organisation, backfill_id).state == "running":
                audit.record(conn, caller, "backfill.cancel", backfill_id)
            return _cancel(conn, organisation, backfill_id)

        return await self.database.write(cancel)

    async def feed(self) -> None:
        """Keep each running backfill's next jobs queued. Any process may do this."""
        for organisation, backfill in await self.database.read(backfills.running):
            if _room(backfill) >= _QUEUED_AT_ONCE // 2:
                while await self.database.write(self._feed, organisation, backfill.backfill_id):
                    self.queue.wake()

    def _feed(self, conn: Connection, organisation: str, backfill_id: str) -> bool:
        """Queue some more jobs, and tell whether there may be more to do at once."""
        keys.lock_organisation(conn, organisation)
        backfill = _existing(conn, organisation, backfill_id)
        room = _room(backfill)
        if backfill.state != "running" or room < _QUEUED_AT_ONCE // 2:
            return False
        if not (wanted := self._wanted(conn, organisation, backfill.scope)):
            _cancel(conn, organisation, backfill_id)  # Its evals have been disabled, or have gone.
            return False
        found = backfills.next_sessions(conn, organisation, backfill, wanted, _EXAMINED_AT_ONCE)
        if not found:
            if not backfill.waiting:
                finished = {"state": "done", "finished_at": now(), "total": backfill.queued}
                backfills.update(conn, backfill, **finished)
            return False
        lacking = [each for each in found if each[1]][:room]
        last = lacking[-1][0] if len(lacking) == room else found[-1][0]
        cursor = {"cursor_time": last.ended_at, "cursor_row": last.id}
        backfills.update(conn, backfill, queued=backfill.queued + len(lacking), **cursor)
        self.queue.backfill(conn, backfill.row, lacking)
        return True

    def _wanted(
        self, conn: Connection, organisation: str, scope: Scope
    ) -> dict[str, BackfilledEval]:
        """Return the evals of every source that the scope asks for, by their scores' names."""
        sources = self.queue.sources(conn, organisation)
        hosted_keys = evals.keys(conn, organisation)
        found = {
            key: BackfilledEval(HOSTED, key, row=live.row, sample=live.sample)
            for key, live in evals.enabled(conn, organisation).items()
        }
        releases = sorted(
            worker_registrations.newest(conn, organisation), key=lambda each: each.seen_at
        )
        for source, catalog in {each.source: each for each in releases}.items():
            for definition in catalog.definitions if source in sources else ():
                key = definition["eval_key"]
                found[name_of(key, "customer", hosted_keys)] = BackfilledEval(source, key)
        if EVALUATOR in sources:
            # It gives all its scores at once, so the name of any of them asks for it.
            key, origin = key_and_origin(scope.eval_key, hosted_keys)
            is_named = origin == "customer" and backfills.evaluator_gave(conn, organisation, key)
            name = scope.eval_key if is_named else name_of(EVALUATOR, None, hosted_keys)
            found.setdefault(name, BackfilledEval(EVALUATOR, EVALUATOR))
        return {name: each for name, each in found.items() if scope.eval_key in ("", name)}

    def _preview(self, conn: Connection, organisation: str, scope: Scope) -> Preview:
        if wanted := self._wanted(conn, organisation, scope):
            warnings = unknown_attributes(conn, organisation, dict(scope.among.attributes))
            return replace(backfills.preview(conn, organisation, scope, wanted), warnings=warnings)
        if scope.eval_key:
            existing(conn, organisation, scope.eval_key)
            raise WrongState("eval_disabled", f"{scope.eval_key} is disabled; enable it first")
        raise WrongState("eval_disabled", "no eval is enabled; deploy or enable one first")


def _reading(caller: Caller) -> str:
    if "evaluations:trigger" in caller.permissions:
        return caller.organisation
    return caller.require("evaluations:read")


def _fields_of(scope: Scope) -> dict[str, object]:
    own = {"eval": scope.eval_key, "rescore": scope.rescore, "ignore_sample": scope.ignore_sample}
    window = {"since": time_text(scope.since), "until": time_text(scope.until)}
    return written("message", scope.among) | own | window


def _room(backfill: Backfill) -> int:
    """Return for how many more sessions a backfill may have jobs."""
    return min(_QUEUED_AT_ONCE - backfill.waiting_for_jails, _QUEUED_FOR_OTHERS - backfill.waiting)


def _existing(conn: Connection, organisation: str, backfill_id: str) -> Backfill:
    if backfill := backfills.find(conn, organisation, backfill_id):
        return backfill
    raise NotFound("backfill_not_found", f"there is no backfill {quoted(backfill_id)}")


def _cancel(conn: Connection, organisation: str, backfill_id: str) -> Backfill:
    """Cancel a backfill if it is running. The caller has locked the organisation."""
    backfill = _existing(conn, organisation, backfill_id)
    if backfill.state == "running":
        dropped = backfills.drop_unstarted_jobs(conn, backfill)
        changes = {"state": "cancelled", "finished_at": now()}
        backfills.update(conn, backfill, total=backfill.total, **changes)
        jobs.change_backlog(conn, Lane(organisation, "history"), -dropped)
    return _existing(conn, organisation, backfill_id)
