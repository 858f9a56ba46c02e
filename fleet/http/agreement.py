"""Serves the route that holds an eval against feedback."""

from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import Query
from pydantic import Field

from authoring.verdicts.agreement.estimates import Group
from authoring.verdicts.agreement.published import published
from authoring.verdicts.agreement.report import Example, Figures, Threshold
from fleet.http.queries import WantedSessions
from fleet.http.routing import Fleet, Who, router
from fleet.results.agreements import Question

routes = router("results")

_Values = Annotated[
    list[str] | None, Query(description="A value, or a bound such as `<3`. It may be repeated.")
]


@dataclass(frozen=True)
class AgreementOut(Figures):
    """Says how well an eval agrees with feedback. Bad counts as positive."""

    eval_key: str
    against: str
    held_out: Figures
    tuning: Figures
    scored: int
    failed: int
    unseen: int
    skipped: int
    out_of_scope: int
    not_run: int
    flagged: int
    unflagged: int
    no_verdict: Annotated[
        int, Field(description="Scored sessions of which no result says if it passed.")
    ]
    bad_left_out: Annotated[
        int, Field(description="Bad sessions on which the eval gave no verdict.")
    ]
    ties: int
    disputed: int
    volunteered: Annotated[
        int, Field(description="Reviewed sessions that were not drawn for review.")
    ]
    versions: list[str]
    groups: list[Group]
    thresholds: list[Threshold]
    disagreements: Annotated[
        list[Example], Field(description="At most 1,000, and none that is held out.")
    ]
    disagreements_omitted: int
    left_out: Annotated[
        list[Example], Field(description="Reviewed sessions that the eval did not score.")
    ]
    summary: list[str]
    warnings: list[str]


@routes.get("/agreement", response_model=AgreementOut)
async def get_agreement(
    fleet: Fleet,
    who: Who,
    wanted: WantedSessions,
    eval_key: str,
    against: Annotated[str, Query(description="The feedback's name.")],
    bad: _Values = None,
    good: _Values = None,
) -> dict[str, Any]:
    """Hold an eval's current verdicts against feedback. It needs evaluations:read."""
    question = Question(eval_key, against, wanted, bad or (), good or ())
    return published(await fleet.agreements.of(who, question))
