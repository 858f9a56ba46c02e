"""The part of a dashboard's form that sets thresholds, on the scale that each card uses."""

import math
from collections.abc import Mapping, Sequence

from nicegui import ui

from fleet.core.errors import Invalid
from fleet.core.forms import filled
from fleet.records.listings import Series
from fleet.results.thresholds import Threshold
from fleet.web.widgets import elements
from fleet.web.widgets.elements import box, field, text
from fleet.web.widgets.filter_picker import series_label
from fleet.web.widgets.keeper import Remembered
from sandbox.figures import settled
from sandbox.runs.result_kinds import KINDS

_DIRECTIONS = {"higher": "Higher is better", "lower": "Lower is better"}


class ThresholdForm:
    """Has a row for each key with thresholds, and offers to add one."""

    def __init__(self, known: Sequence[Series], saved: Mapping[str, Threshold]) -> None:
        self._known, self._rows = known, dict[str, _Row]()
        self._kept = Remembered("Thresholds", [])
        self._box = box("stack")
        for key, threshold in saved.items():
            stated = Series(key, threshold.kind or "", threshold.unit or "")
            guessed = next((each for each in known if each.key == key), stated)
            self._add(stated if threshold.kind else guessed, threshold)
        options = dict(enumerate(map(series_label, known)))
        self._another = field(ui.select(options, label="Set thresholds for", with_input=True), "")
        self._another.on_value_change(self._picked)
        self._kept.on_value_change(self._restore)

    def _scales(self) -> list[list[str]]:
        return [list(row.series) for row in self._rows.values()]

    def _restore(self) -> None:
        if (kept := self._kept.value) != self._scales():
            before, self._rows = self._rows, {}
            self._box.clear()
            for series in map(Series._make, kept):
                row = before.get(series.key)
                self._add(series, row.saved if row and row.series == series else None)

    def _picked(self) -> None:
        if (place := self._another.value) is not None:
            series, row = self._known[place], self._rows.get(self._known[place].key)
            if not row or row.series != series:
                self._remove(series.key)
                self._add(series, None)
            self._another.value = None

    def _add(self, series: Series, threshold: Threshold | None) -> None:
        with self._box:
            self._rows[series.key] = row = _Row(series, threshold)
        with row.line:
            remove = elements.icon_button("close", f"Remove the thresholds of {series.key}")
            remove.on_click(lambda: self._remove(series.key))
        self._kept.value = self._scales()

    def _remove(self, key: str) -> None:
        if row := self._rows.pop(key, None):
            row.line.delete()
            self._kept.value = self._scales()

    def read(self) -> dict[str, Threshold]:
        """Return the thresholds, or raise Invalid."""
        return {key: row.read() for key, row in self._rows.items()}


class _Row:
    def __init__(self, series: Series, saved: Threshold | None) -> None:
        self.series, self._kind = series, KINDS[series.kind]
        self._factor = 100 if self._kind.is_pass_or_fail else 1
        better = ("lower" if saved.lower_is_better else "higher") if saved else None
        if not saved and self._kind.is_bounded:
            better = "higher"
        with box("line threshold") as self.line:
            text(series.key, "mono wide prose")
            self._better = field(ui.select(_DIRECTIONS, label="Direction", value=better), "w-48")
            self._levels = [
                field(ui.number(value=self._on_the_card(level)), "w-28")
                for level in (saved.marks if saved else (None, None))
            ]
        for control in self._levels:
            control.props["suffix"] = "%" if self._kind.is_pass_or_fail else series.unit
        self.saved, self._at_first = saved, self._typed()
        self._label_levels()
        self._better.on_value_change(self._label_levels)

    def _on_the_card(self, level: float | None) -> float | None:
        return level if level is None or self._factor == 1 else settled(level * self._factor)

    def _label_levels(self) -> None:
        words = "up to" if self._better.value == "lower" else "from"
        for control, level in zip(self._levels, ("Good", "Fair"), strict=True):
            control.set_label(f"{level} {words}")

    def _typed(self) -> object:
        return self._better.value, [control.value for control in self._levels]

    def read(self) -> Threshold:
        """Return its threshold, or raise Invalid. Without a fair level, all past good is poor."""
        if self.saved and self._typed() == self._at_first:
            return self.saved  # As it was written, so that a merge sees that it is unchanged.
        (key, kind, unit), better = self.series, self._better.value
        green, amber = (control.value for control in self._levels)
        amber = green if amber is None else amber
        if not better:
            raise _fault(f"say whether higher or lower is better for `{key}`")
        if green is None or not (math.isfinite(green) and math.isfinite(amber)):
            raise _fault(f"say which values of `{key}` are good")
        if not self._kind.allows(green / self._factor, amber / self._factor):
            top = self._kind.write_mean(1, "")
            raise _fault(f"the thresholds of `{key}` must lie between 0 and {top}")
        if green != amber and (better == "lower") != (green < amber):
            side = "above" if better == "lower" else "below"
            raise _fault(f"{better} is better for `{key}`, so good cannot be {side} fair")
        if self._factor != 1:
            green, amber = settled(green / self._factor), settled(amber / self._factor)
        scale = {"kind": kind, "unit": unit or None} if kind else {}
        return filled(Threshold, {"green": green, "amber": amber, "better": better} | scale)


def _fault(message: str) -> Invalid:
    return Invalid("invalid_request", message)
