"""Reading and checking the filters that callers write."""

import math
import re
from collections.abc import Iterable
from datetime import datetime
from typing import Annotated, Literal
from urllib.parse import quote, unquote

from pydantic import BaseModel, ConfigDict, Field

from fleet.core import limits
from fleet.core.attributes import attribute_filters
from fleet.core.errors import Invalid, quoted
from fleet.core.filters.fields import GROUP_COLUMNS, STATUSES, Filter, ScoreFilter
from fleet.core.limits import check_filter_size

_ENTRY = re.compile(r"(?:\\[\\, ]|[^, ]| ++(?=[^,]))++")
_SERIES = re.compile(r"(.*:[^:@]*)@(score|metric|assertion)(?:/([^:@]*))?", re.DOTALL)

LINE_CHARACTERS = 512
Line = Annotated[str, Field(max_length=LINE_CHARACTERS, pattern=r"^[^\x00-\x1f\x7f]*$")]
Lines = Annotated[list[Line], Field(max_length=20)]


class SavedFilter(BaseModel):
    """The filters that a dashboard or an alert keeps, as they were written."""

    model_config = ConfigDict(extra="forbid")

    agent_id: Line = ""
    environments: Lines = []
    status: Literal["", "done", "error", "timeout"] = ""
    score_filters: Line = ""
    attributes: Line = ""

    def ended(self, since: datetime | None, until: datetime | None = None) -> Filter:
        """Match the sessions that pass these filters and ended then, by their current scores."""
        return Filter(
            agent_id=self.agent_id,
            environments=self.environments,
            status=self.status,
            since=since,
            until=until,
            score_filters=score_filters(self.score_filters),
            attributes=attribute_filters(self.attributes),
            latest_per_session=True,
            by_session_end=True,
        )


def listed(text: str) -> list[str]:
    """Return the names in a list that is separated by commas."""
    return [each.strip() for each in text.split(",") if each.strip()]


def one_or_listed(text: str) -> list[str]:
    """Return the same, after the whole text, which may be one name that has a comma."""
    return list(dict.fromkeys([text, *listed(text)])) if text else []


def escaped_list(text: str) -> list[str]:
    """Read a list in which a backslash escapes a comma, a space or another backslash."""
    entries = (entry.lstrip(" ") for entry in _ENTRY.findall(text))
    return [re.sub(r"\\([\\, ])", r"\1", entry) for entry in entries if entry]


def list_text(names: Iterable[str]) -> str:
    """Write what `escaped_list` reads."""
    return ",".join(re.sub(r"^ |[\\,]| $", r"\\\g<0>", name) for name in names)


def check_filter(wanted: Filter) -> None:
    """Refuse a filter that is too long, or that names a status which does not exist."""
    check_filter_size(wanted.environments, *wanted.evals_by_standing)
    check_filter_size(wanted.lacks, [name for name, _ in wanted.versions])
    if wanted.status not in ("", *STATUSES):
        raise Invalid("invalid_filter", f"status must be one of {', '.join(STATUSES)}")


def check_pairing(wanted: Filter, group_by: str, pair_by: str) -> None:
    """Refuse a pairing by tasks that could not be read rightly."""
    if not pair_by:
        return
    if not group_by:
        fault = "compares groups, so it needs something to group by, such as release"
    elif pair_by == group_by or pair_by in GROUP_COLUMNS:
        fault = "needs an attribute that names the task, other than the one to group by"
    elif not wanted.latest_per_session:
        fault = "takes each session as one trial, so it cannot count every evaluation"
    else:
        return
    raise Invalid("invalid_filter", f"pairing {fault}")


def score_filters(text: str, most: int = limits.SCORE_FILTERS) -> list[ScoreFilter]:
    """Read ranges such as `helpfulness:0.5..0.8,cost:..3`, or `wait:..3@metric/s` for one unit."""
    entries = escaped_list(text.strip())
    if len(entries) > most:
        raise Invalid("invalid_filter", f"score_filters may have {most} entries")
    if text.strip() and not entries:
        entries = [text]  # Commas alone are refused, and do not stand for no filter.
    return list(map(_score_filter, entries))


def score_filters_text(ranges: Iterable[ScoreFilter]) -> str:
    """Write what `score_filters` reads."""
    entries = []
    for each in ranges:
        low, high = ("" if bound is None else repr(bound) for bound in (each.low, each.high))
        series = f"@{each.kind}/{quote(each.unit, safe='')}".removesuffix("/") if each.kind else ""
        entries.append(f"{each.name}:{low}..{high}{series}")
    return list_text(entries)


def _score_filter(entry: str) -> ScoreFilter:
    series = _SERIES.fullmatch(entry)
    named_range, kind, unit = series.groups("") if series else (entry, "", "")
    name, _, bounds = named_range.rpartition(":")
    try:
        low, high = (float(bound) if bound.strip() else None for bound in bounds.split(".."))
        given = [bound for bound in (low, high) if bound is not None]
        if (
            name
            and "..." not in bounds
            and all(map(math.isfinite, given))
            and given == sorted(given)
        ):
            return ScoreFilter(name, low, high, kind, unquote(unit))
    except ValueError:
        pass
    message = f"score_filters: {quoted(entry)} is not KEY:LOW..HIGH, such as helpfulness:0.5..0.8"
    raise Invalid("invalid_filter", message)
