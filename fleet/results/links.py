"""Addresses of the pages that show sessions, so that a figure can lead to what is behind it."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from difflib import get_close_matches
from urllib.parse import quote, urlencode

from fleet.core import limits
from fleet.core.attributes import attribute_filters, filter_text
from fleet.core.clock import now
from fleet.core.errors import Invalid, quoted
from fleet.core.filters.fields import STATUSES, Filter
from fleet.records.listings import PagePosition
from fleet.results.filters import escaped_list, list_text, score_filters, score_filters_text
from sandbox.sessions.model import time_text
from sandbox.sessions.parse import BadSession, parse_time


@dataclass
class Site:
    """Where people reach the pages. `url` is empty until a server knows its own address."""

    url: str = ""

    def sessions(self, wanted: Filter) -> str:
        """Return the whole address of the sessions that a filter matches."""
        return self.url + sessions_path(wanted)

    def session(self, session_id: str) -> str:
        """Return the whole address of one session."""
        return self.url + session_path(session_id)


def session_path(session_id: str) -> str:
    """Return the path of one session's page.

    Browsers resolve `..` in a path, and the API has paths that end in `/export`. So any id that is
    more than a plain word goes into the query, which nothing interprets.
    """
    if re.fullmatch(r"\w[\w.-]*", session_id, re.ASCII):
        return f"/sessions/{session_id}"
    return f"/session?id={quote(session_id, safe='')}"


@dataclass(frozen=True)
class Period:
    """A window of time as a page keeps it: the last so many hours, or fixed bounds, or neither."""

    hours: int = 0
    since: datetime | None = None
    until: datetime | None = None

    def bounds(self) -> tuple[datetime | None, datetime | None]:
        """Return its first and last moment, as of now."""
        return now() - timedelta(hours=self.hours) if self.hours else self.since, self.until

    def query(self) -> dict[str, str]:
        """Return the part of a query that `period_in` reads."""
        return {
            "hours": str(self.hours or ""),
            "from": time_text(self.since) if self.since else "",
            "to": time_text(self.until) if self.until else "",
        }


def period_in(query: Mapping[str, str]) -> Period:
    """Return the window that a query names, or raise Invalid."""
    hours = _whole_number(query, "hours", 5) or 0
    period = Period(hours, None if hours else _moment(query, "from"), _moment(query, "to"))
    if period.since and period.until and period.since > period.until:
        raise Invalid("invalid_filter", "the range ends before it begins")
    return period


def sessions_path(wanted: Filter) -> str:
    """Return the path of the page that lists what a filter matches. `filter_in` reads it back."""
    return _path(_query(wanted))


def grid_path(wanted: Filter, period: Period, place: PagePosition) -> str:
    """Return the same with a window that may move with the clock, and a place in the list."""
    order = {
        "sort": place.score,
        "order": "rising" if place.rising else "",
        "page": str(place.page) if place.page > 1 else "",
        "newest": str(place.newest or ""),
    }
    return _path(_query(wanted) | period.query() | order)


def _path(query: Mapping[str, str]) -> str:
    given = urlencode({name: value for name, value in query.items() if value})
    return f"/sessions?{given}".removesuffix("?")


def _query(wanted: Filter) -> dict[str, str]:
    counted = "completed" if wanted.only_completed else ""
    return {
        "session": wanted.session_ids[0] if wanted.session_ids else "",
        "search": wanted.id_part,
        "agent": wanted.agent_id,
        "environment": list_text(wanted.environments),
        "status": wanted.status,
        "attributes": filter_text(wanted.attributes),
        "lacks": list_text(wanted.lacks),
        "scores": score_filters_text(wanted.score_filters),
        "failed": list_text(wanted.failed),
        "not_passed": list_text(wanted.not_passed),
        "skipped": list_text(wanted.skipped),
        "unseen": list_text(wanted.unseen),
        "versions": list_text(f"{key}@{version}" for key, version in wanted.versions),
        "among": "evaluations" if wanted.any_evaluation else counted,
    } | Period(0, wanted.since, wanted.until).query()


def filter_in(query: Mapping[str, str]) -> Filter:
    """Return the filter that the query of the sessions' page stands for, or raise Invalid."""
    _check_names(query)
    since, until = period_in(query).bounds()
    among = _one_of(query, "among", "completed", "evaluations")
    versions = (entry.partition("@") for entry in escaped_list(query.get("versions", "")))
    return Filter(
        session_ids=[query["session"]] if query.get("session") else [],
        id_part=query.get("search", ""),
        agent_id=query.get("agent", ""),
        environments=escaped_list(query.get("environment", "")),
        status=_one_of(query, "status", *STATUSES),
        since=since,
        until=until,
        # A figure's link adds one range to those of its dashboard or alert.
        score_filters=score_filters(query.get("scores", ""), limits.SCORE_FILTERS + 1),
        failed=escaped_list(query.get("failed", "")),
        not_passed=escaped_list(query.get("not_passed", "")),
        skipped=escaped_list(query.get("skipped", "")),
        unseen=escaped_list(query.get("unseen", "")),
        versions=[(key, version) for key, _, version in versions],
        attributes=attribute_filters(query.get("attributes", "")),
        lacks=escaped_list(query.get("lacks", "")),
        only_completed=among == "completed",
        any_evaluation=among == "evaluations",
    )


def place_in(query: Mapping[str, str]) -> PagePosition:
    """Return the order and the page that the same query asks for, or raise Invalid."""
    rising = _one_of(query, "order", "rising", "falling") == "rising"
    page, newest = _whole_number(query, "page", 9), _whole_number(query, "newest", 18)
    return PagePosition(query.get("sort", ""), rising, page or 1, newest)


def _check_names(query: Mapping[str, str]) -> None:
    """Refuse a misspelt parameter. Others pass, since mail programs add their own to a link."""
    known = [*_query(Filter()), "sort", "order", "page", "newest"]
    for name in query:
        if name not in known and (close := get_close_matches(name.lower()[:40], known, 1, 0.75)):
            message = f"there is no filter {quoted(name)}; did you mean {quoted(close[0])}?"
            raise Invalid("invalid_filter", message)


def _one_of(query: Mapping[str, str], name: str, *allowed: str) -> str:
    if (value := query.get(name, "")) not in ("", *allowed):
        raise Invalid("invalid_filter", f"{name} must be one of {', '.join(allowed)}")
    return value


def _whole_number(query: Mapping[str, str], name: str, digits: int) -> int | None:
    if not (value := query.get(name, "")):
        return None
    if not (value.isascii() and value.isdigit() and len(value) <= digits):
        raise Invalid("invalid_filter", f"{name} must be a whole number of up to {digits} digits")
    return int(value)


def _moment(query: Mapping[str, str], name: str) -> datetime | None:
    try:
        return datetime.fromisoformat(parse_time(query[name], name)) if query.get(name) else None
    except BadSession as error:
        raise Invalid("invalid_filter", str(error)) from None
