"""Charts over time, whose points lead to their sessions.

They are drawn as SVG in the page's own CSS colours, so they follow its theme by themselves. Users'
text goes only into data and names, and is shown as text.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import groupby, zip_longest
from typing import Any

from nicegui import ui

from fleet.records.aggregates import VersionChange
from fleet.records.listings import Series
from fleet.results.links import sessions_path
from fleet.results.thresholds import Threshold
from fleet.results.timelines import Dot
from fleet.web.widgets import periods
from sandbox.figures import counted
from sandbox.runs.result_kinds import KINDS

_PALETTE = [f"var(--series-{number})" for number in range(1, 7)]
_MUTED, _LINE = "var(--muted)", "var(--line)"
_TIMES = {"year": "{yyyy}", "month": "{MMM} {d}", "day": "{MMM} {d}"}
_MARKS = 12
_TOOLTIP = """points => {
    const shown = points.filter(point => point.data.said), tip = document.createElement("div");
    for (const line of shown.flatMap(point => point.data.said))
        tip.appendChild(document.createElement("div")).textContent = line;
    return shown.length ? tip : "";
}"""
# A click anywhere in the plot opens the nearest point, which is the one that the tooltip shows.
_OPEN = """event => {
    const {chart, $el, options} = getElement(%d), frame = $el.getBoundingClientRect();
    const x = event.clientX - frame.left, y = event.clientY - frame.top;
    const near = [-8, 8].flatMap(right => [-8, 8].map(down => [x + right, y + down]));
    if (!near.some(pixel => chart?.containPixel("grid", pixel))) return;
    const hidden = chart.getOption().legend?.[0]?.selected ?? {};
    const distance = ({value}) => {
        const [left, top] = chart.convertToPixel("grid", [value[0], value[1] ?? 0]);
        return 1e6 * Math.abs(left - x) + (value[1] === null ? 1e4 : Math.abs(top - y));
    };
    const points = options.series.filter(s => hidden[s.name] !== false).flatMap(s => s.data);
    const link = points.sort((a, b) => distance(a) - distance(b))[0]?.link;
    if (link && (event.ctrlKey || event.metaKey)) open(link);
    else if (link) location.href = link;
}"""


@dataclass(frozen=True)
class Frame:
    """What a page's charts share: the window that they span, and whether their points are links."""

    window: tuple[datetime, datetime]
    linked: bool
    noun: str = "session"


def over_time(
    frame: Frame,
    scale: Series,
    lines: Mapping[str, Sequence[Dot]],
    changes: Sequence[VersionChange] = (),
    threshold: Threshold | None = None,
) -> None:
    """Draw one or more lines of means on one scale, with thresholds and changes of version."""
    marks = threshold.marks if threshold else ()
    series = [
        _line(name, _data(frame, dots, _mean_in_words(frame, name, scale, marks)), colour)
        for (name, dots), colour in zip(lines.items(), _PALETTE * len(lines), strict=False)
    ]
    guides = _version_marks(frame, changes) + [
        {"name": "", "yAxis": level, "lineStyle": {"color": f"var(--{colour})", "opacity": 0.6}}
        for colour, level in zip(("green", "amber"), marks, strict=False)
    ]
    series[0]["markLine"] = {
        "data": guides,
        "precision": -1,
        "symbol": "none",
        "silent": True,
        "lineStyle": {"color": _MUTED},
        "label": {"formatter": "{b}", "color": _MUTED, "width": 120, "overflow": "truncate"},
    }
    options = _options(frame, series)
    kind = KINDS[scale.kind]
    options["yAxis"] |= {"min": 0, "max": 1} if kind.is_bounded else _reaching(lines, marks)
    if kind.is_pass_or_fail:
        options["yAxis"]["axisLabel"] |= {":formatter": "share => Math.round(share * 100) + '%'"}
    _show(frame, options, f"{scale.key} over time").classes("chart")


def volume(frame: Frame, dots: Sequence[Dot]) -> None:
    """Draw how many there were over time, as bars."""
    bars = {
        "type": "bar",
        "data": _data(frame, dots, lambda dot: counted(dot.count, frame.noun)),
        "barMaxWidth": 24,
        "barMinHeight": 2,
        "emphasis": {"disabled": True},
        "itemStyle": {"color": _PALETTE[0]},
    }
    options = _options(frame, [bars])
    options["yAxis"]["minInterval"] = 1
    options["xAxis"]["containShape"] = False
    _show(frame, options, f"{frame.noun}s over time").classes("chart")


def sparkline(
    frame: Frame, scale: Series, dots: Sequence[Dot], threshold: Threshold | None, colour: str
) -> None:
    """Draw a card's small line, without axes."""
    data = _data(
        frame, dots, _mean_in_words(frame, "", scale, threshold.marks if threshold else ())
    )
    line = _line(scale.key, data, f"var(--{colour})" if colour else _PALETTE[0])
    line |= {"symbolSize": 3, "areaStyle": {"opacity": 0.08}}
    options = _options(frame, [line])
    options["grid"] = {"left": 3, "right": 3, "top": 4, "bottom": 4}
    options["tooltip"]["confine"] = False
    options["xAxis"]["show"] = options["yAxis"]["show"] = False
    options["yAxis"] |= {"min": 0, "max": 1} if KINDS[scale.kind].is_bounded else {}
    _show(frame, options, f"{scale.key} in brief").classes("sparkline")


