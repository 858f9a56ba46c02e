"""Converts between records and protobuf messages, for gRPC and for the command.

A message's fields have the names of its record's attributes. `message_from` goes one way and
`plain` the other. Outside a message, an enum's value is a lower-case word, such as "timed_out".
"""

from datetime import UTC, datetime
from functools import cache, singledispatch
from typing import Any

from google.protobuf.message import Message
from google.protobuf.timestamp_pb2 import Timestamp

from evalfleet.v1 import evals_pb2, results_pb2
from fleet.core import limits
from fleet.core.paging import PageRequest
from sandbox.evals.eval import Eval
from sandbox.language.problems import Problem
from sandbox.runs.run import Result, Run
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
        for name in descriptor.fields_by_name:
            if name not in found:
                found[name] = getattr(source, name)
    for field in _enums_and_messages(descriptor):
        if (value := found.get(field.name)) is not None:
            found[field.name] = (
                [_argument(field, each) for each in value]
                if field.is_repeated
                else _argument(field, value)
            )
    return found


def _argument(field: Any, value: Any) -> Any:
    if field.enum_type:
        return enum_value(field.enum_type, value)
    if isinstance(value, str):  # Runs and events keep their times as text.
        return datetime.fromisoformat(value)
    if isinstance(value, Message | datetime):
        return value
    return _arguments(field.message_type, value, {})


@cache
def _enums_and_messages(descriptor: Any) -> list[Any]:
    return [f for f in descriptor.fields if f.enum_type or (f.message_type and not _is_map(f))]


def _is_map(field: Any) -> bool:
    return bool(field.message_type and field.message_type.GetOptions().map_entry)


def plain(message: Message) -> Any:
    """Return every field as `--json` prints it, with None for an optional one that is unset."""
    if isinstance(message, Timestamp):
        return time_text(message.ToDatetime(UTC))
    return {field.name: _plain_field(message, field) for field in message.DESCRIPTOR.fields}


def _plain_field(message: Message, field: Any) -> Any:
    if field.has_presence and not message.HasField(field.name):
        return None
    value = getattr(message, field.name)
    if field.is_repeated:
        if _is_map(field):
            return dict(sorted(value.items()))
        return list(map(plain, value) if field.message_type else value)
    if field.enum_type:
        return enum_word(field.enum_type, value)
    return plain(value) if field.message_type else value


def _prefix(enum: Any) -> str:
    return str(enum.values[0].name).removesuffix("UNSPECIFIED")


def enum_value(enum: Any, word: str) -> Any:
    """Return the number for a word in an enum's descriptor. The empty word is unspecified."""
    return enum.values_by_name[_prefix(enum) + word.upper()].number if word else 0


def enum_word(enum: Any, number: int) -> Any:
    """Do the reverse of `enum_value`. A number that is unknown is written in digits."""
    if number not in enum.values_by_number:
        return str(number)
    return enum.values_by_number[number].name.removeprefix(_prefix(enum)).lower() if number else ""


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
    return Run(**fields | {"results": [Result(**each) for each in fields["results"]]})
