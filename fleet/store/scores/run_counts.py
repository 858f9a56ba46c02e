"""Counts each eval's runs by how they stand, so that a mean can say what it leaves out."""

from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterable, Sequence
from dataclasses import replace
from typing import Any

from fleet.records.aggregates import RunCounts
from fleet.records.evaluations import name_of
from fleet.records.jobs import EVALUATOR

# Rows of runs are grouped by these columns to be counted.
COLUMNS = ["eval_key", "origin", "eval_version", "status", "skipped_as"]


class RunTally:
    """Holds the counts of each eval in each part, such as a group or a bucket of time."""

    def __init__(self, hosted: Collection[str], part_column: str = "") -> None:
        self._hosted, self._part_column = hosted, part_column
        self._counts = defaultdict[tuple[str, str], defaultdict[Hashable, Counter[str]]](
            lambda: defaultdict(Counter)
        )
        self._of_the_evaluator: set[tuple[str, str]] = set()

    def add_runs(self, rows: Iterable[Any]) -> None:
        """Count rows that are grouped by `COLUMNS` and by the part. A cancelled run never ran."""
        for row in rows:
            if row.status != "cancelled":
                self._add(row, row.eval_key, row.origin, row.skipped_as or row.status)
            if not row.eval_version and row.eval_key != EVALUATOR:
                self._of_the_evaluator.add((row.eval_key, row.origin))

    def add_unsampled(self, rows: Iterable[Any], keys: Sequence[str]) -> None:
        """Count rows of sessions that are grouped by `unsampled`, for these keys or else all."""
        wanted = {key.partition(".")[0] for key in keys}
        for row in rows:
            for eval_key in row.unsampled or ():
                if eval_key in wanted or not keys:
                    self._add(row, eval_key, "managed", "out_of_scope")

    def _add(self, row: Any, eval_key: str, origin: str, name: str) -> None:
        part = getattr(row, self._part_column) if self._part_column else None
        self._counts[eval_key, origin][part][name] += row.size

    def behind(self, key: str, origin: str) -> dict[Any, RunCounts]:
        """Return the counts in each part, of the eval that gives a score.

        An outside evaluator fails under its own name, which counts for each of its scores.
        """
        own = (key, origin) if (key, origin) in self._counts else (key.partition(".")[0], origin)
        found = self._of(*own)
        if own in self._of_the_evaluator:
            for part, whole in self._of(EVALUATOR, origin).items():
                runs = found.get(part) or RunCounts(name_of(*own, self._hosted))
                failed, timed_out = runs.failed + whole.failed, runs.timed_out + whole.timed_out
                found[part] = replace(runs, failed=failed, timed_out=timed_out)
        return found

    def _of(self, eval_key: str, origin: str) -> dict[Any, RunCounts]:
        name = name_of(eval_key, origin, self._hosted)
        parts = self._counts.get((eval_key, origin))
        return {part: RunCounts(name, **each) for part, each in (parts or {}).items()}

    def by_part(self) -> defaultdict[Any, list[RunCounts]]:
        """Return the counts of the evals in each part, in the order of their keys."""
        found = defaultdict[Any, list[RunCounts]](list)
        for own in sorted(self._counts):
            for part, counts in self._of(*own).items():
                found[part].append(counts)
        return found

    def whole(self) -> list[RunCounts]:
        """Return each eval's counts over all the parts, in the order of their names."""
        found = [
            RunCounts(name_of(*own, self._hosted), **sum(parts.values(), Counter()))
            for own, parts in self._counts.items()
        ]
        return sorted(found, key=lambda each: each.eval_key)
