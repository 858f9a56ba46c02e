"""Checks a whole eval and reports every problem at once."""

import hashlib
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from dataclasses import fields as fields_of
from typing import Any

from sandbox import limits
from sandbox.evals.eval import LANGUAGES, Eval, Language, Program
from sandbox.guest.results import KEY_RULE, InvalidResult, checked_labels, is_key
from sandbox.language.checker import CPU_SECONDS, Checker, TooComplex
from sandbox.language.compiler import Compiled, compile_field
from sandbox.language.problems import Problem, did_you_mean
from sandbox.runs.result_kinds import RESULT_KINDS

FIELD_NAMES = [field.name for field in fields_of(Eval)]
SOURCE_BYTES = {"condition": limits.CONDITION_BYTES, "code": limits.CODE_BYTES}
_EXAMPLES = {
    "key": '"tool_success"',
    "version": '"1.0.0"',
    "result": '"score"',
    "code": '"EvalResult(score=Score(1))"',
}


@dataclass(frozen=True)
class Report:
    """What a check found. There is a `program` unless some problem is an error."""

    problems: list[Problem]
    portable: bool = False
    program: Program | None = None

    @property
    def ok(self) -> bool:
        """Tell whether the eval was accepted."""
        return self.program is not None


def check_eval(fields: Mapping[str, Any], checker: Checker) -> Report:
    """Check and compile an eval. `fields` may hold anything at all, as they do in a file."""
    fields = {name: value for name, value in fields.items() if value is not None}
    if isinstance(fields.get("condition"), str) and not fields["condition"].strip():
        del fields["condition"]
    problems = list(field_problems(fields))
    problems += [
        _error(name, "missing_field", f"`{name}` is missing; for example {name} = {example}")
        for name, example in _EXAMPLES.items()
        if name not in fields
    ]
    if fields.get("language") == "function" and not checker.function_evals:
        message = "this server's operator has turned function evals off; write one expression"
        problems.append(_error("language", "functions_off", message))
    faulty = {problem.field for problem in problems if problem.severity == "error"}
    lead = None if faulty & {"key", "result"} else (fields["key"], fields["result"])
    compiled = {}
    if "condition" in fields and "condition" not in faulty:
        compiled["condition"] = _compile(checker, "condition", fields["condition"])
    if "code" in fields and not faulty & {"code", "language"}:
        compiled["code"] = _compile(checker, "code", fields["code"], lead, language_of(fields))
    problems += [problem for each in compiled.values() for problem in each.problems]
    if any(problem.severity == "error" for problem in problems):
        return Report(problems)
    bytecode = {name: each.bytecode or b"" for name, each in compiled.items()}
    eval_ = Eval(**{**fields, "labels": sorted(fields.get("labels", ()))})
    views = frozenset(view for each in compiled.values() for view in each.views)
    keys, libraries = compiled["code"].result_keys, compiled["code"].libraries
    digest = b""
    if "condition" in compiled and compiled["condition"].reads_only_identity:
        digest = hashlib.sha256(fields["condition"].encode(errors="surrogatepass")).digest()
    condition = bytecode.get("condition")
    program = Program(eval_, condition, bytecode["code"], views, keys, libraries, digest)
    return Report(problems, all(each.portable for each in compiled.values()), program)


def language_of(fields: Mapping[str, Any], field: str = "code") -> Language:
    """Return the language of one of an eval's sources. A condition is always an expression."""
    return "function" if (field, fields.get("language")) == ("code", "function") else "expression"


def field_problems(fields: Mapping[str, Any]) -> Iterator[Problem]:
    """Give what is wrong with the given fields, short of parsing any source."""
    for name, value in fields.items():
        if name not in FIELD_NAMES:
            advice = did_you_mean(name, FIELD_NAMES, f"an eval has {', '.join(FIELD_NAMES)}")
            yield _error(name, "unknown_field", f"unknown field `{name[:80]}`; {advice}")
        elif fault := _fault(name, value):
            yield _error(name, "invalid_field", fault)
        elif name in SOURCE_BYTES and (size := _size(value)) > SOURCE_BYTES[name]:
            limit = SOURCE_BYTES[name] // limits.KIB
            yield _error(name, "too_large", f"{name} is {size:,} bytes; the limit is {limit} KiB")
        elif name == "timeout_seconds" and value > limits.TIMEOUT_SECONDS:
            message = f"a run may take at most {limits.TIMEOUT_SECONDS:g} s, so that limit applies"
            yield Problem("warning", name, 1, 1, "timeout_capped", message)


def _fault(name: str, value: Any) -> str | None:
    if name == "timeout_seconds":
        sound = type(value) in (int, float) and 0 < value < math.inf
        return None if sound else "timeout_seconds must be a number above 0"
    if name == "sample":
        sound = type(value) in (int, float) and 0 < value <= 1
        return None if sound else "sample must be a share above 0 and at most 1, such as 0.1"
    if name == "labels":
        if not isinstance(value, list | tuple):
            return 'labels must be a list, such as ["tools"]'
        try:
            checked_labels(value)
        except InvalidResult as error:
            return str(error)
        return None
    if not isinstance(value, str):
        return f"{name} must be text; put it in quotes"
    if name == "key" and not is_key(value):
        return f"key {KEY_RULE}"
    if name == "result" and value not in RESULT_KINDS:
        advice = did_you_mean(value, RESULT_KINDS, "")
        return f"result must be score, metric or assertion; {advice}".removesuffix("; ")
    if name == "language" and value not in LANGUAGES:
        return 'language must be "expression" or "function"'
    if name == "version" and not (
        value.isprintable() and " " not in value and 0 < _size(value) <= limits.VERSION_BYTES
    ):
        return f"version must be 1 to {limits.VERSION_BYTES} bytes, without whitespace or controls"
    if name == "name" and (
        _size(value) > limits.NAME_BYTES
        or any(c < " " or c == "\x7f" or "\ud800" <= c <= "\udfff" for c in value)
    ):
        return f"name must be one line of at most {limits.NAME_BYTES} bytes"
    return None


def _compile(
    checker: Checker,
    field: str,
    source: str,
    lead: tuple[str, str] | None = None,
    language: Language = "expression",
) -> Compiled:
    try:
        return checker.call(compile_field, field, source, lead, language)
    except TooComplex:
        message = f"Python could not compile this within {CPU_SECONDS} s; make it simpler"
        return Compiled([_error(field, "too_complex", message)])


def _size(text: str) -> int:
    return len(text.encode(errors="surrogatepass"))


def _error(field: str, code: str, message: str) -> Problem:
    return Problem("error", field, 1, 1, code, message)
