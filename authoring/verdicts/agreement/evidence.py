"""Holds what agreement is worked out from, whether it was read from files or from a database."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from authoring.verdicts.agreement.estimates import Group, SampledGroup
from authoring.verdicts.agreement.values import Value
from authoring.verdicts.counts import Counts, Standing, standing_of
from authoring.verdicts.tallies import measure_of
from sandbox.runs.run import Result, Run


class GroupKey(NamedTuple):
    """Names the group of a scored session by all that its chance of a review depended on.

    A verdict is True for flagged, and None where there is none. `earlier` has the verdict of each
    version, of this eval or another, by which sessions were drawn for review. `one_in` is above
    1 where the eval was run on only a sample of the sessions with those earlier verdicts.
    """

    flagged: bool | None
    earlier: tuple[bool | None, ...] = ()
    one_in: float = 1

    def group(self, sessions: float, bad: int, good: int) -> Group:
        """Return the group of this name, with these counts."""
        counted = bool(self.flagged), sessions, bad, good
        return SampledGroup(*counted, self.one_in) if self.one_in > 1 else Group(*counted)


@dataclass(frozen=True)
class Subject:
    """Holds what is known about a session before an eval is run on it."""

    values: Sequence[Value] = ()
    volunteered: bool = False
    earlier: tuple[bool | None, ...] = ()  # This and `one_in` are as in `GroupKey`.
    one_in: float = 1
    stands_for: int = 1  # These are itself, and the sessions like it that are not run.

    @classmethod
    def of(cls, value: Value | None) -> "Subject":
        """Return the subject that a session in a file is."""
        return cls(() if value is None else [value])

    def group_by(self, run: Run) -> GroupKey:
        """Return its group, given this run's verdict."""
        return GroupKey(verdict_of(run.results), self.earlier, self.one_in)


@dataclass(frozen=True)
class Known:
    """Holds a session about which something is known: a value from each author."""

    session_id: str
    values: Sequence[Value]
    standing: Standing | None  # None if the eval has not run on it.
    group: GroupKey | None = None  # None unless it was scored.
    lead: Result | None = None
    volunteered: bool = False  # It is feedback that was not drawn for review.

    @property
    def flagged(self) -> bool | None:
        """Return the eval's verdict, if it gave one."""
        return self.group.flagged if self.group else None

    @property
    def measure(self) -> object:
        """Return what must be the same for two sessions' numbers to be compared."""
        return self.lead and measure_of(self.lead)


@dataclass
class Evidence:
    """Counts all the sessions, and lists those about which something is known."""

    counts: Counts = field(default_factory=Counts)
    sizes: Counter[GroupKey] = field(default_factory=Counter)
    known: list[Known] = field(default_factory=list)
    versions: set[str] = field(default_factory=set)  # Those that gave the scored runs.
    not_run: int = 0  # The sessions that have no run of the eval, and so are not in `counts`.
    warnings: list[str] = field(default_factory=list)

    def add(self, run: Run, subject: Subject) -> None:
        """Count one session's run, with what is known about the session, if anything."""
        standing, group = standing_of(run), None
        self.counts += Counts.of(standing, subject.stands_for)
        if standing == "scored":
            group = subject.group_by(run)
            self.sizes[group] += subject.stands_for
            self.versions.add(run.eval_version)
        if subject.values:
            lead = run.results[0] if run.results else None
            said = subject.values, standing, group, lead, subject.volunteered
            self.known.append(Known(run.session_id, *said))


def verdict_of(results: Sequence[Result]) -> bool | None:
    """Tell whether any result did not pass. It is None if none says whether it passed."""
    said = [result.bool_value for result in results if result.bool_value is not None]
    return not all(said) if said else None
