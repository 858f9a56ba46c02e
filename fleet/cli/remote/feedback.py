"""Implements the `feedback` commands."""

import json as json_module
from itertools import islice
from pathlib import Path
from typing import Annotated, Any

import typer

import evalfleet
from evalfleet.v1.feedback_pb2 import Feedback
from fleet.cli.filter_options import filtered
from fleet.cli.options import ROWS_FOR_A_PERSON, Json, Limit
from fleet.cli.output.terminal import Exit, fail, print_json, say, show
from fleet.cli.remote.connection import connected
from fleet.cli.remote.feedback_files import (
    COLUMNS,
    Exported,
    read_csv,
    read_value,
    text_cell,
    value_cell,
)
from fleet.cli.remote.listing import show_list, when
from fleet.cli.remote.spreadsheets import print_rows
from fleet.core import limits
from fleet.core.errors import Invalid
from fleet.core.filters.fields import Filter
from fleet.grpc.filters import filter_fields
from fleet.grpc.messages import plain
from fleet.records.feedback import NewFeedback, Value, kind_of
from sandbox.figures import counted
from sandbox.limits import MIB

feedback = typer.Typer(
    no_args_is_help=True, help="Add, import, list and withdraw what is said about sessions."
)
_Session = Annotated[str, typer.Argument(metavar="SESSION")]
_Name = Annotated[str, typer.Argument(help="Such as `thumb`. Its key is then `feedback.thumb`.")]
_Author = Annotated[str, typer.Option(help="Who says it. Default: the key's name.")]
_VALUE = (
    "`true` or `yes` is good, and `false` or `no` is bad. `1` and `0.5` are numbers. Anything else"
    " is a text, as is whatever follows a `'`. Put `--` before a negative number."
)
_HEADINGS = "given", "session", "name", "value", "author", "key", "note"
_FACTS = "caller_id", "caller_name", "given_at"


@feedback.command()
def add(
    session_id: _Session,
    name: _Name,
    value: Annotated[str, typer.Argument(help=_VALUE)],
    note: Annotated[str, typer.Option(help="Why, in your words.")] = "",
    step: Annotated[int | None, typer.Option(help="The step that the note is about.")] = None,
    author: _Author = "",
    json: Json = False,
) -> None:
    """Say something about a session, in place of what this key and author said before."""
    try:
        item = NewFeedback(session_id, name, read_value(value), note, step, author)
        item.check()
    except Invalid as error:
        fail(Exit.BAD_INPUT, error)
    words = f"Sent {name} = {_written(item.value)}, a {kind_of(item.value)}."
    show({"accepted": _send([item])}, words, json)


@feedback.command("import")
def import_(
    file: Annotated[Path, typer.Argument(readable=False, help="CSV, in UTF-8.")], json: Json = False
) -> None:
    """Store all the rows of a file, or none of them.

    Its columns are session_id, name and value, and perhaps note, step and author.
    """
    try:
        with file.open(encoding="utf-8-sig", newline="") as opened:
            text = opened.read(limits.EVENT_BODY_BYTES + 1)
        if len(text) > limits.EVENT_BODY_BYTES:
            fail(Exit.BAD_INPUT, f"{file} is past {limits.EVENT_BODY_BYTES // MIB} MiB; split it")
        items = read_csv(text)
    except OSError as error:
        fail(Exit.BAD_INPUT, f"cannot read {file}: {error.strerror}")
    except UnicodeDecodeError:
        fail(Exit.BAD_INPUT, f"{file} is not UTF-8 text; save it as CSV UTF-8")
    except Invalid as error:
        fail(Exit.BAD_INPUT, f"{file}: {error}. Nothing was stored.")
    rows = len(items)
    items = _without_copies(items)
    copies = rows - len(items)
    show({"accepted": _send(items) + copies}, f"Sent {counted(len(items), 'row')}.", json)
    if copies:
        say(f"Left out {counted(copies, 'exported row')} that the server still has, unchanged.")
    if repeats := len(items) - len({(each.session_id, each.name, each.author) for each in items}):
        say(f"{counted(repeats, 'row')} replaced an earlier one of its session, name and author.")
    for name, kinds in _kinds_by_name(items).items():
        if len(kinds) > 1:
            say(f"{name} has {' and '.join(sorted(kinds))} values, which no figure will join.")


