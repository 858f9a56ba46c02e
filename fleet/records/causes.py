"""Describes what findings add up to. A cause is one category of one eval."""

from dataclasses import dataclass, field

from authoring.verdicts.shares import Share
from fleet.core.filters.fields import Filter
from fleet.core.filters.syntax import cause_name
from fleet.records.aggregates import AboutGroups


@dataclass(frozen=True, kw_only=True)
class CauseCount(Share):
    """Counts the `sessions` whose current run has a cause, and its findings in them."""

    eval_key: str
    category: str
    count: int

    def behind(self, among: Filter) -> Filter:
        """Return the filter of these very sessions, given the filter that was counted."""
        return among.narrowed(causes=[cause_name(self.eval_key, self.category)])


@dataclass(frozen=True)
class CauseGroup:
    """Holds the same causes as the whole, in the same order, counted within one group.

    Its `value` is None for the sessions that lack the attribute. A release is compared with its
    `baseline`, which is the one before it.
    """

    value: str | None
    total: int
    baseline: str | None
    findings: list[CauseCount]


@dataclass(frozen=True)
class Causes(AboutGroups):
    """Holds the commonest causes, or with releases those that changed most in `ordered_by`."""

    findings: list[CauseCount]
    truncated: bool
    groups: list[CauseGroup] = field(default_factory=list)
    groups_truncated: bool = False
    ordered_by: str | None = None  # the value of the last group that has a baseline
    warnings: list[str] = field(default_factory=list)
