"""Serves the route that adds findings up."""

from dataclasses import replace
from typing import Annotated

from fastapi import Query
from pydantic import BaseModel, Field

from authoring.verdicts.intervals import Interval
from fleet.core import limits
from fleet.core.filters.syntax import escaped_list
from fleet.http.aggregates import AboutGroupsOut
from fleet.http.queries import ByEnd, CommaList, Limit, WantedSessions, Warnings
from fleet.http.routing import Fleet, Who, router

routes = router("results")


class CauseOut(BaseModel):
    """Counts one category of one eval."""

    eval_key: str
    category: str
    sessions: int = Field(description="The sessions that have such a finding.")
    count: int = Field(description="The findings.")
    scored: int = Field(description="The sessions on which the eval's current run succeeded.")
    share: float | None = Field(description="`sessions` / `scored`, or null if none was scored.")
    interval: Interval | None
    baseline_share: float | None
    difference: float | None = Field(description="In a group: its share minus its baseline's.")
    difference_interval: Interval | None


class CauseGroupOut(BaseModel):
    """Holds the same causes, in the same order, counted within one group."""

    value: str | None
    total: int
    baseline: str | None
    findings: list[CauseOut]


class CausesOut(AboutGroupsOut):
    """Holds the causes, the commonest first unless they are `ordered_by` a release."""

    findings: list[CauseOut]
    truncated: bool
    groups: list[CauseGroupOut]
    groups_truncated: bool
    ordered_by: str | None = Field(
        description="The last release. The causes whose share changed most in it come first."
    )
    warnings: Warnings = Field(default_factory=list)


@routes.get("/findings")
async def count_findings(
    fleet: Fleet,
    who: Who,
    wanted: WantedSessions,
    by_session_end: ByEnd = False,
    keys: CommaList = "",
    group_by: Annotated[str, Query(description="As in an aggregate.")] = "",
    limit: Limit = limits.DEFAULT_CAUSES,
) -> CausesOut:
    """Count the current runs' findings by eval and category. It needs evaluations:read.

    Giving `keys` leaves all other evals out. It gives at most 10,000 causes, or 100 with groups.
    """
    wanted = replace(wanted, by_session_end=by_session_end)
    found = await fleet.results.causes(who, wanted, escaped_list(keys), group_by, limit)
    return CausesOut.model_validate(found, from_attributes=True)