def _without_copies(items: list[NewFeedback]) -> list[NewFeedback]:
    """Leave out exported rows that are still stored, or another key's vote would count twice."""
    stored = set[tuple[object, ...]]()
    with connected() as client:
        try:
            for name in {each.name for each in items if isinstance(each, Exported)}:
                stored.update(
                    _identity(_plain(each)) for each in client.list_feedback(names=[name])
                )
        except evalfleet.Error as error:
            if error.reason != "missing_permission":
                raise
            say(f"{error}, so a row that another key has sent to this server will count twice")
    return [each for each in items if _identity(vars(each)) not in stored]


def _identity(row: dict[str, Any]) -> tuple[object, ...]:
    return row.get("caller_id"), kind_of(row["value"]), *(row[name] for name in COLUMNS)


def _kinds_by_name(items: list[NewFeedback]) -> dict[str, set[str]]:
    found: dict[str, set[str]] = {}
    for item in items:
        found.setdefault(item.name, set()).add(kind_of(item.value))
    return found


def _send(items: list[NewFeedback]) -> int:
    with connected() as client:
        return client.add_feedback([{n: getattr(item, n) for n in COLUMNS} for item in items])


@feedback.command()
def withdraw(session_id: _Session, name: _Name, author: _Author = "") -> None:
    """Delete what this key said about a session, if it said anything."""
    with connected() as client:
        client.withdraw_feedback(session_id, name, author=author)


@feedback.command("list")
@filtered()
def list_(
    wanted: Filter,
    name: Annotated[list[str] | None, typer.Option(help="Of several, any will do.")] = None,
    limit: Limit = None,
    json: Json = False,
    as_csv: Annotated[bool, typer.Option("--csv", help="Print CSV, which `import` reads.")] = False,
) -> None:
    """List feedback, the latest first, or in CSV last."""
    if json and as_csv:
        fail(Exit.BAD_INPUT, "give --csv or --json, not both")
    with connected() as client:
        found = client.list_feedback(names=name or (), **filter_fields(wanted))
        shown = islice(found, limit or (None if json or as_csv else ROWS_FOR_A_PERSON))
        if as_csv:
            # An import needs a row's session, and lets a row replace those above it.
            rows = [_csv_row(each) for each in shown if each.session_id]
            print_rows([*COLUMNS, *_FACTS], reversed(rows))
        elif json:
            for each in shown:
                print_json(_plain(each))
        else:
            show_list(shown, _HEADINGS, _cells, False, "No feedback matches.")
        if not limit and any(found):
            say("There is more; give --limit, or --json for all.")


def _plain(item: Feedback) -> dict[str, Any]:
    fields = {name: value for name, value in plain(item).items() if not name.endswith("_value")}
    return fields | {"value": getattr(item, item.WhichOneof("value") or "text_value")}


def _csv_row(item: Feedback) -> list[object]:
    row = _plain(item)
    cells = {name: text_cell(own) if isinstance(own, str) else own for name, own in row.items()}
    cells["value"] = value_cell(row["value"])
    return [cells[name] for name in (*COLUMNS, *_FACTS)]


def _cells(item: Feedback) -> list[str]:
    session = f"{item.session_id} (waiting)".strip() if item.waiting else item.session_id
    note = f"step {item.step}: {item.note}".removesuffix(": ") if item.step else item.note
    value = _written(_plain(item)["value"])
    return [when(item.given_at), session, item.name, value, item.author, item.caller_name, note]


def _written(value: Value) -> str:
    return json_module.dumps(value, ensure_ascii=False).removesuffix(".0")
