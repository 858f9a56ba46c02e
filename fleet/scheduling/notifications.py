"""Works out what a change to a session's scores means for the organisation's destinations.

Messages only point at what they are about. They are put into words when they are delivered, so
recording a run stays quick, and a score that was held up is sent as it then stands.
"""

import hashlib
from collections.abc import Iterator, Sequence

from fleet.records.alerts import SCORE, SCORE_KINDS, WITHDRAWN, NewMessage, StoredDestination
from fleet.records.jobs import Job
from fleet.records.sessions import StoredSession
from fleet.store.alerts import destinations, outbox
from fleet.store.database import Connection
from fleet.store.evals import jobs
from fleet.store.scores import current
from sandbox.runs.run import Run


def update_scores(conn: Connection, session: StoredSession) -> list[StoredDestination]:
    """Work out a locked session's current scores again, and have each change sent on.

    It returns the organisation's destinations, for a caller that has more to tell them.
    """
    listeners = destinations.of(conn, session.organisation)
    mirrors = [each.id for each in listeners if each.kind in SCORE_KINDS]
    before = current.runs_by_score(conn, session) if mirrors else {}
    current.refresh(conn, session)
    after = current.runs_by_score(conn, session) if mirrors else {}
    changed = sorted({score for score, _ in before.items() ^ after.items()})
    messages = [
        _about(session, SCORE if score in after else WITHDRAWN, *score) for score in changed
    ]
    outbox.add(conn, session.organisation, [(row, each) for row in mirrors for each in messages])
    return listeners


def tell_of_runs(
    conn: Connection,
    listeners: Sequence[StoredDestination],
    session: StoredSession,
    job: Job,
    added: Sequence[Run],
    job_ended: bool,
) -> None:
    """Have the destinations that asked for it told of new runs, and of a finished evaluation."""
    if any(each.events for each in listeners):
        messages = list(_of_runs(conn, session, job, added, job_ended))
        addressed = [
            (to.id, each) for to in listeners for each in messages if each.type in to.events
        ]
        outbox.add(conn, session.organisation, addressed)


def _of_runs(
    conn: Connection, session: StoredSession, job: Job, added: Sequence[Run], job_ended: bool
) -> Iterator[NewMessage]:
    for run in added:
        if run.not_passed and job.cause != "backfill":
            yield _about(session, "run.not_passed", run.eval_key, job.origin, job)
    unfinished = {each.evaluation_row for each in jobs.of_session(conn, session)}
    if job_ended and job.evaluation_row not in unfinished:
        yield _about(session, "evaluation.completed", "", "", job)


def _about(
    session: StoredSession, kind: str, key: str, origin: str, job: Job | None = None
) -> NewMessage:
    details: dict[str, object] = {"session_id": session.session_id, "key": key, "origin": origin}
    if job:
        details |= {"evaluation_row": job.evaluation_row, "cause": job.cause}
    # A score does not queue behind its withdrawal, which may rest for a day. Their order does not
    # matter, because each says what holds when it is delivered.
    about = session.id, key, origin, kind == WITHDRAWN
    subject = hashlib.sha256(ascii(about).encode()).hexdigest()[:32]
    return NewMessage(kind, subject, details, session.id)
