"""Holding an eval's current verdicts against feedback."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, field

from authoring.verdicts.agreement import values
from authoring.verdicts.agreement.evidence import Evidence
from authoring.verdicts.agreement.report import Agreement, agreement
from fleet.core.access import Caller
from fleet.core.errors import Invalid, NotFound
from fleet.core.filters.fields import Filter
from fleet.core.limits import check_filter_size
from fleet.store.database import Connection, Database
from fleet.store.evals import evals
from fleet.store.scores import agreement as stored
from fleet.store.scores.unknown_names import not_known, unknown_attributes


@dataclass(frozen=True)
class Question:
    """Names an eval, the feedback to hold it against, and which values are bad or good."""

    eval_key: str
    against: str
    among: Filter = field(default_factory=Filter)
    bad: Sequence[str] = ()
    good: Sequence[str] = ()


@dataclass
class Agreements:
    """Every call needs evaluations:read."""

    database: Database

    async def of(self, caller: Caller, question: Question) -> Agreement:
        """Say how well an eval agrees with feedback. A window goes by the sessions' ends."""
        organisation = caller.require("evaluations:read")
        if not (question.eval_key and question.against):
            raise Invalid("invalid_filter", "name an eval, and the feedback to hold it against")
        check_filter_size([*question.bad, *question.good])
        evidence = await self.database.search(_evidence, organisation, question)
        return await asyncio.to_thread(_agreement, question, evidence)


def _evidence(conn: Connection, organisation: str, question: Question) -> Evidence:
    key, name, among = question.eval_key, question.against, question.among
    found = stored.evidence(conn, organisation, key, name, among)
    if not found.counts.total and key not in (hosted := evals.keys(conn, organisation)):
        words = "no hosted eval, and no run on these sessions, has the key"
        raise NotFound("eval_not_found", not_known(words, key, hosted))
    if not found.known:
        found.warnings += unknown_attributes(conn, organisation, dict(among.attributes))
        if name not in (names := stored.feedback_names(conn, organisation)):
            found.warnings.append(not_known("no feedback is called", name, names))
    return found


def _agreement(question: Question, evidence: Evidence) -> Agreement:
    name, said = question.against, (value for each in evidence.known for value in each.values)
    try:
        reading = values.read(name, said, question.bad, question.good, is_feedback=True)
    except values.NotPlain as error:
        raise Invalid("unclear_values", str(error)) from None
    return agreement(question.eval_key, name, evidence, reading)
