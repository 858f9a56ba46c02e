"""Recipes about tool calls that failed, and other errors."""

from typing import Self

from pydantic import model_validator

from authoring.profiles.profile import literal
from authoring.recipes.gaps import (
    LACKS_ERROR_EVENTS,
    LACKS_THE_END,
    SEEN_TO_FAIL,
    Skip,
    lacks,
    lacks_calls,
    lacks_failures,
    lacks_of_a_call,
)
from authoring.recipes.measures import Amount, Count, Measure, Share
from authoring.recipes.offences import TOOL_NAME, Offence, each_call
from authoring.recipes.parameters import Text, parameter
from authoring.recipes.recipe import Bounded, Faults, Rate
from authoring.recipes.source import among, events, tool_calls, within

_NEEDS = ["tool_result", "tool_calls.failed"]
_TOOL = "Only look at these tools."


# A call that lacks `failed` may have had a result that is not shown.
_ANSWERED = '(c.answered or "failed" in c.unrecorded)'


def _failed(calls: str) -> Offence:
    """Return an offence for each of these failed calls. No other note quotes a session."""
    return each_call(calls, "failed", "c.error[:100]", TOOL_NAME)


def _raised(only: str = "") -> Offence:
    """Return an offence for each error event. An event is no step, so none is at one."""
    name = "str(e.payload.get('error_type') or 'an error')"
    return Offence("was raised", f"e in {events('error')}{only}", name=name)


def _rate(recipe: Rate, tools: list[str], *, of_errors: bool) -> Measure:
    failed = f"sum({SEEN_TO_FAIL} for c in calls)"
    measure = Share(
        f"{[*tools, 'tool'][0]}_{'error' if of_errors else 'success'}_rate",
        f"of {' or '.join(tools) or 'tool'} calls {'fail' if of_errors else 'succeed'}",
        f"{'failed' if of_errors else '(len(calls) - failed)'} / max(1, len(calls))",
        _NEEDS,
        steps=[f"calls = {tool_calls(tools, _ANSWERED)}", f"failed = {failed}"],
        notes=["Only calls with a result count, and sessions without one are skipped."],
        gaps=[lacks_of_a_call("failed", "calls"), Skip("not calls", "no_tool_calls")],
        faults=[_failed(f"calls if {SEEN_TO_FAIL}")],
        subject=f"{'error' if of_errors else 'success'} rate",
    )
    # The failed calls are all there is to say about too many failures.
    if of_errors:
        measure.offences = []
    else:
        measure.shortfalls = []
    # A call that is not shown could move the share either way, unless no failure at all may pass.
    if (recipe.limit == 0) if of_errors else (recipe.minimum == 1):
        measure.gaps[:0] = lacks_calls(by_name=bool(tools))
        measure.unsettled = "not failed"
        return measure
    measure.skips = lacks_calls(by_name=bool(tools))
    if of_errors and recipe.limit is not None:
        passes = within("share", None, recipe.limit, recipe.exclusive)
        measure.unsettled = f"(not calls or {passes})"
    elif not of_errors and recipe.minimum is not None:
        passes = within("share", recipe.minimum, None, recipe.exclusive)
        measure.unsettled = f"(not calls or {passes})"
    return measure


class ToolErrorRate(Rate):
    """Measures the share of tool calls that failed."""

    label = "tools"
    example = "Tool error rate"

    tool: list[Text] = parameter(_TOOL, [], suggest="tools")

    def measure(self) -> Measure:
        return _rate(self, self.tool, of_errors=True)


class ToolSuccessRate(Rate):
    """Measures the share of tool calls that succeeded."""

    label = "tools"
    example = "At least 90% of tool calls succeed"
    example_values = {"minimum": 0.9}

    tool: list[Text] = parameter(_TOOL, [], suggest="tools")

    def measure(self) -> Measure:
        return _rate(self, self.tool, of_errors=False)


class ToolErrors(Faults):
    """Counts the tool calls that failed."""

    label = "tools"
    example = "No tool call fails"

    tool: list[Text] = parameter(_TOOL, [], suggest="tools")

    def measure(self) -> Measure:
        steps, failed = self.bound_to("failed", tool_calls(self.tool, SEEN_TO_FAIL))
        return Count(
            f"{[*self.tool, 'tool'][0]}_errors",
            f"failed {' or '.join(self.tool) or 'tool'} calls",
            f"len({failed})",
            _NEEDS,
            "calls",
            steps=steps,
            gaps=lacks_failures(self.tool),
            faults=[_failed(failed)],
            offences=[],
            subject="failed calls",
        )


