"""Addresses of the pages that show sessions, so that a figure can lead to what is behind it."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from difflib import get_close_matches
from urllib.parse import quote, urlencode

from fleet.core.clock import now
from fleet.core.errors import Invalid, quoted
from fleet.core.filters.fields import FIELDS, Filter
from fleet.core.filters.surfaces import name_on, read_filter, written
from fleet.records.listings import PagePosition
from sandbox.sessions.model import time_text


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


def session_path(session_id: str, **place: object) -> str:
    """Return the path of one session's page, with the parts of `place` that are not empty.

    Browsers resolve `..` in a path, and the API has paths that end in `/export`. So any id that is
    more than a plain word goes into the query, which nothing interprets.
    """
    given = {name: value for name, value in place.items() if value}
    if re.fullmatch(r"\w[\w.-]*", session_id, re.ASCII):
        return f"/sessions/{session_id}?{urlencode(given)}".removesuffix("?")
    return f"/session?{urlencode({'id': session_id} | given, quote_via=quote)}"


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
    window = read_filter("link", {name: query.get(name) for name in ("from", "to")})
    period = Period(hours, None if hours else window.since, window.until)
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
    also = written("link", wanted.also or Filter())
    return (
        written("link", wanted)
        | {f"and_{name}": text for name, text in also.items()}
        | {"among": "evaluations" if wanted.any_evaluation else counted}
    )


def filter_in(query: Mapping[str, str]) -> Filter:
    """Return the filter that the query of the sessions' page stands for, or raise Invalid."""
    _check_names(query)
    since, until = period_in(query).bounds()
    among = _one_of(query, "among", "completed", "evaluations")
    also = {name.removeprefix("and_"): query[name] for name in query if name.startswith("and_")}
    return replace(
        # A figure's link adds one value to those of its dashboard or alert.
        read_filter("link", query, spare=1),
        since=since,
        until=until,
        also=read_filter("link", also) if also else None,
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
    fields = [name_on("link", name) for name in FIELDS]
    known = [*fields, "among", "hours", "sort", "order", "page", "newest"]
    for name in (each.removeprefix("and_") for each in query):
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
