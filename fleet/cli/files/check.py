"""Implements `check`, and gives other commands the checked evals that they start from."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from textwrap import indent
from typing import Annotated

import typer

from fleet.cli.options import EvalPaths, Json
from fleet.cli.output.terminal import Exit, fail, print_json, safe, say
from sandbox.evals.eval import Program
from sandbox.evals.files import EvalFile, read_eval_files
from sandbox.figures import counted
from sandbox.language.check import SOURCE_BYTES, Report, check_eval
from sandbox.language.checker import Checker
from sandbox.language.problems import Problem, excerpt
from sandbox.paths import Unreadable

type CheckedFile = tuple[EvalFile | Unreadable, Report]


def check(
    paths: EvalPaths,
    strict: Annotated[bool, typer.Option("--strict", help="Exit 1 on a warning too.")] = False,
    json: Json = False,
) -> None:
    """Report every problem in evals, without running them."""
    code = Exit.FINE
    for file, report in checked(paths):
        if isinstance(file, Unreadable):
            say(file)
        code = max(code, exit_code(file, report))
        if strict and report.problems:
            code = max(code, Exit.REFUSED_OR_FAILED)
        if json:
            key = file.fields.get("key") if isinstance(file, EvalFile) else None
            facts = {"path": str(file.path), "eval_key": key if isinstance(key, str) else None}
            problems = [vars(problem) for problem in report.problems]
            print_json(facts | {"ok": report.ok, "portable": report.portable, "problems": problems})
        elif isinstance(file, EvalFile):
            for problem in report.problems:
                print(safe(described(file, problem)))
            if report.ok:
                print(safe(f"{file.path}: {_verdict(report)}"))
    raise typer.Exit(code)


def _verdict(report: Report) -> str:
    warnings = len(report.problems)
    verdict = f"accepted, with {counted(warnings, 'warning')}" if warnings else "ok"
    return verdict if report.portable else f"{verdict} (uses extensions)"


def checked(paths: Iterable[Path]) -> Iterator[CheckedFile]:
    """Yield each eval file with its report. It forks, so exhaust it before any thread starts."""
    with Checker(fork=True) as checker:
        for file in read_eval_files(paths):
            if isinstance(file, EvalFile):
                report = check_eval(file.fields, checker)
                # A faulty test refuses the file, because it may have swallowed the eval's fields.
                if file.test_problems:
                    report = Report([*report.problems, *file.test_problems])
                yield file, report
            else:
                problem = Problem("error", "file", file.line or 1, 1, "unreadable", file.message)
                yield file, Report([problem])


def exit_code(file: EvalFile | Unreadable, report: Report) -> Exit:
    """Return the exit code for one file: unreadable, refused or fine."""
    if isinstance(file, Unreadable):
        return Exit.BAD_INPUT
    return Exit.FINE if report.ok else Exit.REFUSED_OR_FAILED


def sound_programs(paths: Iterable[Path]) -> tuple[list[tuple[EvalFile, Program]], Exit]:
    """Return the accepted evals and the exit code. Every problem is printed to stderr."""
    return accepted(checked(paths))


def programs_to_run(paths: Iterable[Path]) -> tuple[list[Program], Exit]:
    """Return the accepted evals without their files, and the exit code. Exit if there are none."""
    sound, code = sound_programs(paths)
    if not sound:
        raise typer.Exit(code)
    return [program for _, program in sound], code


def one_program(path: Path) -> Program:
    """Return the one eval at a path, or exit."""
    sound, code = sound_programs([path])
    if code:
        raise typer.Exit(code)
    if len(sound) > 1:
        fail(Exit.BAD_INPUT, f"{path} holds several evals; name one file")
    return sound[0][1]


def accepted(files: Iterable[CheckedFile]) -> tuple[list[tuple[EvalFile, Program]], Exit]:
    """Do the work of `sound_programs` on files that have been checked."""
    sound: dict[Path, tuple[EvalFile, Program]] = {}
    code = Exit.FINE
    for file, report in files:
        code = max(code, exit_code(file, report))
        if isinstance(file, Unreadable):
            say(file)
            continue
        for problem in report.problems:
            say(described(file, problem))
        if report.program:
            sound[file.path.resolve()] = file, report.program
    return list(sound.values()), code


def described(file: EvalFile, problem: Problem) -> str:
    """Return a problem as `path:line:column: severity: message`, with any source excerpt."""
    line, column = file.place_of(problem)
    text = f"{file.path}:{line}:{column}: {problem.severity}: {problem.message}"
    source = file.fields.get(problem.field)
    if problem.field in SOURCE_BYTES and isinstance(source, str) and problem.code != "too_large":
        text += "\n" + indent(excerpt(source, problem.line, problem.column), "    ")
    return text
