"""Converts between the sandbox's types and protobuf messages, for gRPC and for the command."""

from datetime import UTC, datetime
from typing import Any

from google.protobuf.internal.enum_type_wrapper import EnumTypeWrapper
from google.protobuf.message import Message
from google.protobuf.timestamp_pb2 import Timestamp

from evalfleet.v1 import evals_pb2, results_pb2
from fleet.core import limits
from fleet.core.errors import Invalid
from fleet.core.paging import PageRequest
from sandbox.evals.eval import Eval
from sandbox.language.problems import Problem
from sandbox.runs.run import Result, Run
from sandbox.sessions.model import time_text


def _prefix(enum: EnumTypeWrapper) -> str:
    return str(enum.Name(0)).removesuffix("UNSPECIFIED")


def enum_value(enum: Any, word: str) -> Any:
    """Return the enum's value for a word, such as RUN_STATUS_TIMED_OUT for "timed_out"."""
    return enum.Value(_prefix(enum) + word.upper())


def enum_word(enum: Any, value: int) -> Any:
    """Return a value's lower-case word: "" if unspecified, and its number if it is unknown."""
    if value not in enum.values():
        return str(value)
    return enum.Name(value).removeprefix(_prefix(enum)).lower() if value else ""


def optional(message: Message, name: str) -> Any:
    """Return a field's value, or None if it is not set."""
    return getattr(message, name) if message.HasField(name) else None


def moment(message: Message, name: str) -> datetime | None:
    """Return a timestamp field in UTC, or None if unset. Raise Invalid if it is out of range."""
    stamp: Timestamp | None = optional(message, name)
    try:
        return None if stamp is None else stamp.ToDatetime(UTC)
    except (ValueError, OverflowError):
        raise Invalid("invalid_time", f"{name} must lie between the years 1 and 9999") from None


def page_request(message: Any, most: int = limits.PAGE_SIZE) -> PageRequest:
    """Return the page that a listing's request asks for, of at most so many items."""
    return PageRequest.of(message.page_size, message.page_token, most)


def message_from[M: Message](kind: type[M], source: object, **changed: Any) -> M:
    """Make a message of the attributes that have its fields' names, but for the `changed` ones."""
    same = kind.DESCRIPTOR.fields_by_name.keys() - changed.keys()
    return kind(**{name: getattr(source, name) for name in same}, **changed)


def eval_fields(message: evals_pb2.Eval) -> dict[str, Any]:
    """Return an Eval message's fields in the form that `sandbox.language.check` takes."""
    return {
        "key": message.key or None,
        "version": message.version or None,
        "result": enum_word(evals_pb2.ResultKind, message.result) or None,
        "code": message.code or None,
        "condition": message.condition or None,
        "name": message.name,
        "labels": list(message.labels),
        "timeout_seconds": optional(message, "timeout_seconds"),
        "sample": optional(message, "sample"),
        "language": message.language or "expression",
    }


def eval_message(eval_: Eval) -> evals_pb2.Eval:
    """Return an eval as a message, with its timeout capped to fit a double."""
    timeout = eval_.timeout_seconds and min(eval_.timeout_seconds, 1e300)  # TOML allows more
    kind = enum_value(evals_pb2.ResultKind, eval_.result)
    language = "" if eval_.language == "expression" else eval_.language
    changed = {"result": kind, "timeout_seconds": timeout, "language": language}
    return evals_pb2.Eval(**vars(eval_) | changed)


def problem_message(problem: Problem) -> evals_pb2.Problem:
    """Return a problem as a message. `problem_of` does the reverse."""
    severity = enum_value(evals_pb2.Severity, problem.severity)
    return evals_pb2.Problem(**vars(problem) | {"severity": severity})


def problem_of(message: evals_pb2.Problem) -> Problem:
    """Return the problem that a message describes."""
    return Problem(
        **_fields(message) | {"severity": enum_word(evals_pb2.Severity, message.severity)}
    )


def run_message(run: Run) -> results_pb2.Run:
    """Return a run and its results as a message. `run_of` does the reverse."""
    results = [
        vars(result) | {"result_kind": enum_value(evals_pb2.ResultKind, result.result_kind)}
        for result in run.results
    ]
    status = enum_value(results_pb2.RunStatus, run.status)
    completed = run.completed_at and datetime.fromisoformat(run.completed_at)
    return message_from(
        results_pb2.Run, run, status=status, results=results, completed_at=completed
    )


def run_of(message: results_pb2.Run) -> Run:
    """Return the run that a message describes, with None for optional fields that are unset."""
    completed_at = moment(message, "completed_at")
    changed = {
        "status": enum_word(results_pb2.RunStatus, message.status),
        "results": [_result_of(result) for result in message.results],
        "completed_at": completed_at and time_text(completed_at),
    }
    return Run(**_fields(message) | changed)


def _result_of(message: results_pb2.Result) -> Result:
    kind = enum_word(evals_pb2.ResultKind, message.result_kind)
    return Result(**{**_fields(message), "result_kind": kind, "labels": list(message.labels)})


def _fields(message: Message) -> dict[str, Any]:
    return {
        field.name: (optional if field.has_presence else getattr)(message, field.name)
        for field in message.DESCRIPTOR.fields
    }
