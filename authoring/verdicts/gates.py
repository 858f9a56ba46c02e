"""Holds results to a fixed bound. No gate passes on what it did not see."""

import math
import operator
import re
from collections.abc import Iterator
from dataclasses import dataclass

from authoring.verdicts.counts import mean_at_worst
from authoring.verdicts.tallies import Results, Tallies, key_of
from authoring.verdicts.verdict import (
    NO_WORST_METRIC,
    Allowances,
    Judgement,
    Verdict,
    mean_in_words,
    rounded_down,
    rounded_up,
    snapped,
)
from sandbox.figures import counted, exactly, number
from sandbox.guest.results import is_key
from sandbox.language.problems import did_you_mean
from sandbox.runs.result_kinds import KINDS

EVERY_RESULT = "--fail-on-not-passed"
COMPARISONS = {
    ">=": operator.ge,
    "<=": operator.le,
    "==": operator.eq,
    ">": operator.gt,
    "<": operator.lt,
}


@dataclass(frozen=True)
class Requirement:
    """Bounds the mean of the results that have one key."""

    key: str
    sign: str
    bound: float

    @classmethod
    def parse(cls, text: str) -> "Requirement":
        """Read text such as `tool_success>=0.9`, or raise ValueError."""
        parts = [part.strip() for part in re.split(f"({'|'.join(COMPARISONS)})", text)]
        if len(parts) != 3 or not is_key(parts[0]) or not math.isfinite(bound := float(parts[2])):
            raise ValueError(text)
        return cls(parts[0], parts[1], bound)

    def __str__(self) -> str:
        return f"{self.key}{self.sign}{exactly(self.bound).replace(',', '')}"

    def verdicts(
        self, tallies: Tallies, allowed: Allowances, baseline: Tallies | None = None
    ) -> Iterator[Verdict]:
        """Judge each version of the eval with this key, or else each eval with such a result.

        A baseline only tells what share of the sessions the key usually scores.
        """
        names, further_key = [name for name in tallies if key_of(name) == self.key], None
        if not names:
            names = [name for name, each in tallies.items() if self.key in each.others]
            further_key = self.key
        if not names:
            known = {key for name, each in tallies.items() for key in (key_of(name), *each.others)}
            advice = did_you_mean(self.key, known, "")
            reason = f"no result has this key, so it scored nothing; {advice}"
            yield Verdict("failed", str(self), reason.removesuffix("; "))
        for name in names:
            judgement, results = Judgement(str(self)), tallies[name].of(further_key)
            if judgement.has_mean(name, results):
                shown = mean_in_words(results, self.bound)
                judgement.facts.append(f"the mean from {name} is {shown}")
                self._check_mean(judgement, results)
                if not allowed.leave_out_unseen(results.counts):
                    self._check_unseen(judgement, results)
                old = baseline[name].of(further_key) if baseline else None
                judgement.check_share_scored(results, old, allowed.min_scored)
            yield judgement.verdict()

    def holds(self, value: float) -> bool:
        """Tell whether a value keeps to the bound."""
        return bool(COMPARISONS[self.sign](snapped(value, self.bound), self.bound))

    def check_value(self, judgement: Judgement, value: float) -> None:
        """Note a fault, with the bound that would accept it, unless the value holds."""
        if not self.holds(value):
            bound = f">={rounded_down(value)}" if self._is_low(value) else f"<={rounded_up(value)}"
            judgement.fault("", f"--require '{self.key}{bound}'")

    def _is_low(self, value: float) -> bool:
        return value < self.bound if self.sign == "==" else self.sign.startswith(">")

    def _check_mean(self, judgement: Judgement, results: Results) -> None:
        self.check_value(judgement, value := results.mean.value)
        if not self.holds(value):
            judgement.name_extremes(results, too_low=self._is_low(value))

    def _check_unseen(self, judgement: Judgement, results: Results) -> None:
        if not KINDS[results.mean.kind].is_bounded:
            judgement.unseen_fault(results, NO_WORST_METRIC)
            return
        mean, counts = results.mean.value, results.counts
        worsts = {">": [0.0], "<": [1.0], "=": [0.0, 1.0]}[self.sign[0]]
        values = [mean_at_worst(mean, counts.scored, counts.unseen, worst) for worst in worsts]
        value = next((each for each in values if not self.holds(each)), values[0])
        shown = number(snapped(value, self.bound), [self.bound])
        fact = f"with the unseen at their worst it is {shown}"
        if self.holds(value):
            judgement.facts.append(fact)
        else:
            judgement.unseen_fault(results, fact)


def not_passed_verdicts(tallies: Tallies, allowed: Allowances) -> list[Verdict]:
    """Fail each eval with a result that did not pass, or with a run that might have had one."""
    verdicts = []
    for name, tally in tallies.items():
        judgement, counts = Judgement(EVERY_RESULT), tally.counts
        if tally.not_passed:
            judgement.fault(f"{name} did not pass on {counted(tally.not_passed, 'session')}")
            judgement.name("not passed", tally.not_passed_examples, tally.not_passed)
        if counts.failed:
            judgement.fault(f"{name} failed on {counted(counts.failed, 'session')}")
            judgement.name("failed", tally.examples["failed"], counts.failed)
        if not allowed.leave_out_unseen(counts):
            fact = f"{name} has {counts.unseen:,} unseen of {counts.in_scope:,} in scope"
            judgement.unseen_fault(tally.of(), f"{fact}, which might not have passed")
        if judgement.flags:
            verdicts.append(judgement.verdict())
    if verdicts:
        return verdicts
    if any(tally.has_verdicts for tally in tallies.values()):
        return [Verdict("passed", EVERY_RESULT, "every result that has a verdict passed")]
    return [Verdict("not applied", EVERY_RESULT, "no result said whether it passed")]
