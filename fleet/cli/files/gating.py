"""Defines the options that make a command a gate, and prints its verdicts."""

import sys
from collections.abc import Iterable
from dataclasses import replace
from typing import Annotated

import typer

from authoring.verdicts.gates import Requirement
from authoring.verdicts.verdict import Verdict
from fleet.cli.output.terminal import Exit, one_line, say


def _requirement(text: str) -> Requirement:
    try:
        return Requirement.parse(text)
    except ValueError:
        advice = "give a key, one of >= <= > < ==, and a number, in quotes: 'tool_success>=0.9'"
        raise typer.BadParameter(advice) from None


def _share(value: float | None) -> float | None:
    if value is not None and not 0 <= value <= 1:
        raise typer.BadParameter("give a number from 0 to 1, such as 0.05")
    return value


Requirements = Annotated[
    list[Requirement] | None,
    typer.Option(
        parser=_requirement,
        metavar="'KEY>=NUMBER'",
        help="Exit 1 unless this holds for that key's mean or figure; may be repeated.",
    ),
]
MaxDrop = Annotated[
    float | None,
    typer.Option(
        callback=_share,
        metavar="SHARE",
        help="Exit 1 if a mean score or pass rate falls by more than this, or if a metric's mean"
        " moves either way by more than this share of itself.",
    ),
]
MaxUnseen = Annotated[
    float | None,
    typer.Option(
        callback=_share,
        metavar="SHARE",
        help="Leave sessions that lack what an eval reads out of the gates, while they are at most"
        " this share of those in scope. Otherwise they count at their worst.",
    ),
]
MinScored = Annotated[
    float | None,
    typer.Option(
        callback=_share,
        metavar="SHARE",
        help="Fail a gate whose key scored less than this share of the sessions in scope, or with"
        " --baseline less than this part of the baseline's share. It is 0.5 unless given.",
    ),
]


def unless_unread(verdicts: Iterable[Verdict], input_code: Exit) -> list[Verdict]:
    """Return the verdicts, of which none passes if some sessions could not be read."""
    found = []
    for verdict in verdicts:
        if input_code and verdict.state != "not applied":
            reason = f"some sessions could not be read; without them, {verdict.reason}"
            verdict = replace(verdict, state="failed", reason=reason, accepted_with="")
        found.append(verdict)
    return found


def show_verdicts(verdicts: Iterable[Verdict]) -> Exit:
    """Print the verdicts to stderr, and return the exit code that they call for."""
    sys.stdout.flush()
    code = Exit.FINE
    for verdict in verdicts:
        say(one_line(f"gate {verdict.state}: {verdict.gate}: {verdict.reason}"))
        for named in verdict.named:
            names, rest = named.shortened()
            say(one_line(f"  {named.label}: {', '.join(names)}{rest}"))
        if verdict.accepted_with:
            say(f"  to accept this: {verdict.accepted_with}")
        if verdict.state == "failed":
            code = Exit.REFUSED_OR_FAILED
    return code
