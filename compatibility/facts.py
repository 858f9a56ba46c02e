"""The facts that are asked of each session, and how an eval's answer is held to the ledger."""

import ast
import operator
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

type Verdict = Literal["right", "unknown", "wrong"]


@dataclass(frozen=True)
class Outcome:
    """What one run of an eval gave: a value as text, or why it gave none."""

    value: str | None
    reason: str = ""


def _exactly(got: Any, true: Any) -> Verdict:
    return "right" if got == true else "wrong"


def _each(agree: Callable[[Any, Any], bool]) -> Callable[[Any, Any], Verdict]:
    """Compare lists in which None stands for an unknown item. One wrong item makes all wrong."""

    def judge(got: list[Any], true: list[Any]) -> Verdict:
        if len(got) != len(true):
            return "wrong"
        if not all(one is None or agree(one, other) for one, other in zip(got, true, strict=True)):
            return "wrong"
        return "unknown" if None in got else "right"

    return judge


def _cache_counts(got: list[list[int | None]], true: list[list[int]]) -> Verdict:
    """A provider that has no cache writes need not say that there were none."""
    if len(got) != len(true):
        return "wrong"
    if all(reads is not None for reads, _ in got):  # Calls that overlap have no one order.
        got = sorted(got, key=lambda counts: counts[0] or 0)
    found: list[int | None] = []
    for (reads, writes), (_, true_writes) in zip(got, true, strict=True):
        found += [reads, writes if true_writes else writes or 0]
    return _each(operator.eq)(found, [count for pair in true for count in pair])


def _of_calls(field: str, value: str) -> str:
    return f'[None if "{field}" in c.unrecorded else {value} for c in session.tool_calls]'


@dataclass(frozen=True)
class Fact:
    """`key` names both its eval and its entry in the ledger."""

    key: str
    expression: str
    judge: Callable[[Any, Any], Verdict] = _exactly

    @property
    def code(self) -> str:
        return f"EvalResult(score=Score(1), reasoning=str([{self.expression}]))"

    def verdict(self, outcomes: list[Outcome], true: Any) -> Verdict:
        """Judge the runs of its eval. There must be one, as there was one conversation."""
        if len(outcomes) != 1:
            return "wrong"
        [outcome] = outcomes
        if outcome.value is None:
            return "unknown" if outcome.reason == "not_recorded" else "wrong"
        return self.judge(ast.literal_eval(outcome.value)[0], true)


_OUTPUT_OR_ERROR = 'str([c.output, None if "failed" in c.unrecorded else c.error])[:1500]'

FACTS = [
    Fact("session", "session.session_id"),
    Fact("tool_calls", "[c.name for c in session.tool_calls]"),
    # A value is put in a list where None would otherwise pass for "not recorded".
    Fact(
        "arguments", _of_calls("arguments", "[c.arguments]"), _each(lambda got, true: got == [true])
    ),
    Fact("outputs", _of_calls("output", _OUTPUT_OR_ERROR), _each(operator.contains)),
    Fact("failures", _of_calls("failed", "c.failed"), _each(operator.eq)),
    Fact("model_calls", "len(session.model_calls)"),
    Fact("tokens", "[session.input_tokens, session.output_tokens]", _each(operator.eq)),
    Fact(
        "cached_tokens",
        "[[c.cached_tokens, c.cache_write_tokens] for c in session.model_calls]",
        _cache_counts,
    ),
    Fact("user_messages", '[m.text for m in session.messages if m.role == "user"]'),
    Fact("final_reply", "session.final_reply"),
]
