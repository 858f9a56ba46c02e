"""The `[[tests]]` of an eval file: sessions, and what the eval should give on them."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

from sandbox.language.check import FIELD_NAMES
from sandbox.language.problems import Problem, did_you_mean

type Expected = bool | float | Literal["skipped"]

_EXAMPLES = {"sessions": '"sessions/refund.json"', "expect": "true"}
_NAMES = "sessions", "session", "expect"


@dataclass(frozen=True)
class EvalTest:
    """Expects one value on every session at a path, or on the one `session` among them."""

    number: int  # Its place among the file's tests, from 1.
    sessions: str  # A path from the eval file's folder.
    expect: Expected
    session: str | None = None


def read_tests(tables: object) -> tuple[list[EvalTest], list[Problem]]:
    """Return the sound tests, and the problems of the others.

    In place of a line, a problem has the number of its test.
    """
    if not (isinstance(tables, list) and all(isinstance(table, dict) for table in tables)):
        message = "begin each test with a line `[[tests]]`, and give it `sessions` and `expect`"
        return [], [_error(1, message)]
    tests, problems = [], []
    for number, table in enumerate(tables, 1):
        if faults := list(_faults(table)):
            problems += [_error(number, f"test {number}: {fault}") for fault in faults]
        else:
            tests.append(EvalTest(number, **table))
    return tests, problems


def _faults(table: dict[str, Any]) -> Iterator[str]:
    for name, value in table.items():
        if name in FIELD_NAMES:
            yield f"`{name}` is a field of the eval; move it above the first `[[tests]]`"
        elif name not in _NAMES:
            advice = did_you_mean(name, _NAMES, f"a test has {', '.join(_NAMES)}")
            yield f"unknown field `{name[:80]}`; {advice}"
        elif name == "expect" and not _can_be_expected(value):
            yield 'expect must be a finite number, true, false or "skipped"'
        elif name == "sessions" and not (isinstance(value, str) and value and "\0" not in value):
            yield "sessions must be the path of one file or folder, in quotes"
        elif name == "session" and not (isinstance(value, str) and value):
            yield "session must be the id of one session, in quotes"
    for name, example in _EXAMPLES.items():
        if name not in table:
            yield f"`{name}` is missing; for example {name} = {example}"


def _can_be_expected(value: object) -> bool:
    if not isinstance(value, int | float):
        return value == "skipped"
    try:
        return math.isfinite(value)
    except OverflowError:
        return False


def _error(number: int, message: str) -> Problem:
    return Problem("error", "tests", number, 1, "invalid_test", message)
