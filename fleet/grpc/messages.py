"""Converts between records and protobuf messages, for gRPC and for the command.

A message's fields have the names of its record's attributes. `message_from` goes one way and
`plain` the other. Outside a message, an enum's value is a lower-case word, such as "timed_out".
"""

from collections.abc import Callable
from datetime import UTC, datetime
from functools import cache, partial, singledispatch
from typing import Any

from google.protobuf.message import Message
from google.protobuf.timestamp_pb2 import Timestamp

from evalfleet.v1 import evals_pb2, results_pb2
from fleet.core import limits
from fleet.core.paging import PageRequest
from sandbox.evals.eval import Eval
from sandbox.language.problems import Problem
from sandbox.runs.run import Result, Run, RunFinding
from sandbox.sessions.model import time_text

type Fields = dict[str, Any]


@singledispatch
def other_fields(record: object) -> Fields:
    """Return the fields of a record's message that are not just its attributes of those names.

    A type of record that has any registers a function here.
    """
    return {}


def message_from[M: Message](kind: type[M], source: object, **given: Any) -> M:
    """Make a message of a record, or of a dict of some fields, and so on for those within it."""
    return kind(**_arguments(kind.DESCRIPTOR, source, given))


def _arguments(descriptor: Any, source: object, given: Fields) -> Fields:
    if isinstance(source, dict):
        found = source | given
    else:
        found = other_fields(source) | given
        found |= {name: getattr(source, name) for name in _names(descriptor) if name not in found}
    for name, field in _enums_and_messages(descriptor).items():
        if (value := found.get(name)) is None:
            continue
        if field.is_repeated:
            found[name] = [_argument(field, each) for each in value]
        else:
            found[name] = _argument(field, value)
    return found


def _argument(field: Any, value: Any) -> Any:
    if field.enum_type:
        return enum_value(field.enum_type, value)
    if isinstance(value, str):  # Runs and events keep their times as text.
        return datetime.fromisoformat(value)
    if isinstance(value, (Message, datetime)):
        return value
    return _arguments(field.message_type, value, {})


def plain(message: Message) -> Any:
    """Return every field as `--json` prints it, with None for an optional one that is unset."""
    if isinstance(message, Timestamp):
        return time_text(message.ToDatetime(UTC))
    found: Fields = {}
    for name, has_presence, convert in _readers(message.DESCRIPTOR):
        if has_presence and not message.HasField(name):
            found[name] = None
        else:
            found[name] = convert(getattr(message, name)) if convert else getattr(message, name)
    return found


@cache
def _readers(descriptor: Any) -> list[tuple[str, bool, Callable[[Any], Any] | None]]:
    return [(field.name, field.has_presence, _reader(field)) for field in descriptor.fields]


def _reader(field: Any) -> Callable[[Any], Any] | None:
    """Return what makes a field's value plain, or None if it is plain already."""
    if _is_map(field):
        return lambda entries: dict(sorted(entries.items()))
    if field.is_repeated:
        return (lambda items: [plain(each) for each in items]) if field.message_type else list
    if field.enum_type:
        return partial(enum_word, field.enum_type)
    return plain if field.message_type else None


@cache
def _names(descriptor: Any) -> list[str]:
    return [field.name for field in descriptor.fields]


@cache
def _enums_and_messages(descriptor: Any) -> Fields:
    fields = (field for field in descriptor.fields if not _is_map(field))
    return {field.name: field for field in fields if field.enum_type or field.message_type}


def _is_map(field: Any) -> bool:
    return bool(field.message_type and field.message_type.GetOptions().map_entry)


@cache
def _words(enum: Any) -> dict[int, str]:
    prefix = enum.values[0].name.removesuffix("UNSPECIFIED")
    return {each.number: each.name.removeprefix(prefix).lower() for each in enum.values} | {0: ""}


@cache
def enum_value(enum: Any, word: str) -> Any:
    """Return the number for a word in an enum's descriptor. The empty word is unspecified."""
    return {own: number for number, own in _words(enum).items()}[word]


def enum_word(enum: Any, number: int) -> str:
    """Do the reverse of `enum_value`. A number that is unknown is written in digits."""
    return _words(enum).get(number, str(number))


def optional(message: Message, name: str) -> Any:
    """Return a field's value, or None if it is not set."""
    return getattr(message, name) if message.HasField(name) else None


def page_request(message: Any, most: int = limits.PAGE_SIZE) -> PageRequest:
    """Return the page that a listing's request asks for, of at most so many items."""
    return PageRequest.of(message.page_size, message.page_token, most)


def eval_fields(message: evals_pb2.Eval) -> Fields:
    """Return an Eval message's fields in the form that `sandbox.language.check` takes."""
    fields: Fields = plain(message)
    for name in "key", "version", "result", "code", "condition":
        fields[name] = fields[name] or None
    return fields | {"language": message.language or "expression"}


def eval_message(eval_: Eval) -> evals_pb2.Eval:
    """Return an eval as a message, with its timeout capped to fit a double."""
    timeout = eval_.timeout_seconds and min(eval_.timeout_seconds, 1e300)  # TOML allows more
    language = "" if eval_.language == "expression" else eval_.language
    return message_from(evals_pb2.Eval, eval_, timeout_seconds=timeout, language=language)


def problem_of(message: evals_pb2.Problem) -> Problem:
    """Return the problem that a message describes."""
    return Problem(**plain(message))


def run_of(message: results_pb2.Run) -> Run:
    """Return the run that a message describes."""
    fields = plain(message)
    fields["results"] = [Result(**each) for each in fields["results"]]
    fields["findings"] = [RunFinding(**each) for each in fields["findings"]]
    return Run(**fields)