class FailuresInARow(Bounded):
    """Measures the longest streak of failed tool calls."""

    label = "tools"
    example = "Fail on 3 tool errors in a row"
    example_values = {"limit": 3, "exclusive": True}

    tool: list[Text] = parameter(_TOOL, [], suggest="tools")
    limit: float | None = parameter("The most that passes. `none` only measures.", 1, ge=0)

    def measure(self) -> Measure:
        # A call that is not shown could have broken a streak.
        whole = lacks_calls(by_name=bool(self.tool))
        return Amount(
            "failure_streak",
            "failed tool calls in a row",
            "max(map(len, streaks), default=0)",
            _NEEDS,
            "calls",
            steps=[
                f"calls = {tool_calls(self.tool, _ANSWERED)}",
                f"groups = groupby(calls, key=lambda c: {SEEN_TO_FAIL})",
                "streaks = [list(streak) for failed, streak in groups if failed]",
            ],
            skips=whole,
            imports=["from itertools import groupby"],
            gaps=[gap for gap in lacks_failures(self.tool) if gap not in whole],
            offences=[
                Offence(
                    "failed in a streak",
                    f"streak in streaks for c in {self.first_past('streak')}",
                    "c",
                    TOOL_NAME,
                    'f"failures in a row: {len(streak)}"',
                )
            ],
            grows=True,
        )


class UnansweredCalls(Faults):
    """Counts the tool calls that got no result."""

    label = "tools"
    example = "Every tool call gets a result"

    def measure(self) -> Measure:
        note = "A result answers a call with the same id or, where there is none, the same tool."
        is_unanswered = 'not c.answered and "output" not in c.unrecorded'
        steps, unanswered = self.bound_to("unanswered", tool_calls([], is_unanswered))
        return Count(
            "unanswered_calls",
            "tool calls without a result",
            f"len({unanswered})",
            ["tool_calls", "tool_result"],
            "calls",
            skips=[lacks("tool_calls")],
            steps=steps,
            notes=[note],
            faults=[each_call(unanswered, "got no result", name=TOOL_NAME)],
            offences=[],
            gaps=[lacks_of_a_call("output", tool_calls([], "not c.answered"))],
        )


class ErrorsOfAKind(Faults):
    """Counts the tool errors that mention some text, or the error events of some types."""

    label = "errors"
    example = 'No tool error mentions "timeout"'
    example_values = {"text": ["timeout"]}

    text: list[Text] = parameter("What a tool's error mentions, in any case.", [], prose=True)
    tool: list[Text] = parameter("With `text`, only look at these tools.", [], suggest="tools")
    error_type: list[Text] = parameter(
        "Instead of `text`, the `error_type` of error events.", [], suggest="error_types"
    )

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if bool(self.text) == bool(self.error_type) or (self.error_type and self.tool):
            raise ValueError("give either `text`, perhaps with `tool`, or `error_type`")
        return self

    def measure(self) -> Measure:
        if kinds := self.error_type:
            test = f'e.payload.get("error_type") {among(kinds)}'
            return Count(
                kinds[0],
                f"error events of type {' or '.join(kinds)}",
                f"sum({test} for e in {events('error')})",
                ["error.error_type"],
                "errors",
                gaps=LACKS_ERROR_EVENTS,
                faults=[_raised(f" if {test}")],
                offences=[],
                subject="errors",
            )
        test = " or ".join(
            f"{literal(text.casefold())} in c.error.casefold()" for text in self.text
        )
        # Without its output, a failed call may show no more than the type of its error.
        unread = lacks_of_a_call("output", tool_calls(self.tool, SEEN_TO_FAIL))
        return Count(
            f"{self.text[0]}_errors",
            f"{' or '.join(self.tool) or 'tool'} errors that mention {' or '.join(self.text)}",
            "len(failed)",
            _NEEDS,
            "errors",
            steps=[f"failed = {tool_calls(self.tool, f'{SEEN_TO_FAIL} and ({test})')}"],
            faults=[_failed("failed")],
            offences=[],
            subject="errors",
            gaps=[*lacks_failures(self.tool), unread],
        )


class Errors(Faults):
    """Counts error events and failed tool calls together."""

    label = "errors"
    example = "The session has no errors"

    events_only: bool = parameter("Leave failed tool calls out.", False)

    def measure(self) -> Measure:
        value = 'session.count("error")'
        if self.events_only:
            return Count(
                "error_events",
                "error events",
                value,
                ["error"],
                "errors",
                gaps=LACKS_ERROR_EVENTS,
                faults=[_raised()],
                offences=[],
            )
        steps, failed = self.bound_to("failed", tool_calls([], SEEN_TO_FAIL))
        return Count(
            "errors",
            "errors",
            f"{value} + len({failed})",
            unit="errors",
            steps=steps,
            faults=[_failed(failed), _raised()],
            offences=[],
            gaps=[*lacks_failures([]), lacks("model_calls"), LACKS_THE_END],
            notes=["Both `error` events and failed tool calls count."],
        )
