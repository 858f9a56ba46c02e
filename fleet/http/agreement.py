"""Serves the route that holds an eval against feedback."""

from typing import Annotated

from fastapi import Query
from pydantic import BaseModel, Field

from authoring.verdicts.agreement.estimates import Group
from authoring.verdicts.agreement.published import published
from authoring.verdicts.agreement.report import Example, Threshold
from authoring.verdicts.intervals import Interval
from fleet.http.queries import WantedSessions
from fleet.http.routing import Fleet, Who, router
from fleet.results.agreements import Question

routes = router("results")

_Values = Annotated[
    list[str] | None, Query(description="A value, or a bound such as `<3`. It may be repeated.")
]


class FiguresOut(BaseModel):
    """Counts reviewed sessions, and estimates the rates for all. What is unknown is null."""

    caught: int
    missed: int
    false_alarms: int
    both_passed: int
    precision: float | None
    precision_interval: Interval | None
    recall: float | None
    recall_interval: Interval | None
    kappa: float | None
    kappa_interval: Interval | None
    failure_rate: float | None
    failure_rate_interval: Interval | None


class AgreementOut(FiguresOut):
    """Says how well an eval agrees with feedback. Bad counts as positive."""

    eval_key: str
    against: str
    held_out: FiguresOut
    tuning: FiguresOut
    scored: int
    failed: int
    unseen: int
    skipped: int
    out_of_scope: int
    not_run: int
    flagged: int
    unflagged: int
    no_verdict: int = Field(description="Scored sessions of which no result says if it passed.")
    bad_left_out: int = Field(description="Bad sessions on which the eval gave no verdict.")
    ties: int
    disputed: int
    volunteered: int = Field(description="Reviewed sessions that were not drawn for review.")
    versions: list[str]
    groups: list[Group]
    thresholds: list[Threshold]
    disagreements: list[Example] = Field(description="At most 1,000, and none that is held out.")
    disagreements_omitted: int
    left_out: list[Example] = Field(description="Reviewed sessions that the eval did not score.")
    summary: list[str]
    warnings: list[str]


@routes.get("/agreement")
async def get_agreement(
    fleet: Fleet,
    who: Who,
    wanted: WantedSessions,
    eval_key: str,
    against: Annotated[str, Query(description="The feedback's name.")],
    bad: _Values = None,
    good: _Values = None,
) -> AgreementOut:
    """Hold an eval's current verdicts against feedback. It needs evaluations:read."""
    question = Question(eval_key, against, wanted, bad or (), good or ())
    return AgreementOut(**published(await fleet.agreements.of(who, question)))
