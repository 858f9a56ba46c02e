"""Finds the stored sessions on which two versions of an eval are held against feedback."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from authoring.verdicts.agreement import sampling
from authoring.verdicts.agreement.evidence import Evidence, GroupKey, Known, Subject
from authoring.verdicts.agreement.values import Reading
from fleet.core.errors import NotFound, quoted
from fleet.core.filters.fields import Filter
from fleet.records.reviews import Against
from fleet.records.sessions import StoredSession
from fleet.store.database import Connection
from fleet.store.scores import agreement as stored
from sandbox.figures import counted


@dataclass(frozen=True)
class Reviewed:
    """Holds the sessions to run, what is known about each, and what to say of the others."""

    sessions: list[StoredSession]
    subjects: dict[str, Subject]  # by the session's id
    reading: Reading
    notes: list[str]


def reviewed(
    conn: Connection,
    organisation: str,
    keys: Sequence[str],
    against: Against,
    among: Filter,
    most: int,
) -> Reviewed:
    """Group the sessions as the agreement of one of these evals does, and choose among them."""
    key, evidence = _weighting_eval(conn, organisation, keys, against.name, among)
    reading, by_id = against.reading(evidence), {each.session_id: each for each in evidence.known}
    groups, known, unscored = defaultdict[GroupKey, list[int]](list), dict[int, Known](), 0
    for row, id_, group in stored.scorable_groups(conn, organisation, key, against.name, among):
        said = by_id.get(id_)
        group = said.group if said else group
        # Feedback outside the groups stands for its own session alone, and only if no draw
        # made it uneven. Where no session is scored, all are one group.
        if group or (said.volunteered if said else not evidence.counts.scored):
            groups[group or GroupKey(None)].append(row)
            known |= {row: said} if said else {}
        else:
            unscored += 1
    if not known:
        why = stored.why_nothing_is_known(conn, organisation, against.name, among)
        none = f"no matching session that can be run has the feedback {quoted(against.name)}"
        raise NotFound("feedback_not_found", "; ".join(why) or none)
    chosen, total, notes = sampling.chosen(groups, known, most), sum(map(len, groups.values())), []
    if evidence.counts.scored:
        notes.append(f"The reviews are weighted as in the agreement of {key}.")
    if unscored:
        notes.append(f"It leaves out {counted(unscored, 'session')} that {key} has not scored.")
    if lost := len(by_id) - len(known):
        notes.append(
            f"The feedback on {counted(lost, 'session')} is not used: they have expired, cannot be"
            f" read whole, or were drawn for review and have no score from {key}."
        )
    if len(chosen) < total:
        notes.append(
            f"A comparison runs at most {counted(most, 'session')}, so this one ran a sample of"
            f" {len(chosen):,} of the {total:,}, with {len(chosen.keys() & known):,} of the"
            f" {len(known):,} that have feedback. Agreement is estimated for all of them, but the"
            " changes, the failures and the means are those of the sample, which is uneven."
        )
    sessions = stored.scorable_at(conn, chosen)
    return Reviewed(sessions, {s.session_id: chosen[s.id] for s in sessions}, reading, notes)


def _weighting_eval(
    conn: Connection, organisation: str, keys: Sequence[str], name: str, among: Filter
) -> tuple[str, Evidence]:
    """Take the first of these evals that has scored a session, or one that reviews were for."""
    for key in dict.fromkeys([*keys, *stored.drawing_evals(conn, organisation, name)]):
        evidence = stored.evidence(conn, organisation, key, name, among)
        if evidence.counts.scored:
            break
    return key, evidence
