"""Implements `format`."""

from typing import Annotated

import typer

from authoring.repair.formatting import format_eval
from fleet.cli.files.check import described
from fleet.cli.files.file_authoring import save
from fleet.cli.options import EvalPaths
from fleet.cli.output.terminal import Exit, safe, say
from sandbox.evals.files import read_eval_files
from sandbox.language.checker import Checker
from sandbox.paths import Unreadable


def format(
    paths: EvalPaths,
    check: Annotated[
        bool, typer.Option("--check", help="Change nothing; exit 1 if it would.")
    ] = False,
) -> None:
    """Format condition and code with black, in place."""
    code = Exit.FINE
    with Checker(fork=True) as checker:
        for file in read_eval_files(paths):
            if isinstance(file, Unreadable):
                say(file)
                code = Exit.BAD_INPUT
                continue
            formatted = format_eval(file.fields, checker)
            for problem in formatted.problems:
                say(described(file, problem))
            changed = {k: v for k, v in formatted.sources.items() if v != file.fields[k]}
            if formatted.problems or (changed and check):
                code = max(code, Exit.REFUSED_OR_FAILED)
            if changed and (check or save(file, changed)):
                print(safe(f"{'would format' if check else 'formatted'} {file.path}"))
            elif changed:
                code = Exit.BAD_INPUT
    raise typer.Exit(code)
