"""Holding an eval's current verdicts against feedback."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, field

from authoring.verdicts.agreement.evidence import Evidence
from authoring.verdicts.agreement.report import Agreement, agreement
from fleet.core.access import Caller
from fleet.core.errors import Invalid, NotFound
from fleet.core.filters.fields import Filter
from fleet.records.reviews import Against
from fleet.store.database import Connection, Database
from fleet.store.evals import evals
from fleet.store.scores import agreement as stored
from fleet.store.scores.unknown_names import not_known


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
        against = Against(question.against, question.bad, question.good)
        evidence = await self.database.search(_evidence, organisation, question)
        return await asyncio.to_thread(_agreement, question.eval_key, against, evidence)


def _evidence(conn: Connection, organisation: str, question: Question) -> Evidence:
    key, name, among = question.eval_key, question.against, question.among
    found = stored.evidence(conn, organisation, key, name, among)
    if not found.counts.total and key not in (hosted := evals.keys(conn, organisation)):
        words = "no hosted eval, and no run on these sessions, has the key"
        raise NotFound("eval_not_found", not_known(words, key, hosted))
    if not found.known:
        found.warnings += stored.why_nothing_is_known(conn, organisation, name, among)
    return found


def _agreement(eval_key: str, against: Against, evidence: Evidence) -> Agreement:
    return agreement(eval_key, against.name, evidence, against.reading(evidence))
