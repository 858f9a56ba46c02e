"""Reads the query parameters that several routes share."""

import re
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Annotated

from fastapi import Depends, Query
from pydantic import Field

from fleet.core import limits
from fleet.core.attributes import attribute_filters
from fleet.core.errors import Invalid
from fleet.core.filters.fields import Filter
from fleet.core.paging import PageRequest
from fleet.results import filters
from sandbox.sessions.parse import BadSession, parse_time

CommaList = Annotated[str, Query(description="Any of these, separated by commas.")]
Attributes = Annotated[
    list[str] | None,
    Query(description="Such as `release:1.4.0,user_id:u7`. A backslash escapes a comma."),
]
Moment = Annotated[str, Query(description="An ISO 8601 time; inclusive.")]
Cursor = Annotated[str, Query(description="The last page's `next_cursor`.")]
Limit = Annotated[int, Query(ge=1, description="More than the most is the most.")]
Warnings = Annotated[
    list[str],
    Field(
        description="Present if the answer may mislead, as when no session has an attribute.",
        exclude_if=lambda warnings: not warnings,
    ),
]


def moment(name: str, text: str) -> datetime | None:
    """Read the time in a query parameter, which may be empty."""
    try:
        # An unescaped `+` before the zone arrives as a space.
        with_zone = re.sub(r"(?<=:\d\d)((?:\.\d+)?) (?=\d\d:?\d\d$)", r"\1+", text)
        return datetime.fromisoformat(parse_time(with_zone, name)) if text else None
    except BadSession as error:
        raise Invalid("invalid_filter", str(error)) from None


@dataclass
class Paging:
    """Holds the query parameters that choose a page."""

    cursor: Cursor = ""
    limit: Limit = limits.DEFAULT_PAGE_SIZE

    def request(self, most: int = limits.PAGE_SIZE) -> PageRequest:
        """Return the request for this page, of at most so many items."""
        return PageRequest.of(self.limit, self.cursor, most)


async def _of_sessions(
    session_id: str = "",
    agent_id: str = "",
    environment: CommaList = "",
    status: Annotated[str, Query(description="done, error or timeout")] = "",
    ts_from: Moment = "",
    ts_to: Moment = "",
    score_filters: Annotated[str, Query(examples=["helpfulness:0.5..0.8,cost:..3"])] = "",
    failed: Annotated[
        str, Query(description="Evals, or *, of which one failed or timed out.")
    ] = "",
    not_passed: Annotated[str, Query(description="Evals, or *, of which one did not pass.")] = "",
    attributes: Attributes = None,
) -> Filter:
    return Filter(
        session_ids=[session_id] if session_id else [],
        agent_id=agent_id,
        environments=filters.listed(environment),
        status=status,
        since=moment("ts_from", ts_from),
        until=moment("ts_to", ts_to),
        score_filters=filters.score_filters(score_filters),
        failed=filters.listed(failed),
        not_passed=filters.listed(not_passed),
        attributes=attribute_filters(",".join(attributes or ())),
    )


WantedSessions = Annotated[Filter, Depends(_of_sessions)]


_Latest = Annotated[bool, Query(description="One row for each session, with its current scores.")]
_ByEnd = Annotated[
    bool, Query(description="Window and timeline go by the session's end, not by completion.")
]


async def _of_evaluations(
    wanted: WantedSessions, latest_per_session: _Latest = False, by_session_end: _ByEnd = False
) -> Filter:
    return replace(wanted, latest_per_session=latest_per_session, by_session_end=by_session_end)


async def _of_an_aggregate(
    wanted: WantedSessions, latest_per_session: _Latest = True, by_session_end: _ByEnd = False
) -> Filter:
    return replace(wanted, latest_per_session=latest_per_session, by_session_end=by_session_end)


Wanted = Annotated[Filter, Depends(_of_evaluations)]
WantedInAggregate = Annotated[Filter, Depends(_of_an_aggregate)]
Pages = Annotated[Paging, Depends()]
