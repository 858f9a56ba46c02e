"""Counts the findings of one eval's runs by category, as the runs come."""

from collections import Counter
from dataclasses import dataclass, field

from sandbox.runs.run import Run

MOST_CATEGORIES = 1000


@dataclass
class CategoryCount:
    """Holds how often a category was found, and the first place that shows it."""

    example_session: str
    example_step: int | None
    sessions: int = 0
    count: int = 0


@dataclass
class FindingCounts:
    """Counts the first `MOST_CATEGORIES` categories exactly, so that its size has a bound."""

    categories: dict[str, CategoryCount] = field(default_factory=dict)
    omitted: int = 0  # The findings that their runs did not keep.
    uncounted: int = 0  # The findings of any further categories.

    def add(self, run: Run) -> None:
        """Count the findings of a run."""
        self.omitted += run.findings_omitted
        for step, category, _ in run.findings:
            if category not in self.categories and len(self.categories) >= MOST_CATEGORIES:
                self.uncounted += 1
                continue
            own = self.categories.setdefault(category, CategoryCount(run.session_id, step))
            if own.example_step is None and step is not None:
                own.example_session, own.example_step = run.session_id, step
        for category, count in Counter(each.category for each in run.findings).items():
            if counted := self.categories.get(category):
                counted.sessions += 1
                counted.count += count

    def sessions_with(self, category: str) -> int | None:
        """Return how many sessions have a category, or None if it may be among the uncounted."""
        if category in self.categories:
            return self.categories[category].sessions
        return None if self.uncounted else 0
