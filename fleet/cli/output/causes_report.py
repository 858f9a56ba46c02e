"""Prints causes: the categories of each eval's findings, with their counts."""

import shlex
import sys
from collections.abc import Iterable, Iterator, Sequence
from typing import Protocol

from authoring.verdicts.counted_causes import CountedCause, causes_in
from authoring.verdicts.finding_counts import MOST_CATEGORIES
from authoring.verdicts.tallies import Tallies
from fleet.cli.output.terminal import Table, one_line, say
from fleet.core.filters.syntax import list_text
from sandbox.figures import counted

CAUSES_SHOWN = 50


class AnyCause(Protocol):
    """A cause, whether a server counted it or the command did."""

    @property
    def eval_key(self) -> str:
        """Return the eval that gave the findings."""

    @property
    def category(self) -> str:
        """Return the findings' category."""

    @property
    def sessions(self) -> int:
        """Return how many sessions have such a finding."""

    @property
    def count(self) -> int:
        """Return how many such findings there are."""


def show_causes(causes: Iterable[AnyCause], empty: str = "") -> None:
    """Print a table of causes, or say `empty` if there are none."""
    rows = list(map(_cells, causes))
    with Table(*(rows[0] if rows else ["eval"]), empty=empty) as table:
        for row in rows:
            table.add(*map(one_line, row.values()))


def report_causes(tallies: Tallies, source: Sequence[str], baseline: Tallies | None = None) -> None:
    """Print the commonest causes in these runs, and the command that shows the first.

    `source` has the arguments with which `show` finds the sessions, or none for a server's.
    """
    if not (causes := causes_in(tallies, baseline)):
        return
    print()
    show_causes(causes[:CAUSES_SHOWN])
    sys.stdout.flush()
    if rarer := len(causes[CAUSES_SHOWN:]):
        say(f"{counted(rarer, 'rarer cause')} not shown; --json has every finding")
    for line in _not_counted(tallies):
        say(line)
    first = next((each for each in causes if each.example_step), causes[0])
    which = "the first" if first is causes[0] else "the first that has a step"
    command = ["evalfleet", "show", *source, "--session", first.example_session]
    command += ["--finding", list_text([first.category])]
    say(one_line(f"To see {which}: {shlex.join(command)}"))


def _cells(cause: AnyCause) -> dict[str, object]:
    cells: dict[str, object] = {"eval": cause.eval_key, "category": cause.category}
    cells |= {"sessions": cause.sessions, "count": cause.count}
    if isinstance(cause, CountedCause):
        if cause.baseline_scored is not None:
            cells["baseline → now"] = cause.shift
        cells["example"] = cause.example
    return cells


def _not_counted(tallies: Tallies) -> Iterator[str]:
    for name, tally in tallies.items():
        if omitted := tally.findings.omitted:
            yield f"{name} gave {counted(omitted, 'more finding')} than its runs keep, not counted"
        if uncounted := tally.findings.uncounted:
            yield (
                f"{name} has more than {MOST_CATEGORIES:,} categories, and {uncounted:,} findings"
                " of the others are not counted; put what varies in the note"
            )
