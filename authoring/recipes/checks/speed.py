"""Recipes about time."""

from typing import Literal, Self

from pydantic import model_validator

from authoring.recipes.gaps import Skip, lacks, lacks_calls, not_recorded
from authoring.recipes.measures import Amount, Count, Measure
from authoring.recipes.offences import TOOL_NAME, Offence, each_call
from authoring.recipes.parameters import Text, number_source, parameter
from authoring.recipes.recipe import Bounded
from authoring.recipes.source import MILLISECONDS, MODEL_CALLS, summed_up, tool_calls

Unit = Literal["ms", "s", "min", "h"]
_NEEDS = ["tool_calls.duration_ms"]
_UNIT = "The unit of the result, and of its bounds."
_UNTIMED = "A call without a result has no time. Sessions with such a call are skipped."


def _in_unit(milliseconds: str, unit: str) -> str:
    return milliseconds if unit == "ms" else f"{milliseconds} / {MILLISECONDS[unit]}"


def _untimed(calls: str) -> Skip:
    return not_recorded("times", f"any(c.duration_ms is None for c in {calls})")


def _slow(calls: str, unit: str, name: str = TOOL_NAME) -> Offence:
    note = f'f"{{{_in_unit("c.duration_ms", unit)}:,.10g}} {unit}"'
    return each_call(calls, "was slow", note, name)


class SlowTools(Bounded):
    """Measures how long tool calls take, or counts the slow ones."""

    label = "speed"
    example = "No tool call takes longer than 5 seconds"
    example_values = {"limit": 5, "unit": "s"}

    tool: list[Text] = parameter("Only look at these tools.", [], suggest="tools")
    statistic: Literal["largest", "mean", "total"] = parameter(
        "The slowest call, the mean, or all calls together.", "largest"
    )
    unit: Unit = parameter(_UNIT, "ms")
    slower_than: float | None = parameter(
        "Count the calls that take longer than this instead.", None, ge=0
    )

    @model_validator(mode="after")
    def _one_measure(self) -> Self:
        if self.slower_than is not None and self.statistic != "largest":
            raise ValueError("`slower_than` counts calls, and so takes no `statistic`")
        return self

    def measure(self) -> Measure:
        how, subject = self.statistic, " or ".join(self.tool) or "tool"
        nouns = {
            "mean": "a mean {} call",
            "total": "all {} calls",
            "largest": "the slowest {} call",
        }
        time = _in_unit("c.duration_ms", self.unit)
        timed = tool_calls(self.tool, "c.duration_ms is not None")
        steps = [f"timed = {timed}", f"times = [{time} for c in timed]"]
        gaps = [*lacks_calls(by_name=bool(self.tool)), _untimed(tool_calls(self.tool))]
        if self.slower_than is not None:
            slow = number_source(self.slower_than)
            noun = f"{subject} calls over {slow} {self.unit}"
            return Count(
                "slow_calls",
                noun,
                "len(slow)",
                _NEEDS,
                "calls",
                steps=[steps[0], f"slow = [c for c in timed if {time} > {slow}]"],
                notes=[_UNTIMED],
                gaps=gaps,
                offences=[_slow(self.all_past("slow"), self.unit)],
            )
        # For a limit or a total, no call at all is an answer, and not a gap.
        if how != "total" and self.limit is None:
            gaps.append(Skip("not times", "no_timed_calls"))
        key = f"{how.replace('largest', 'slowest')}_{[*self.tool, 'tool'][0]}_time"
        noun = f"{self.unit} for {nouns[how].format(subject)}"
        measure = Amount(
            key,
            noun,
            summed_up(how, "times"),
            _NEEDS,
            self.unit,
            steps=steps,
            notes=[_UNTIMED],
            gaps=gaps,
            grows=how != "mean",
            subject=f"{how} {subject} time",
        )
        if how == "largest":
            measure.offences = [_slow(f"timed if {self.over(time)}", self.unit)]
        elif how == "total":
            self.blame_the_total(measure, "c in timed", time)
        return measure


class LatencyPercentile(Bounded):
    """Measures a percentile of the times that a session's tool calls or model calls took."""

    label = "speed"
    example = "The 95th percentile of tool latency is at most 2 seconds"
    example_values = {"limit": 2, "unit": "s"}

    percentile: int = parameter("From 1 to 100.", 95, ge=1, le=100)
    of: Literal["tool_calls", "model_calls"] = parameter("Which calls to time.", "tool_calls")
    tool: list[Text] = parameter("Only look at these tools.", [], suggest="tools")
    unit: Unit = parameter(_UNIT, "ms")

    @model_validator(mode="after")
    def _tools_have_tool_calls(self) -> Self:
        if self.tool and self.of != "tool_calls":
            raise ValueError("`tool` goes only with `of=tool_calls`")
        return self

    def measure(self) -> Measure:
        if self.of == "tool_calls":
            subjects, calls = self.tool or ["tool"], tool_calls(self.tool)
            whole, note = lacks_calls(by_name=bool(self.tool)), _UNTIMED
        else:
            subjects, calls = ["model"], MODEL_CALLS
            whole = [lacks("model_calls")]
            note = "Sessions that did not time every model call are skipped."
        name = TOOL_NAME if self.of == "tool_calls" else "c.model or 'unnamed model'"
        is_slow = self.over(_in_unit("c.duration_ms", self.unit))
        return Amount(
            f"p{self.percentile}_{subjects[0]}_time",
            f"{self.unit} for the p{self.percentile} of {' or '.join(subjects)} calls",
            _in_unit("times[rank - 1]", self.unit),
            [f"{self.of}.duration_ms"],
            self.unit,
            steps=[
                f"times = sorted(c.duration_ms for c in {calls})",
                f"rank = math.ceil(len(times) * {self.percentile} / 100)",
            ],
            skips=[*whole, _untimed(calls), Skip(f"not {calls}", "no_timed_calls")],
            notes=[
                "It is the nearest rank within one session, so always a real call's time.",
                note,
            ],
            imports=["import math"],
            offences=[_slow(f"{calls} if {is_slow}", self.unit, name)],
            subject=f"p{self.percentile} time",
        )


class Duration(Bounded):
    """Measures the time that the agent was at work, without the waits for a person."""

    label = "speed"
    example = "The session finishes within 2 minutes"
    example_values = {"limit": 2, "unit": "min"}

    unit: Unit = parameter(_UNIT, "s")
    include_waits: bool = parameter(
        "Measure from start to end, with the waits between turns.", False
    )

    def measure(self) -> Measure:
        time = "session.duration_ms" if self.include_waits else "session.active_ms"
        measure = Amount(
            "duration",
            f"{self.unit} from start to end",
            _in_unit(time, self.unit),
            ["duration_ms"],
            self.unit,
            skips=[not_recorded("times", "session.duration_ms is None")],
        )
        if not self.include_waits:
            measure.noun = f"{self.unit} for the agent's turns"
            measure.skips.append(not_recorded("turns", f"{time} is None"))
            measure.notes.append("The waits for a person between turns do not count.")
        return measure
