"""The one way in which a session gets its jobs, within the caller's transaction."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from fleet.core.errors import Exhausted
from fleet.records.backfills import BackfilledEval
from fleet.records.evaluations import Cause, EvaluationRef
from fleet.records.jobs import HOSTED, Job, Lane
from fleet.records.sessions import FAULTS, StoredSession
from fleet.scheduling import notifications
from fleet.scheduling.dispatch import Dispatch
from fleet.store.database import Connection
from fleet.store.evals import evals, jobs
from fleet.store.scores import evaluations


class Scorer(Protocol):
    """One kind of source of scores: hosted evals, an outside evaluator, or customers' workers."""

    def sources(self, conn: Connection, organisation: str) -> list[str]:
        """Return the sources of this kind that score the organisation's sessions now."""

    def give_up(self, conn: Connection, job: Job, error_code: str, message: str) -> None:
        """Finish a job of this kind by failing each run that it still lacks."""

    def wake(self) -> None:
        """Learn that there may be a new job."""

    async def run(self) -> None:
        """Do this kind's background work, for as long as the process lives."""


@dataclass
class JobQueue:
    """Makes evaluations and their jobs. The sessions that it is given must be locked."""

    dispatch: Dispatch
    max_backlog: int
    scorers: list[Scorer] = field(default_factory=list)

    def sources(self, conn: Connection, organisation: str) -> dict[str, Scorer]:
        """Return the organisation's sources of scores, each with its scorer."""
        return {name: each for each in self.scorers for name in each.sources(conn, organisation)}

    def wake(self) -> None:
        """Tell every scorer that a transaction with new jobs has been committed."""
        for scorer in self.scorers:
            scorer.wake()

    def score(
        self,
        conn: Connection,
        session: StoredSession,
        sources: Collection[str],
        cause: Cause = "arrival",
    ) -> EvaluationRef:
        """Have these sources score the session's current content.

        On arrival, content is scored once by each source, and all of them share one evaluation.
        Any other cause makes a new evaluation.
        """
        evaluation = None
        if cause == "arrival":
            evaluation = evaluations.latest_whole_of_revision(conn, session.revision_row)
        if evaluation:
            sources = set(sources) - jobs.sources_on(conn, session.revision_row)
        evaluation = evaluation or evaluations.add(conn, session, cause)
        for source in sorted(set(sources) - {HOSTED}):
            jobs.add(conn, session, evaluation.row, source)
        if HOSTED in sources and (versions := _sampled_versions(conn, session, evaluation)):
            lane = Lane(session.organisation, "live")
            job_row = jobs.add(conn, session, evaluation.row, HOSTED, versions=versions)
            self.dispatch.enqueue(conn, lane, job_row)
            jobs.change_backlog(conn, lane, +1)
        if session.evaluation_row:
            notifications.update_scores(conn, session)
        return evaluation

    def score_if_free(self, conn: Connection, session: StoredSession, busy: set[str]) -> None:
        """Have every source but the `busy` ones score a session that has arrived.

        If the session cannot be scored, their runs fail at once, with the reason.
        """
        scorers = self.sources(conn, session.organisation)
        if not (free := scorers.keys() - busy):
            return
        evaluation = self.score(conn, session, free)
        if session.fault:
            for job in jobs.of_session(conn, session):
                if job.evaluation_row == evaluation.row:
                    scorers[job.source].give_up(conn, job, session.fault, FAULTS[session.fault])

    def backfill(
        self,
        conn: Connection,
        backfill_row: int,
        lacking: Sequence[tuple[StoredSession, Sequence[BackfilledEval]]],
    ) -> None:
        """Have each of these sessions scored by only the evals beside it, after live ones."""
        hosted = 0
        for session, wanted in lacking:
            evaluation = evaluations.add(conn, session, "backfill")
            for source in sorted({each.source for each in wanted}):
                versions = {each.key: each.row for each in wanted if each.source == source}
                more = {"lane": "history", "versions": versions, "backfill_row": backfill_row}
                job_row = jobs.add(conn, session, evaluation.row, source, **more)
                if source == HOSTED:
                    self.dispatch.enqueue(conn, Lane(session.organisation, "history"), job_row)
                    hosted += 1
        if hosted:
            jobs.change_backlog(conn, Lane(lacking[0][0].organisation, "history"), hosted)

    def room(self, conn: Connection, organisation: str) -> int:
        """Return how many more live jobs the organisation may have."""
        return self.max_backlog - jobs.backlog(conn, Lane(organisation, "live"))

    def backlog_full(self) -> Exhausted:
        """Return the refusal of a request for which there is no room."""
        message = (
            f"{self.max_backlog:,} of this organisation's sessions are waiting, which is the"
            " limit; nothing was stored, so send it again shortly"
        )
        return Exhausted("backlog_full", message, retry_after=2)


def _sampled_versions(
    conn: Connection, session: StoredSession, evaluation: EvaluationRef
) -> dict[str, int]:
    """Return the live versions whose samples have the session, and record the others."""
    enabled = evals.enabled(conn, session.organisation)
    if left_out := [key for key, live in enabled.items() if session.sample_point >= live.sample]:
        evaluations.note_unsampled(conn, evaluation.row, left_out)
    return {key: live.row for key, live in enabled.items() if key not in left_out}
