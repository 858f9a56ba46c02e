"""Reads the query parameters that several routes share."""

from dataclasses import dataclass, replace
from inspect import Parameter, Signature
from typing import Annotated, Any

from fastapi import Depends, Query
from pydantic import Field

from fleet.core import limits
from fleet.core.filters.fields import FIELDS, Filter
from fleet.core.filters.surfaces import help_for, name_on, read_filter
from fleet.core.paging import PageRequest

CommaList = Annotated[str, Query(description="Any of these, separated by commas.")]
Cursor = Annotated[str, Query(description="The last page's `next_cursor`.")]
Limit = Annotated[int, Query(ge=1, description="More than the most is the most.")]
Warnings = Annotated[
    list[str],
    Field(
        description="Present if the answer may mislead, as when no session has an attribute.",
        exclude_if=lambda warnings: not warnings,
    ),
]


@dataclass
class Paging:
    """Holds the query parameters that choose a page."""

    cursor: Cursor = ""
    limit: Limit = limits.DEFAULT_PAGE_SIZE

    def request(self, most: int = limits.PAGE_SIZE) -> PageRequest:
        """Return the request for this page, of at most so many items."""
        return PageRequest.of(self.limit, self.cursor, most)


async def _of_sessions(**given: list[str] | None) -> Filter:
    texts = {}
    for name, field in FIELDS.items():
        called = name_on("http", name)
        texts[called] = field.syntax.joined(filter(None, given[called] or ()))
    return read_filter("http", texts)


# FastAPI learns the query parameters from the signature. Each may be repeated.
_of_sessions.__signature__ = Signature(  # type: ignore[attr-defined]
    [
        Parameter(
            name_on("http", name),
            Parameter.KEYWORD_ONLY,
            default=Query(None, description=help_for(name)),
            annotation=list[str] | None,
        )
        for name in FIELDS
    ]
)
WantedSessions = Annotated[Filter, Depends(_of_sessions)]


_Latest = Annotated[bool, Query(description="One row for each session, with its current scores.")]
ByEnd = Annotated[
    bool, Query(description="Window and timeline go by the session's end, not by completion.")
]


def _of_evaluations(*, latest_by_default: bool) -> Any:
    async def read(
        wanted: WantedSessions,
        latest_per_session: _Latest = latest_by_default,
        by_session_end: ByEnd = False,
    ) -> Filter:
        return replace(wanted, latest_per_session=latest_per_session, by_session_end=by_session_end)

    return Depends(read)


Wanted = Annotated[Filter, _of_evaluations(latest_by_default=False)]
WantedInAggregate = Annotated[Filter, _of_evaluations(latest_by_default=True)]
Pages = Annotated[Paging, Depends()]
