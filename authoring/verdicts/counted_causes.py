"""Lists the causes in runs that are at hand, such as those on files."""

from collections import Counter
from dataclasses import dataclass

from authoring.verdicts.tallies import Tallies, Tally, key_of


@dataclass(frozen=True)
class CountedCause:
    """A cause among some runs, with a place that shows it.

    `scored` and `baseline_scored` count the sessions that its eval scored.
    """

    eval_key: str
    category: str
    sessions: int
    count: int
    example_session: str
    example_step: int | None
    scored: int
    baseline_sessions: int | None = None
    baseline_scored: int | None = None

    @property
    def example(self) -> str:
        """Return the session and step that show it."""
        step = "" if self.example_step is None else f" step {self.example_step}"
        return self.example_session + step

    @property
    def shift(self) -> str:
        """Say how its share of the scored sessions has moved since the baseline."""
        before = "unknown"
        if self.baseline_sessions is not None and self.baseline_scored:
            before = f"{self.baseline_sessions:,} of {self.baseline_scored:,}"
        return f"{before} → {self.sessions:,} of {self.scored:,}"


def causes_in(tallies: Tallies, baseline: Tallies | None = None) -> list[CountedCause]:
    """Return the causes, the commonest first. Where a key has several versions, they are named."""
    versions, causes = Counter(map(key_of, tallies)), []
    for name, tally in tallies.items():
        old = baseline.get(name, Tally()) if baseline else None
        for category, found in tally.findings.categories.items():
            cause = CountedCause(
                eval_key=key_of(name) if versions[key_of(name)] == 1 else name,
                category=category,
                scored=tally.counts.scored,
                baseline_sessions=old.findings.sessions_with(category) if old else None,
                baseline_scored=old.counts.scored if old else None,
                **vars(found),
            )
            causes.append(cause)
    return sorted(causes, key=lambda c: (-c.sessions, -c.count, c.eval_key, c.category))
