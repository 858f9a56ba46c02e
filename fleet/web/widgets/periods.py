"""Choosing a window of time, and putting one into words. Every time on the pages is in UTC."""

from dataclasses import replace
from datetime import UTC, datetime, time, timedelta

from nicegui import ui

from fleet.core.clock import now
from fleet.results.links import Period
from fleet.web.tab import Tab, Work
from fleet.web.widgets.elements import field

WINDOWS = {
    1: "Last hour",
    24: "Last day",
    168: "Last 7 days",
    720: "Last 30 days",
    2160: "Last 90 days",
}
_CUSTOM = -1
_TO_THE_MINUTES_END = timedelta(minutes=1, microseconds=-1)


def last_hours(hours: int) -> str:
    """Name a window that ends now."""
    return WINDOWS.get(hours, f"Last {hours:,} hours")


def span(since: datetime | None, until: datetime | None) -> str:
    """Put a window into words, to the minute."""
    first, last = (_minute(each).replace("T", " ") for each in (since, until))
    if first and last:
        return f"{first} to {last.removeprefix(first[:11])} UTC"
    return f"{first} UTC or later" if first else f"{last} UTC or earlier"


def _minute(moment: datetime | None) -> str:
    return moment.isoformat()[:16] if moment else ""


class PeriodPicker:
    """Shows and edits `period`: one of the usual windows, or any range of dates."""

    def __init__(self, tab: Tab, period: Period, changed: Work, *, any_time: bool) -> None:
        self._tab, self._changed, self._any_time = tab, changed, any_time
        self._choice = field(ui.select({}, label="Ended"), "choice")
        self._since, self._until = (
            field(ui.input(f"{label} (UTC)"), "moment").props("type=datetime-local debounce=400")
            for label in ("From", "To")
        )
        self._show(period)
        for control in self._choice, self._since, self._until:
            control.on_value_change(self._edited)

    def _show(self, period: Period) -> None:
        self.period, is_custom = period, bool(period.since or period.until)
        hours = sorted({*WINDOWS, period.hours} - {0})
        options = {0: "Any time"} if self._any_time else {}
        options |= {each: last_hours(each) for each in hours} | {_CUSTOM: "Range of dates"}
        self._choice.set_options(options, value=_CUSTOM if is_custom else period.hours)
        self._since.value, self._until.value = map(_minute, period.bounds())
        self._shown = self._since.value, self._until.value
        self._since.visible = self._until.visible = is_custom

    async def _edited(self) -> None:
        if (period := self._read()) != self.period:
            if self._choice.value == _CUSTOM and self._since.visible:
                self.period = period
            else:
                self._show(period)
            await self._tab.do(self._changed)

    def _read(self) -> Period:
        if self._choice.value != _CUSTOM:
            return Period(self._choice.value or 0)
        if not self._since.visible and self._shown == (self._since.value, self._until.value):
            # The range starts out as the whole days of the window that was shown.
            first = now() - timedelta(hours=self.period.hours or 24 * 30)
            return Period(
                0, datetime.combine(first, time.min, UTC), datetime.combine(now(), time.max, UTC)
            )
        # A link's bounds are finer than these fields, so one that was not edited stays as it is.
        period = self.period
        if (self._since.value or "") != _minute(period.bounds()[0]):
            period = replace(period, hours=0, since=_typed(self._since.value))
        if (self._until.value or "") != _minute(period.until):
            until = _typed(self._until.value)
            period = replace(period, until=until and until + _TO_THE_MINUTES_END)
        return period


def _typed(value: str | None) -> datetime | None:
    try:
        return datetime.fromisoformat((value or "")[:16]).replace(tzinfo=UTC)
    except ValueError:
        return None
