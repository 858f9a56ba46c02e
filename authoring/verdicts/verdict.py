"""What a gate says, and the rules on unseen and skipped sessions that all gates share."""

from dataclasses import dataclass, field
from decimal import ROUND_CEILING, ROUND_FLOOR, Context
from typing import Literal

from authoring.verdicts.counts import Counts
from authoring.verdicts.tallies import Results
from sandbox.figures import counted, exact_share, number, same_number

MIN_SCORED = 0.5
_SHOWN_NAMES = 20
_SHOWN_CHARACTERS = 200


@dataclass(frozen=True)
class Allowances:
    """Holds what the user accepts, each as a share: see the flags of the same names."""

    max_drop: float = 0.0
    max_unseen: float = 0.0
    min_scored: float = MIN_SCORED

    def leave_out_unseen(self, counts: Counts) -> bool:
        """Tell whether there are so few unseen sessions that they need not count."""
        return snapped(counts.share(counts.unseen), self.max_unseen) <= self.max_unseen


@dataclass(frozen=True)
class Named:
    """Lists sessions or tasks that are behind a verdict. The names are users' text."""

    label: str
    names: list[str]
    more: int = 0  # So many others are not named.

    def shortened(self) -> tuple[list[str], str]:
        """Return as many names as a person can read, and the words for the rest."""
        names = [
            name if len(name) <= _SHOWN_CHARACTERS else name[:_SHOWN_CHARACTERS] + "…"
            for name in self.names[:_SHOWN_NAMES]
        ]
        more = self.more + len(self.names) - len(names)
        return names, f" and {more:,} more" if more else ""


@dataclass(frozen=True)
class Verdict:
    """Says what came of one gate and why, and with which flags a failed one would have passed."""

    state: Literal["passed", "failed", "not applied"]
    gate: str
    reason: str
    named: list[Named] = field(default_factory=list)
    accepted_with: str = ""


@dataclass
class Judgement:
    """Collects what is found about one gate, until it gives its verdict."""

    gate: str
    facts: list[str] = field(default_factory=list)
    named: list[Named] = field(default_factory=list)
    flags: list[str] = field(default_factory=list)  # One for each fault, empty if none accepts it.

    def fault(self, fact: str, flag: str = "") -> None:
        """Note a reason to fail, and the flag that would accept it if there is one."""
        self.facts.append(fact)
        self.flags.append(flag)

    def name(self, label: str, names: list[str], total: int = 0) -> None:
        """Name some of `total` sessions or tasks."""
        if names:
            self.named.append(Named(label, names, max(0, total - len(names))))

    def verdict(self) -> Verdict:
        """Return the verdict, which is a failure if any fault was noted."""
        flags = " ".join(self.flags) if all(self.flags) else ""
        reason = "; ".join(filter(None, self.facts))
        return Verdict("failed" if self.flags else "passed", self.gate, reason, self.named, flags)

    def has_mean(self, subject: str, results: Results) -> bool:
        """Tell whether these results have a mean that can be judged. It is a fault if not."""
        tally, counts = results.tally, results.counts
        if run := tally.first_failure:
            self.fault(
                f"{subject} failed on {counts.failed:,} of {counted(counts.total, 'session')},"
                f" first with {run.error_code}, so its mean is unknown"
            )
            self.name("failed", tally.examples["failed"], counts.failed)
        elif not counts.scored:
            why = ": ".join(filter(None, [counts.words, ", ".join(sorted(tally.reasons))]))
            self.fault(f"{subject} scored nothing" + (f" ({why})" if why else ""))
            self.name_unseen(results)
            self.name("skipped", tally.examples["skipped"], counts.skipped)
        elif not results.mean.exists:
            measures = " and ".join(sorted(results.mean.measures))
            self.fault(f"{subject} gave {measures}, which have no common mean")
        else:
            return True
        return False

    def check_share_scored(
        self, new: Results, old: Results | None, min_scored: float, paired: float = 1.0
    ) -> None:
        """Note a fault if too few of the sessions in scope were scored.

        It is a fault too if the tasks that both scored hold too small a share, `paired`, of the
        baseline's scored sessions.
        """
        counts = new.counts
        usual = old.counts.share(old.counts.scored) if old and old.counts.scored else 1.0
        part = counts.share(counts.scored) / usual
        if snapped(min(part, paired), min_scored) >= min_scored:
            return
        bound = exact_share(min_scored)
        if paired < part:
            fact = f"those tasks hold less than {bound} of the baseline's scored sessions"
        else:
            fact = f"it scored {counts.scored:,} of the {counts.in_scope:,} sessions in scope"
            fact += f", which is less than {bound}"
            if old and usual < 1:
                fact += f" of the baseline's {old.counts.scored:,} of {old.counts.in_scope:,}"
        self.fault(fact, f"--min-scored {rounded_down(min(part, paired))}")
        self.name("skipped", new.tally.examples["skipped"], counts.skipped)
        self.name_unseen(new)

    def unseen_fault(self, results: Results, fact: str) -> None:
        """Note that the unseen sessions fail the gate."""
        share = results.counts.share(results.counts.unseen)
        self.fault(fact, f"--max-unseen {rounded_up(share)}")
        self.name_unseen(results)

    def name_unseen(self, results: Results) -> None:
        """Name the unseen sessions and the missing tasks, unless that has been done."""
        tally = results.tally
        if not any(each.label in ("unseen", "missing tasks") for each in self.named):
            missing = sum(tally.unseen_trials[name] for name in tally.missing_tasks)
            self.name("unseen", tally.examples["unseen"], results.counts.unseen - missing)
            self.name("missing tasks", tally.missing_tasks)

    def name_extremes(self, results: Results, *, too_low: bool) -> None:
        """Name the sessions that pull the mean furthest in the wrong direction."""
        mean = results.mean
        extremes, sign = (mean.lowest, 1) if too_low else (mean.highest, -1)
        names = [name for value, name in extremes if value <= sign * mean.value]
        self.name("lowest" if too_low else "highest", names)


NO_WORST_METRIC = "an unseen session could have had any value of a metric"


def mean_in_words(results: Results, *marks: float) -> str:
    """Write a mean, never rounded across a mark, with the sessions that it covers and omits."""
    counts = results.counts
    covered = f"{counts.scored:,} of {counted(counts.total, 'session')}"
    beside = "; ".join(filter(None, [covered, counts.left_out]))
    return f"{number(snapped(results.mean.value, *marks), marks)} ({beside})"


def snapped(value: float, *marks: float) -> float:
    """Return the mark that a value differs from only by rounding, or else the value."""
    return next((mark for mark in marks if same_number(value, mark)), value)


def rounded_up(value: float) -> str:
    """Write a bound of three digits that this value does not exceed."""
    return _rounded(value, ROUND_CEILING)


def rounded_down(value: float) -> str:
    """Write a bound of three digits that this value reaches."""
    return _rounded(value, ROUND_FLOOR)


def _rounded(value: float, rounding: str) -> str:
    return f"{float(Context(prec=3, rounding=rounding).create_decimal(f'{value:.13g}')):.10g}"
