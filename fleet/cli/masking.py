"""Implements the `masking` commands. Only `preview` works with no server."""

import os
import secrets
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from authoring.masking.masker import Masker, TooMuchToMask
from authoring.masking.rules import KINDS, BadRules, OwnPattern, Rules
from fleet.cli.files.local import SessionFiles
from fleet.cli.options import Json
from fleet.cli.output.terminal import Exit, fail, one_line, print_json, say
from sandbox.figures import counted

if TYPE_CHECKING:
    from evalfleet.v1.masking_pb2 import MaskingRules

masking = typer.Typer(
    no_args_is_help=True,
    help="Mask e-mail addresses, card numbers, secrets and your own patterns in what arrives.",
)
Patterns = Annotated[
    list[str] | None,
    typer.Option(
        metavar="NAME=REGEX", help="A kind of your own, in RE2's syntax. May be repeated."
    ),
]
Allow = Annotated[
    list[str] | None,
    typer.Option(metavar="VALUE", help="Leave this value, or this e-mail domain. May be repeated."),
]
_LIMITS = "Names and addresses in prose are not found, and what is already stored stays as it is."


@masking.command("set")
def set_(
    kinds: Annotated[list[str] | None, typer.Argument(help=f"Some of {', '.join(KINDS)}.")] = None,
    pattern: Patterns = None,
    example: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=TEXT", help="A text that a pattern matches, to try evals on."),
    ] = None,
    allow: Allow = None,
    json: Json = False,
) -> None:
    """Replace the rules, unless that would change an enabled eval's verdict."""
    from fleet.cli.remote.connection import connected

    if not (rules := _rules(kinds or [], pattern or [], example or [], allow or [])):
        fail(
            Exit.BAD_INPUT, f"name some of {', '.join(KINDS)}, or a --pattern; or use `masking off`"
        )
    patterns = {each.name: each.pattern for each in rules.patterns}
    examples = {each.name: each.example for each in rules.patterns}
    with connected() as client:
        answer = client.set_masking(
            rules.kinds, patterns=patterns, examples=examples, allow=rules.allow
        )
    _show(_from_message(answer.rules), json)
    say(f"Tried {counted(answer.evals_tried, 'enabled eval')}; no verdict changed. {_LIMITS}")


@masking.command()
def show(json: Json = False) -> None:
    """Print the rules in force."""
    _show(_in_force(), json)


@masking.command()
def off(json: Json = False) -> None:
    """Store what arrives as it is again. What was masked stays masked."""
    from fleet.cli.remote.connection import connected

    with connected() as client:
        _show(_from_message(client.set_masking().rules), json)


@masking.command()
def preview(
    paths: Annotated[list[Path], typer.Argument(metavar="FILE...", readable=False)],
    kind: Annotated[
        list[str] | None, typer.Option(help=f"One of {', '.join(KINDS)}. May be repeated.")
    ] = None,
    pattern: Patterns = None,
    allow: Allow = None,
    json: Annotated[bool, typer.Option("--json", help="Print the masked sessions.")] = False,
) -> None:
    """Show what masking would do to the sessions in files. The files are not sent anywhere.

    Without --kind or --pattern it uses the server's rules if EVALFLEET_TOKEN is set and masking is
    on, and otherwise every built-in kind.
    """
    rules = _rules(kind or [], pattern or [], [], allow or [])
    if not rules:
        base = (_in_force() if os.environ.get("EVALFLEET_TOKEN") else None) or Rules(KINDS)
        rules = Rules(base.kinds, base.patterns, base.allow + rules.allow)
    files, key = SessionFiles(paths), secrets.token_bytes(32)
    count = changed = 0
    for session in files:
        masker = Masker(rules, key)
        try:
            masked = masker.session(session)
        except TooMuchToMask as error:
            fail(Exit.BAD_INPUT, f"{session.session_id} would be refused, because {error}")
        count, changed = count + 1, changed + (masked is not session)
        if json:
            print(masked.to_json().decode())
        elif masked is not session:
            print(one_line(masked.session_id))
            for (_, value), placeholder in sorted(masker.placeholders.items()):
                print(f"  {placeholder}  {one_line(_hinted(value))}")
    names = ", ".join([*rules.kinds, *(each.name for each in rules.patterns)])
    say(f"Masking {names} would change {changed:,} of {counted(count, 'session')}.")
    say(f"A server has a key of its own, so its placeholders have other digits. {_LIMITS}")
    raise typer.Exit(files.exit_code)


def _hinted(value: str) -> str:
    """Show enough of a value to know it by, since a preview may end up in a log."""
    shown = min(4, len(value) // 4)
    return f"{value[:shown]}…{value[len(value) - shown :]}"


def _rules(kinds: list[str], patterns: list[str], examples: list[str], allow: list[str]) -> Rules:
    texts = dict(_named(each, "--example") for each in examples)
    named = [_named(each, "--pattern") for each in patterns]
    if unknown := texts.keys() - dict(named):
        fail(Exit.BAD_INPUT, f"--example names {min(unknown)}, but no --pattern does")
    own = [OwnPattern(name, pattern, texts.get(name, "")) for name, pattern in named]
    try:
        return Rules.checked((each for some in kinds for each in some.split(",")), own, allow)
    except BadRules as error:
        fail(Exit.BAD_INPUT, error)
    except UnicodeEncodeError:
        fail(Exit.BAD_INPUT, "an argument is not UTF-8 text")


def _named(given: str, option: str) -> tuple[str, str]:
    name, _, text = given.partition("=")
    if not text:
        fail(
            Exit.BAD_INPUT, f"{option} takes a name, then =, then the text, such as staff=EMP-1234"
        )
    return name, text


def _in_force() -> Rules:
    from fleet.cli.remote.connection import connected  # Files need not wait for gRPC's import.

    with connected() as client:
        return _from_message(client.get_masking())


def _from_message(rules: "MaskingRules") -> Rules:
    own = tuple(OwnPattern(each.name, each.pattern, each.example) for each in rules.patterns)
    return Rules(tuple(rules.kinds), own, tuple(rules.allow))


def _show(rules: Rules, json: bool) -> None:
    if json:
        print_json(asdict(rules))
        return
    print(f"masking is {'on' if rules else 'off'}")
    lines = [f"kind     {kind}" for kind in rules.kinds]
    lines += [f"pattern  {each.name}={each.pattern}" for each in rules.patterns]
    for line in lines + [f"allow    {value}" for value in rules.allow]:
        print(f"  {one_line(line)}")
