"""Implements `test`."""

from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from authoring.trials.testing import Case, run_tests
from fleet.cli.files.check import accepted, checked, described
from fleet.cli.files.local import with_runner
from fleet.cli.options import EvalPaths, Isolation, Json
from fleet.cli.output.junit import Entry, junit_xml
from fleet.cli.output.run_report import findings_in_brief
from fleet.cli.output.terminal import Exit, print_json, safe, say, write_report
from sandbox.evals.files import EvalFile
from sandbox.figures import counted
from sandbox.language.check import Report
from sandbox.paths import Unreadable
from sandbox.runs.runner import Runner

_EXIT_CODES = {"passed": Exit.FINE, "missed": Exit.REFUSED_OR_FAILED, "unreadable": Exit.BAD_INPUT}


def test(
    paths: EvalPaths,
    junit: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write a JUnit XML report there.")
    ] = None,
    isolation: Isolation = None,
    json: Json = False,
) -> None:
    """Run the `[[tests]]` in eval files. Exit 1 if one misses, or if there is none."""
    files = list(checked(paths))
    sound, code = accepted(files)
    suites = {str(file.path): [_refusal(file, report)] for file, report in files if not report.ok}
    for file, _ in sound:
        if not file.tests:
            say(f"warning: {file.path} has no [[tests]]")
            suites[str(file.path)] = [Entry("tests", "skipped", "it has no [[tests]]")]
    tested = [(file, program) for file, program in sound if file.tests]
    verdicts: Counter[str] = Counter()

    async def run_all(runner: Runner) -> None:
        for file, program in tested:
            cases = await run_tests(runner, file, program)
            (_print_as_json if json else _print)(file, cases)
            verdicts.update(case.verdict for case in cases)
            suites[str(file.path)] = [_entry(case) for case in cases]

    if tested:
        with_runner(run_all, isolation or "run")
        say(f"{_counts(verdicts)}, in {counted(len(tested), 'eval')}")
    else:
        advice = "; give an eval a [[tests]] table with `sessions` and `expect`" if sound else ""
        say(f"nothing was tested{advice}")
        code = max(code, Exit.REFUSED_OR_FAILED)
    if junit:
        write_report(junit, junit_xml(suites))
    raise typer.Exit(max([code, *(_EXIT_CODES[verdict] for verdict in verdicts)]))


def _print(file: EvalFile, cases: list[Case]) -> None:
    for case in cases:
        if case.verdict != "passed":
            place = f"{file.path}:{file.line_of_test(case.test.number)}"
            print(safe(f"{place}: {_name(case)}: {case.message}".replace("\n", "\n    ")))
    print(safe(f"{file.path}: {_counts(Counter(case.verdict for case in cases))}"), flush=True)


def _print_as_json(file: EvalFile, cases: list[Case]) -> None:
    for case in cases:
        test, run = case.test, case.run
        print_json(
            {
                "path": str(file.path),
                "eval_key": file.fields["key"],
                "test": test.number,
                "sessions": test.sessions,
                "session_id": run.session_id if run else test.session,
                "expect": test.expect,
                "findings": test.findings and [each._asdict() for each in test.findings],
                "verdict": case.verdict,
                "message": case.message,
                "run": run.to_plain() if run else None,
            }
        )


def _counts(verdicts: Counter[str]) -> str:
    return ", ".join(f"{verdicts[each]:,} {each}" for each in _EXIT_CODES if verdicts[each])


def _name(case: Case) -> str:
    return f"test {case.test.number} on {case.run.session_id if case.run else case.test.sessions}"


def _entry(case: Case) -> Entry:
    if not case.run:
        return Entry(_name(case), "error", case.message)
    seconds = case.run.duration_ms / 1000
    output = f"findings: {findings_in_brief(case.run)}" if case.run.findings else ""
    return Entry(
        _name(case), "failure" if case.verdict == "missed" else None, case.message, seconds, output
    )


def _refusal(file: EvalFile | Unreadable, report: Report) -> Entry:
    if isinstance(file, Unreadable):
        return Entry("check", "error", str(file))
    return Entry("check", "error", "\n".join(described(file, each) for each in report.problems))
