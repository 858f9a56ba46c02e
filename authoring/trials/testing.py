"""Runs the `[[tests]]` of an eval file."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from sandbox.evals.eval import Program
from sandbox.evals.files import EvalFile, toml_value
from sandbox.evals.tests import WHOLE_SESSION, EvalTest, Expected, ExpectedFinding
from sandbox.figures import same_number
from sandbox.language.problems import did_you_mean
from sandbox.paths import Unreadable
from sandbox.runs.batch import run_each
from sandbox.runs.run import Run
from sandbox.runs.runner import Runner
from sandbox.sessions.files.reading import read_sessions
from sandbox.sessions.model import Session

_SUGGESTED_IDS = 1000
_SHOWN_FINDINGS = 10


@dataclass(frozen=True)
class Case:
    """Holds what came of one test on one session. One that is "unreadable" has no run."""

    test: EvalTest
    verdict: Literal["passed", "missed", "unreadable"]
    message: str = ""
    run: Run | None = None


async def run_tests(runner: Runner, file: EvalFile, program: Program) -> list[Case]:
    """Return at least one case for each test. Tests that share a path read it only once."""
    by_path: defaultdict[Path, list[EvalTest]] = defaultdict(list)
    for test in file.tests:
        by_path[file.path.parent / test.sessions].append(test)
    cases = []
    for path, tests in by_path.items():
        cases += await _cases_at(runner, program, path, tests)
    return sorted(cases, key=lambda case: case.test.number)


async def _cases_at(
    runner: Runner, program: Program, path: Path, tests: list[EvalTest]
) -> list[Case]:
    wanted = {test.session for test in tests}
    faults: list[str] = []
    ids: list[str] = []

    def sessions() -> Iterator[Session]:
        for item in read_sessions([path]):
            if isinstance(item, Unreadable):
                faults.append(str(item))
                continue
            if len(ids) < _SUGGESTED_IDS:
                ids.append(item.session_id)
            if None in wanted or item.session_id in wanted:
                yield item

    runs = [run async for [run] in run_each(runner, [program], sessions())]
    cases = []
    for test in tests:
        own = [run for run in runs if test.session in (None, run.session_id)]
        cases += [_judged(test, run) for run in own]
        if faults:
            more = f" (and {len(faults) - 1:,} more)" if len(faults) > 1 else ""
            cases.append(Case(test, "unreadable", faults[0] + more))
        elif not own:
            cases.append(Case(test, "unreadable", _absence(path, test.session, ids)))
    return cases


def _absence(path: Path, session_id: str | None, ids: list[str]) -> str:
    if session_id is None or not ids:
        return f"{path} holds no session"
    advice = did_you_mean(session_id, ids, f"its first is `{ids[0]}`")
    return f"{path} holds no session `{session_id}`; {advice}"


def _judged(test: EvalTest, run: Run) -> Case:
    misses = []
    if instead := _given_instead(test.expect, run):
        expected = "a result" if test.expect is None else as_written(test.expect)
        misses.append(f"expected {expected}, but {instead}")
    if test.findings is not None and run.results:
        misses += _misses_of_findings(test.findings, run)
    return Case(test, "missed" if misses else "passed", "\n".join(misses), run)


def findings_of(run: Run) -> list[ExpectedFinding]:
    """Return a run's findings as a test would expect them."""
    return [ExpectedFinding(each.category, each.step or WHOLE_SESSION) for each in run.findings]


def _misses_of_findings(expected: Sequence[ExpectedFinding], run: Run) -> Iterator[str]:
    """Pair each expected finding with one of the run's, and say which are left on either side."""
    left, missing = findings_of(run), []
    # Those that name a step choose first, since the others can take any that is left.
    for wanted in sorted(expected, key=lambda each: each.step is None):
        fitting = [
            f for f in left if f.category == wanted.category and wanted.step in (None, f.step)
        ]
        if fitting:
            left.remove(fitting[0])
        else:
            missing.append(wanted)
    for what, findings in ("expected but not given", missing), ("given but not expected", left):
        if findings:
            hidden = len(findings) - _SHOWN_FINDINGS
            more = f" and {hidden} more" if hidden > 0 else ""
            yield f"findings {what}: {findings_as_written(findings[:_SHOWN_FINDINGS])}{more}"
    if run.findings_omitted:
        yield f"it gave {run.findings_omitted:,} more findings than a run keeps"


def findings_as_written(findings: Sequence[ExpectedFinding]) -> str:
    """Return findings as they would stand after `findings =`."""
    entries = [
        (
            f"{{step = {toml_value(step)}, category = {toml_value(name)}}}"
            if step
            else toml_value(name)
        )
        for name, step in findings
    ]
    return f"[{', '.join(entries)}]"


def _given_instead(expect: Expected | None, run: Run) -> str | None:
    """Say how the run differs from what is expected, or return None if it does not."""
    if run.failed:
        return f"the run failed with {run.error_code}: {run.error_message}"
    if not run.results:
        skipped = f"it was skipped ({run.reason_code})"
        if run.summary:
            skipped += f". {run.summary}"
        return None if expect == "skipped" else skipped
    if expect is None:
        return None
    lead = run.results[0]
    number, verdict = lead.numeric_value, lead.bool_value
    why = f": {lead.reasoning}" if lead.reasoning else ""
    if isinstance(expect, str):
        return f"it gave {lead.shown}{why}"
    if isinstance(expect, bool):
        if verdict is None:
            return f"it gave {as_written(lead.number)} and no verdict; expect a number"
        return None if verdict is expect else f"it gave {as_written(verdict)}{why}"
    if number is None:
        return f"it gave {as_written(bool(verdict))} and no number; expect true or false"
    return None if same_number(number, expect) else f"it gave {as_written(number)}{why}"


def as_written(value: Expected) -> str:
    """Return a value as it would stand after `expect =`, with every digit."""
    if isinstance(value, str):
        return f'"{value}"'
    return str(value).lower().removesuffix(".0")
