"""Prints runs on the terminal: a row each as they come, then a line for each eval."""

from collections import defaultdict
from typing import Self

from authoring.profiles.gaps import SkipMessages
from authoring.verdicts.tallies import Tally
from fleet.cli.output.terminal import Exit, Table, print_json, say
from sandbox.figures import counted, number
from sandbox.runs.run import Run

_FAILURES_SHOWN = 20
_CATEGORIES_NAMED = 3
_STEPS_NAMED = 3


class RunReport:
    """Prints runs as a table with a summary, or as JSON Lines, and works out the exit code."""

    def __init__(self, json: bool) -> None:
        self._json = json
        self._rows = Table("session", "eval", "status", "result")
        self.tallies: defaultdict[str, Tally] = defaultdict(Tally)
        self._skips = SkipMessages()
        self.exit_code = Exit.FINE
        self.is_brief = False  # If so, only the first runs that failed get a row.
        self._failures = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        if not self._json:
            self._rows.flush()
            if not failure and any(t.counts.total > 1 for t in self.tallies.values()):
                self._summarise()
            if self.is_brief and self.tallies and not failure:
                say("`evalfleet results` lists every run, and so does --json")
        for line in self._skips.lines():
            say(line)
        for name, tally in self.tallies.items():
            if not failure and not (tally.counts.scored or tally.counts.failed):
                reasons = ", ".join(sorted(tally.reasons))
                say(f"warning: {name} skipped every session, so it scored nothing ({reasons})")

    def add(self, run: Run, task: str | None = None) -> None:
        """Print a run, and count it towards the summary and the exit code."""
        if run.failed:
            self.exit_code = Exit.REFUSED_OR_FAILED
            self._failures += 1
        if self._json:
            print_json(run.to_plain())
        elif not self.is_brief or (run.failed and self._failures <= _FAILURES_SHOWN):
            self._rows.add(run.session_id, eval_name(run), run.status, outcome(run))
        self.tallies[eval_name(run)].add(run, task)
        self._skips.add(run)

    def _summarise(self) -> None:
        print()
        every = [vars(tally.counts) for tally in self.tallies.values()]
        rare = [name for name in ("unseen", "out_of_scope") if any(each[name] for each in every)]
        columns = ["skipped", *rare, "failed"]
        headings = [column.replace("_", " ") for column in columns]
        with Table("eval", "succeeded", *headings, "not passed", "mean") as table:
            for name, tally in self.tallies.items():
                counts = [getattr(tally.counts, column) for column in ("scored", *columns)]
                lead = tally.leading
                mean = number(lead.value) if lead.exists else "units differ" if lead.count else "-"
                table.add(name, *counts, tally.not_passed, mean)


def eval_name(run: Run) -> str:
    """Return `key@version`, or only the key if the run has no version."""
    return f"{run.eval_key}@{run.eval_version}" if run.eval_version else run.eval_key


def outcome(run: Run) -> str:
    """Return a run's results, reasoning and findings in brief, or else why it has none."""
    if not run.results:
        return run.reason_code or (f"{run.error_code}: {run.error_message}" if run.failed else "")
    lead, *others = run.results
    parts = [lead.shown, *(f"{other.result_key}={other.shown}" for other in others)]
    reasoning = " ".join((lead.reasoning or "").split())
    if len(reasoning) > 80:
        reasoning = f"{reasoning[:80]}…"
    findings = f"[{findings_in_brief(run)}]" if run.findings else ""
    return "  ".join(filter(None, [", ".join(parts), reasoning, findings]))


def findings_in_brief(run: Run) -> str:
    """Name a run's first few categories and their steps, as in `timeout at steps 3, 9`."""
    by_category = defaultdict[str, set[int | None]](set)
    for finding in run.findings:
        by_category[finding.category].add(finding.step)
    named = []
    for category, places in list(by_category.items())[:_CATEGORIES_NAMED]:
        steps = sorted(filter(None, places))
        where = ", ".join(map(str, steps[:_STEPS_NAMED]))
        if rest := len(steps[_STEPS_NAMED:]):
            where += f" and {rest} more"
        noun = "step" if len(steps) == 1 else "steps"
        named.append(f"{category} at {noun} {where}" if steps else category)
    if (others := len(by_category) - _CATEGORIES_NAMED) > 0:
        named.append("1 more category" if others == 1 else f"{others} more categories")
    if run.findings_omitted:
        named.append(f"{counted(run.findings_omitted, 'more finding')} not kept")
    return "; ".join(named)
