"""Serves customers' own workers, which pull jobs and are handed only their own definitions."""

import asyncio
import uuid
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from fleet.core import limits
from fleet.core.access import Caller
from fleet.core.background import repeat
from fleet.core.clock import now
from fleet.core.errors import Invalid, TooLarge, WrongState
from fleet.records.evals import WorkerCatalog
from fleet.records.jobs import Job
from fleet.records.sessions import refusal_of
from fleet.scorers import leases, worker_messages
from fleet.scorers.worker_messages import Lease
from fleet.store.accounts import keys
from fleet.store.database import Connection, Database
from fleet.store.evals import jobs, worker_registrations
from fleet.store.sessions import revisions
from sandbox.limits import SESSION_BYTES
from sandbox.sessions.model import Session, json_bytes, time_text
from sandbox.sessions.parse import TOO_LARGE
from sandbox.sessions.unrecorded import HOW_TO_RECORD, UNRECORDED
from sandbox.sessions.views.plain import views_json
from sandbox.sessions.views.views import Views

type WorkerReply = dict[str, Any]

_SEEN_EVERY = timedelta(minutes=5)
_TRANSCRIPT_FACTS = "session_id", "agent_id", "environment", "started_at", "ended_at"


@dataclass
class Workers:
    """Hands jobs to the customers' workers that claim them, and records their results."""

    database: Database
    lease_seconds: int
    on_finish: Callable[[], None]

    def sources(self, conn: Connection, organisation: str) -> list[str]:
        """Return the organisation's workers that have been heard from lately."""
        return worker_registrations.present_sources(conn, organisation)

    def give_up(self, conn: Connection, job: Job, error_code: str, message: str) -> None:
        """Finish a job by failing each run that it still lacks."""
        leases.give_up(conn, job, message, error_code)

    def wake(self) -> None:
        """Do nothing, because workers ask for their jobs."""

    async def run(self) -> None:
        """End the jobs that no worker takes."""
        await repeat(self.give_up_abandoned, 60)

    def _lease_end(self) -> datetime:
        return now() + timedelta(seconds=self.lease_seconds)

    async def register(self, caller: Caller, request: worker_messages.Register) -> WorkerReply:
        """Record a worker's catalog, and return the timings and limits that it must follow."""
        source = await self.database.write(_register, caller.require("evaluations:run"), request)
        return {
            "evaluator_instance_id": source,
            "evaluator_kind": "customer",
            "heartbeat_interval_seconds": max(1, self.lease_seconds // 4),
            "lease_duration_seconds": self.lease_seconds,
            "poll_interval_seconds": 1,
            "claim_limit": min(request.max_concurrency, 32),
            "disabled_definitions": [],
        }

    async def claim(self, caller: Caller, request: worker_messages.Claim) -> WorkerReply:
        """Lease due jobs to a worker whose catalog is registered, and return the assignments."""
        organisation = caller.require("evaluations:run")

        def claim(conn: Connection) -> list[WorkerReply]:
            catalog = worker_registrations.find(conn, organisation, request.catalog_revision)
            if not catalog:
                raise WrongState("catalog_mismatch", "register this catalog before claiming")
            if now() - catalog.seen_at > _SEEN_EVERY:
                worker_registrations.mark_seen(conn, organisation, catalog.revision)
            granted = leases.grant(conn, organisation, catalog, request, self._lease_end())
            return [_assignment(job) for job in granted]

        return {"assignments": await self.database.write(claim)}

    async def _leased(self, caller: Caller, job_id: str, lease: Lease) -> Job:
        organisation = caller.require("evaluations:run")
        job, _ = await self.database.write(leases.held, organisation, job_id, lease)
        return job

    async def transcript(self, caller: Caller, job_id: str, lease: Lease) -> bytes:
        """Return a leased job's session as JSON. If that is too large, give the job up."""
        job = await self._leased(caller, job_id, lease)
        if not (session := await self.database.read(revisions.content, job.revision_row)):
            raise refusal_of("session_incomplete")
        document = await asyncio.to_thread(_transcript, job, session)
        if len(document) > SESSION_BYTES:
            await self.database.write(leases.give_up, job, TOO_LARGE, "session_too_large")
            raise TooLarge("transcript_too_large", TOO_LARGE)
        return document

    async def views(self, caller: Caller, job_id: str) -> bytes:
        """Return as JSON the views of the content that a job is about, while a worker holds it."""
        job = await self.database.write(leases.under_way, caller.require("evaluations:run"), job_id)
        if not (session := await self.database.read(revisions.content, job.revision_row)):
            raise refusal_of("session_incomplete")
        return await asyncio.to_thread(views_json, session)

    async def definitions(self, caller: Caller, job_id: str, lease: Lease) -> WorkerReply:
        """Return the worker's own definitions that a leased job asks it to plan."""
        job = await self._leased(caller, job_id, lease)
        own = [each | {"execution_mode": "local"} for each in job.notes["definitions"]]
        return {
            "assignment_id": job_id,
            "catalog_revision": job.notes["catalog"],
            "definitions": own,
        }

    async def plan(self, caller: Caller, job_id: str, request: worker_messages.Plan) -> WorkerReply:
        """Record a worker's plan, extend its lease, and return the runs still to do."""
        organisation = caller.require("evaluations:run")

        def plan(conn: Connection) -> WorkerReply:
            job, finished = leases.held(conn, organisation, job_id, request.lease)
            places, replay = leases.plan(conn, job, finished, request)
            jobs.update(conn, job, next_attempt_at=self._lease_end())
            planned = [_planned_run(job, place) for place in places]
            status = "planned" if request.selected else "skipped"
            facts = {"assignment_id": job_id, "assignment_status": status}
            return facts | {"runs": planned, "idempotent_replay": replay}

        answer = await self.database.write(plan)
        self.on_finish()
        return answer

    async def heartbeat(self, caller: Caller, request: worker_messages.Heartbeat) -> WorkerReply:
        """Extend the leases behind these runs, and return which of the runs are known."""
        organisation = caller.require("evaluations:run")
        until, accepted = self._lease_end(), set[str]()

        def extend(conn: Connection, job_id: str) -> set[str]:
            job, _ = leases.held(conn, organisation, job_id, request.lease, "run")
            jobs.update(conn, job, next_attempt_at=until)
            return {f"{job.id}-{place}" for place in job.notes.get("selected", ())}

        ids = [run.evaluation_run_id for run in request.runs]
        for job_id in {run_id.partition("-")[0] for run_id in ids}:
            accepted |= await self.database.write(extend, job_id)
        known = [run_id for run_id in ids if run_id in accepted]
        return {"lease_expires_at": time_text(until), "accepted_run_ids": known}

    async def submit(
        self, caller: Caller, run_id: str, request: worker_messages.Submission
    ) -> WorkerReply:
        """Record one run's result. The same submission may safely be sent again."""
        organisation = caller.require("evaluations:run")
        checksum, replay = await self.database.write(leases.submit, organisation, run_id, request)
        self.on_finish()
        return {
            "evaluation_run_id": run_id,
            "submission_id": request.submission_id,
            "status": request.status,
            "idempotent_replay": replay,
            "result_count": len(request.results),
            "result_checksum": checksum,
        }

    async def give_up_abandoned(self) -> None:
        """Give up all the jobs that no worker has taken for too long, a batch at a time."""
        while await self.database.write(leases.give_up_abandoned):
            self.on_finish()


def _register(conn: Connection, organisation: str, request: worker_messages.Register) -> str:
    """Store a catalog, and return the source whose jobs it takes.

    Catalogs that share an eval key are releases of one worker, and share its jobs.
    """
    keys.lock_organisation(conn, organisation)
    definitions = [each.model_dump() for each in request.definitions]
    own = {each.eval_key for each in request.definitions}
    if not own or len(own) < len(definitions):
        raise Invalid("invalid_catalog", "a catalog needs definitions, each with a key of its own")
    if same := worker_registrations.find(conn, organisation, request.catalog_revision):
        if same.definitions != definitions:
            raise WrongState("catalog_mismatch", "this revision was registered with other content")
        worker_registrations.mark_seen(conn, organisation, same.revision)
        return same.source
    related = (
        catalog.source
        for catalog in worker_registrations.newest(conn, organisation)
        if own & {each["eval_key"] for each in catalog.definitions}
    )
    source = next(related, f"worker-{uuid.uuid4().hex[:12]}")
    present = worker_registrations.present_sources(conn, organisation)
    if len({source, *present}) > limits.WORKER_SOURCES:
        message = f"an organisation may have {limits.WORKER_SOURCES} different workers"
        raise Invalid("invalid_catalog", message)
    worker_registrations.add(
        conn, organisation, WorkerCatalog(request.catalog_revision, source, definitions, now())
    )
    return source


def _planned_run(job: Job, place: int) -> WorkerReply:
    names = {name: job.notes["definitions"][place][name] for name in ("eval_key", "eval_version")}
    return names | {"evaluation_run_id": f"{job.id}-{place}", "execution_mode": "local"}


def _assignment(job: Job) -> WorkerReply:
    address = f"/v1/evaluator/assignments/{job.id}"
    return {
        "assignment_id": str(job.id),
        "lease_generation": job.attempts,
        "lease_expires_at": time_text(job.next_attempt_at),
        "session_id": job.session_id,
        "session_revision_id": str(job.revision_row),
        "agent_id": job.agent_id,
        "environment": job.environment,
        "trigger_reason": job.cause,
        "event_count": job.event_count,
        "transcript_url": f"{address}/transcript",
        "definitions_url": f"{address}/definitions",
    }


def _transcript(job: Job, session: Session) -> bytes:
    events: list[WorkerReply] = [
        {"id": str(e.id), "ts": e.ts, "event_type": e.event_type, "payload": e.payload}
        for e in session.events
    ]
    lacks = {UNRECORDED: sorted(Views(session).declared), HOW_TO_RECORD: session.how_to_record}
    lacks = {name: value for name, value in lacks.items() if value}
    # The protocol's SDK drops the fields that it does not know, but it hands payloads on.
    if start := next((each for each in events if each["event_type"] == "agent_start"), None):
        start["payload"] = start["payload"] | lacks
    ids = {"assignment_id": str(job.id), "session_revision_id": str(job.revision_row)}
    counted = {"event_count": len(events), "events": events}
    facts = {name: getattr(session, name) for name in _TRANSCRIPT_FACTS}
    return json_bytes({"schema_version": "2", **ids, **facts, **lacks, **counted})
