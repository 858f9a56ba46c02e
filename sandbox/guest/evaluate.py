"""Carries out one run: evaluates the condition, then the code, and answers in JSON."""

import builtins
import gc
import marshal

from sandbox.guest.functions import as_result, function_builtins
from sandbox.guest.results import (
    ERROR_MESSAGE_BYTES,
    Assertion,
    ConditionResult,
    EvalResult,
    Finding,
    InvalidResult,
    Metric,
    Score,
    clean_text,
    plain_findings,
    plain_result,
)
from sandbox.guest.skips import NotRecorded, facts_missed, skip_by_condition

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import CodeType
    from typing import Any

BUILTINS = (
    "abs all any bool dict float int len list max min range round set sorted str sum tuple".split()
)
RESULT_TYPES = (EvalResult, Score, Metric, Assertion, Finding, ConditionResult)
_RESULT_NAMES = {kind.__name__: kind for kind in RESULT_TYPES}
_NAMES = {name: getattr(builtins, name) for name in BUILTINS} | _RESULT_NAMES
_FUNCTION_NAMES = function_builtins() | _RESULT_NAMES
_ESCAPES = (("\\", "\\\\"), ('"', '\\"'), ("\t", "\\t"), ("\n", "\\n"), ("\r", "\\r"))
OUT_OF_MEMORY = b'{"error_code":"memory_limit"}'


def answer(
    condition: bytes | None,
    code: bytes,
    lead: tuple[str, str] | None,
    load_session: "Callable[[], object]",
) -> bytes:
    """Evaluate an eval's bytecode, and return its result, skip or failure as JSON.

    Only a function eval has a `lead`, which is the key and the kind of its leading result.
    """
    facts_missed.clear()
    try:
        reply = _answer(condition, code, lead, load_session)
    except NotRecorded:
        reply = b""
    return _json({"unrecorded": facts_missed[0]}).encode() if facts_missed else reply


def _answer(
    condition: bytes | None,
    code: bytes,
    lead: tuple[str, str] | None,
    load_session: "Callable[[], object]",
) -> bytes:
    field = "condition"
    try:
        session = load_session()
        if condition is not None:
            test, scope = marshal.loads(condition)
            if skip := skip_by_condition(test, scope, lambda part: _evaluate(part, session)):
                return _json(skip).encode()
        field = "code"
        if lead is None:
            return _success(_evaluate(marshal.loads(code), session))
        outcome = as_result(_call_evaluate(code, session), *lead)
        if isinstance(outcome, ConditionResult):
            return _json({"reason_code": outcome.reason_code}).encode()
        return _success(outcome)
    except MemoryError:
        return OUT_OF_MEMORY
    except Exception as error:
        try:
            return _json(_failure(error, field)).encode()
        except MemoryError:
            return OUT_OF_MEMORY


def _success(result: "Any") -> bytes:
    reply = {"result": plain_result(result)}
    if result.findings:
        reply["findings"] = plain_findings(result.findings)
    return _json(reply).encode()


def _evaluate(code: "CodeType", session: object) -> object:
    return eval(code, {"__builtins__": {}, "session": session, **_NAMES})


def _call_evaluate(compiled: bytes, session: object) -> object:
    gc.enable()  # Unlike an expression, a function can make cycles.
    names: dict[str, Any] = {"__builtins__": _FUNCTION_NAMES}
    exec(marshal.loads(compiled), names)
    return names["evaluate"](session)


def _failure(error: Exception, field: str) -> "dict[str, Any]":
    try:
        message = str(error)
    except (ValueError, RecursionError):  # a KeyError prints its key, which may be unprintable
        message = "(a value too large to show)"
    if isinstance(error, InvalidResult):
        error_code = "invalid_result"
    else:
        error_code, message = "eval_error", f"{type(error).__name__}: {message}"
    place = None
    trace = error.__traceback__
    while trace:
        if trace.tb_frame.f_code.co_filename == f"<{field}>":
            line, _, offset, _ = list(trace.tb_frame.f_code.co_positions())[trace.tb_lasti // 2]
            place = (line or 1, offset or 0)
        trace = trace.tb_next
    return {
        "error_code": "condition_error" if field == "condition" else error_code,
        "message": clean_text(message, ERROR_MESSAGE_BYTES // 2),
        "place": place,
    }


def _json(value: object) -> str:
    """Return JSON for cleaned text, finite numbers and containers of them."""
    if isinstance(value, str):
        for character, escape in _ESCAPES:
            value = value.replace(character, escape)
        return f'"{value}"'
    if isinstance(value, dict):
        return "{" + ",".join([f"{_json(k)}:{_json(v)}" for k, v in value.items()]) + "}"
    if isinstance(value, tuple):
        return "[" + ",".join([_json(item) for item in value]) + "]"
    return "null" if value is None else repr(value).lower()
