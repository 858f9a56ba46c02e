"""Chooses, for `run --finding`, the sessions that have a finding."""

from collections.abc import Sequence

from fleet.cli.output.terminal import Exit, fail, one_line, say
from fleet.core.filters.syntax import absent_from, one_or_listed
from sandbox.figures import counted
from sandbox.language.problems import did_you_mean
from sandbox.runs.run import Run

_REMEMBERED_CATEGORIES = 1000


class FindingFilter:
    """Keeps the sessions that have any of the categories, or all sessions if none is given."""

    def __init__(self, given: Sequence[str]) -> None:
        self._given = [one_or_listed(each) for each in given]
        self._wanted = {name for names in self._given for name in names}
        if not all(each.strip(", ") for each in given):
            fail(Exit.BAD_INPUT, "--finding is empty; give a category, or leave it out")
        self._seen: set[str] = set()
        self._sessions = self._kept = self._failed_elsewhere = 0

    def keeps(self, runs: Sequence[Run]) -> bool:
        """Tell whether the session that has these runs is wanted."""
        if not self._wanted:
            return True
        categories = {finding.category for run in runs for finding in run.findings}
        has_room = len(self._seen) < _REMEMBERED_CATEGORIES
        self._seen |= categories if has_room else categories & self._wanted
        self._sessions += 1
        if categories & self._wanted:
            self._kept += 1
            return True
        self._failed_elsewhere += sum(run.failed for run in runs)
        return False

    def report(self) -> Exit:
        """Say what was left out, and return the exit code that it calls for."""
        if self._wanted:
            say(f"--finding kept {self._kept:,} of {counted(self._sessions, 'session')}")
        for name in sorted(name for each in self._given for name in absent_from(self._seen, each)):
            advice = did_you_mean(name, self._seen, "without --finding, `run` lists the causes")
            say(one_line(f"no run has a finding of the category {name}; {advice}"))
        if not self._failed_elsewhere:
            return Exit.FINE
        say(f"{counted(self._failed_elsewhere, 'run')} failed in the sessions that are left out")
        return Exit.REFUSED_OR_FAILED
