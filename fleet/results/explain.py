"""Why a session has, or lacks, each eval's score."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from fleet.core.access import Caller
from fleet.records.evals import KeyState
from fleet.records.jobs import HOSTED, Job
from fleet.records.sessions import FAULTS, StoredSession
from fleet.store.database import Connection, Database
from fleet.store.evals import evals, jobs
from fleet.store.scores import evaluations, runs
from fleet.store.sessions import masking, revisions, sessions, traces
from sandbox.figures import exact_share
from sandbox.runs.run import Run

type State = Literal[
    "scored",
    "skipped",
    "failed",
    "queued",
    "disabled",
    "deployed_later",
    "awaiting_end",
    "too_large",
    "incomplete",
    "not_sampled",
    "expired",
]


_SPANS_WAIT = (
    "new spans have come; they are scored a few seconds after their turn has ended. A turn whose"
    " outermost span does not come is scored as it stands after a long silence"
)


@dataclass(frozen=True)
class EvalExplanation:
    """Where one eval stands with a session."""

    eval_key: str
    eval_version: str
    state: State
    detail: str
    run: Run | None = None
    origin: str = "managed"

    @property
    def reasoning(self) -> str:
        """Return what the eval said of the score that is explained, if there is one."""
        results = self.run.results if self.run and self.state == "scored" else []
        return (results[0].reasoning or "") if results else ""


@dataclass(frozen=True)
class Explanation:
    """A verdict for each eval, and notes on the session as a whole."""

    session: StoredSession
    verdicts: list[EvalExplanation]
    notes: list[str]


@dataclass
class Explainer:
    """Explains sessions."""

    database: Database

    async def explain(self, caller: Caller, session_id: str) -> Explanation:
        """Say why a session has, or lacks, each eval's score."""
        return await self.database.read(_explain, caller.require("evaluations:read"), session_id)


def _explain(conn: Connection, organisation: str, session_id: str) -> Explanation:
    session_id = masking.stored_id(conn, organisation, session_id)
    traced = traces.find(conn, organisation, [session_id]).get(session_id)
    has_new_spans = bool(traced and traced.growing)
    session = sessions.existing(conn, organisation, session_id)
    revision = revisions.get(conn, session.revision_row)
    current = runs.current(conn, [session.id])[session.id]
    cancelled = runs.cancelled_on(conn, session.revision_row)
    hosted = {run.eval_key: run for run in [*cancelled, *current] if run.origin == "managed"}
    unfinished = jobs.of_session(conn, session)
    queued = {
        version.eval.key: EvalExplanation(
            version.eval.key, version.eval.version, "queued", _progress(job)
        )
        for job in unfinished
        for done in [runs.statuses_of(conn, job.evaluation_row, "managed")]
        for version in evals.by_rows(conn, organisation, list(job.versions.values()))
        if version.eval.key not in done
    }
    held = _held_back(session, has_new_spans)
    unsampled = evaluations.unsampled_on(conn, session.revision_row)
    verdicts = []
    for state in evals.key_states(conn, organisation):
        run = hosted.get(state.key)
        if state.key in queued and not (held and held[0] == "awaiting_end"):
            verdicts.append(queued[state.key])
        elif held and state.enabled:
            verdicts.append(EvalExplanation(state.key, state.version, *held, run))
        elif run and run.status != "cancelled":
            verdicts.append(verdict_of(run))
        else:
            arrived_at = (revision or session).arrived_at
            why = _why_unscored(state, session, arrived_at, run, state.key in unsampled)
            verdicts.append(EvalExplanation(state.key, state.version, *why, run))
    verdicts += [verdict_of(run) for run in current if run.origin != "managed"]
    verdicts += [
        EvalExplanation(job.source, "", "queued", _progress(job), origin="customer")
        for job in unfinished
        if job.source != HOSTED
    ]
    notes = [] if verdicts else ["No eval has been deployed in this organisation."]
    if held and not any(verdict.state == held[0] for verdict in verdicts):
        notes.append(f"It has no score for its latest events: {held[1]}.")
    if session.expired:
        notes.append(
            "Its events are past the retention period, so it cannot be scored again unless all"
            " of them are sent again."
        )
    return Explanation(session, verdicts, notes)


def _held_back(session: StoredSession, has_new_spans: bool) -> tuple[State, str] | None:
    """Say why the session's latest events have no score, if they have none."""
    if has_new_spans:
        return "awaiting_end", _SPANS_WAIT
    if session.due_at:
        return "queued", "new events have come, and are about to be scored"
    if session.fault:
        state: State = "too_large" if session.fault == "session_too_large" else "incomplete"
        return state, FAULTS[session.fault]
    if session.awaits_end and session.revision_row:
        since = "events have come since it was last scored, and it has not ended"
        return "awaiting_end", f"{since}; they are scored at the next agent_end, or after a silence"
    if session.awaits_end:
        return "awaiting_end", "the session has not ended; send its agent_end"
    return None


def _progress(job: Job) -> str:
    if job.status == "polling":
        return "the evaluator is working on it"
    if job.running:
        return "running now"
    if job.last_error:
        return f"attempt {job.attempts} met a fault, and it will be tried again: {job.last_error}"
    return "waiting its turn in a backfill" if job.backfill_row else "waiting its turn"


def _why_unscored(
    state: KeyState,
    session: StoredSession,
    arrived_at: datetime,
    cancelled: Run | None,
    was_unsampled: bool,
) -> tuple[State, str]:
    cure = "backfill or re-evaluate to score it"
    if not state.enabled:
        return "disabled", "the eval is disabled"
    if state.sample and session.sample_point >= state.sample:
        share = f"the eval scores {exact_share(state.sample)} of sessions"
        return "not_sampled", f"not sampled: {share}; backfill with --ignore-sample to score it"
    if was_unsampled:
        return "not_sampled", f"not sampled when it arrived, as the sample was smaller; {cure}"
    if state.first_deployed_at > arrived_at:
        return "deployed_later", f"deployed after the session arrived; {cure}"
    if session.results_expired and not cancelled:
        return "expired", "any run that it had is past the retention period for results"
    when = "while the session waited" if cancelled else "when the session arrived"
    return "disabled", f"it was disabled {when}; {cure}"


def verdict_of(run: Run) -> EvalExplanation:
    """Return the verdict for an eval that has this run."""
    state: State
    if run.status == "succeeded":
        state, detail = "scored", run.results[0].shown if run.results else "no result"
    elif run.status == "skipped" and run.summary:
        state, detail = "skipped", f"it needs what is unrecorded ({run.reason_code}). {run.summary}"
    elif run.status == "skipped":
        state, detail = "skipped", f"its condition said no ({run.reason_code})"
    else:
        state, detail = "failed", f"{run.error_code}: {run.error_message}"
    return EvalExplanation(
        run.eval_key, run.eval_version, state, detail, run, run.origin or "managed"
    )