def _mean_in_words(
    frame: Frame, name: str, scale: Series, marks: Sequence[float]
) -> Callable[[Dot], str]:
    def words(dot: Dot) -> str:
        mean = KINDS[scale.kind].write_mean(dot.value, scale.unit, marks)
        figure = f"{mean} over {counted(dot.count, frame.noun)}"
        if dot.left_out:
            figure += f" ({dot.left_out})"
        return f"{name}: {figure}" if name else figure

    return words


def _data(frame: Frame, dots: Sequence[Dot], words: Callable[[Dot], str]) -> list[dict[str, Any]]:
    """Place each dot in the middle of its time, and break the line where a bucket is empty."""
    data: list[dict[str, Any]] = []
    width = max((dot.end - dot.start for dot in dots), default=None)
    for dot, following in zip_longest(dots, dots[1:]):
        middle = min(dot.start + (dot.end - dot.start) / 2, max(dot.start, frame.window[1]))
        said = [words(dot), periods.span(dot.start, dot.end)]
        link = sessions_path(dot.behind) if frame.linked else ""
        data.append({"value": [_milliseconds(middle), dot.value], "said": said, "link": link})
        if width and dot.end < (following.start if following else frame.window[1]):
            data.append({"value": [_milliseconds(dot.end + width / 2), None]})
    return data


def _line(name: str, data: list[dict[str, Any]], colour: str) -> dict[str, Any]:
    return {
        "name": name,
        "type": "line",
        "data": data,
        "color": colour,
        "symbol": "circle",
        "symbolSize": 5,
        "lineStyle": {"width": 1.5},
        "emphasis": {"disabled": True},
    }


def _version_marks(frame: Frame, changes: Sequence[VersionChange]) -> list[dict[str, Any]]:
    """Mark the latest changes. Those too close to tell apart share a mark."""
    since, until = frame.window
    step = max((until - since).total_seconds() / _MARKS, 1)
    marks = []
    for _, members in groupby(changes, lambda each: (each.at - since).total_seconds() // step):
        own = list(members)
        names = "version " + ", ".join(dict.fromkeys(each.version for each in own))
        for each in own[:_MARKS]:
            marks.append({"name": names if each is own[0] else "", "xAxis": _milliseconds(each.at)})
    return marks


def _reaching(lines: Mapping[str, Sequence[Dot]], marks: Sequence[float]) -> dict[str, float]:
    """Stretch a metric's axis to the thresholds that lie beyond its values."""
    values = [0, *(dot.value for dots in lines.values() for dot in dots)]
    low, high = min(marks, default=0), max(marks, default=0)
    return ({"min": low} if low < min(values) else {}) | (
        {"max": high} if high > max(values) else {}
    )


def _options(frame: Frame, series: list[dict[str, Any]]) -> dict[str, Any]:
    since, until = map(_milliseconds, frame.window)
    last = max((p["value"][0] for s in series for p in s["data"] if "said" in p), default=until)
    labels = {"color": _MUTED, "hideOverlap": True}
    return {
        "animation": False,
        "useUTC": True,
        "textStyle": {"fontFamily": "system-ui, sans-serif"},
        "grid": {"left": 4, "right": 16, "top": 24, "bottom": 52 if len(series) > 1 else 24},
        "legend": {
            "show": len(series) > 1,
            "type": "scroll",
            "bottom": 0,
            "textStyle": {"color": _MUTED},
        },
        "tooltip": {
            "trigger": "axis",
            "confine": True,
            "className": "chart-tip",
            "axisPointer": {"lineStyle": {"color": _MUTED, "type": "solid", "opacity": 0.4}},
            ":formatter": _TOOLTIP,
        },
        "xAxis": {
            "type": "time",
            "min": since,
            "max": max(until, last),
            "axisLabel": labels | {"formatter": _TIMES},
            "axisLine": {"lineStyle": {"color": _LINE}},
        },
        "yAxis": {
            "type": "value",
            "axisLabel": labels,
            "splitLine": {"lineStyle": {"color": _LINE}},
        },
        "series": series,
    }


def _show(frame: Frame, options: dict[str, Any], label: str) -> ui.echart:
    chart = ui.echart(options, renderer="svg").props("role=img tabindex=0")
    keys = "The left and right arrow keys move through the points."
    chart.props["aria-description"] = keys + (" Enter opens one." if frame.linked else "")
    chart.props["aria-label"] = label
    if frame.linked:
        chart.classes("linked").on("click", js_handler=_OPEN % chart.id)
    return chart


def _milliseconds(moment: datetime) -> float:
    return moment.timestamp() * 1000
