"""The `[[tests]]` of an eval file: sessions, and what the eval should give on them."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from sandbox.guest.results import FINDINGS_PER_RUN, InvalidResult, check_label
from sandbox.language.check import FIELD_NAMES
from sandbox.language.problems import Problem, did_you_mean

type Expected = bool | float | Literal["skipped"]

_EXAMPLES = {"sessions": '"sessions/refund.json"', "expect": "true"}
_NAMES = "sessions", "session", "expect", "findings"
WHOLE_SESSION: Literal["session"] = "session"
_FINDING = '{step = 5, category = "search failed"}'


class ExpectedFinding(NamedTuple):
    """A finding at a step, or at the whole session. If `step` is None, it may be anywhere."""

    category: str
    step: int | Literal["session"] | None = None


@dataclass(frozen=True)
class EvalTest:
    """Expects a value, findings or both on every session at a path, or on one `session`."""

    number: int  # Its place among the file's tests, from 1.
    sessions: str  # A path from the eval file's folder.
    expect: Expected | None = None
    session: str | None = None
    findings: tuple[ExpectedFinding, ...] | None = None  # all of them, in any order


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
            if "findings" in table:
                table = table | {"findings": tuple(map(_expected_finding, table["findings"]))}
            tests.append(EvalTest(number, **table))
    return tests, problems


def _expected_finding(entry: str | dict[str, Any]) -> ExpectedFinding:
    return ExpectedFinding(entry) if isinstance(entry, str) else ExpectedFinding(**entry)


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
        elif name == "findings":
            yield from _faults_of_findings(value, table.get("expect"))
    for name, example in _EXAMPLES.items():
        if name not in table and not (name == "expect" and "findings" in table):
            yield f"`{name}` is missing; for example {name} = {example}"


def _faults_of_findings(entries: object, expect: object) -> Iterator[str]:
    if not isinstance(entries, list):
        yield f"findings must be a list, such as [{_FINDING}], or [] for none"
    elif len(entries) > FINDINGS_PER_RUN:
        yield f"a run keeps {FINDINGS_PER_RUN} findings, so a test cannot expect more"
    elif entries and expect == "skipped":
        yield "a run that is skipped has no findings; leave them out"
    else:
        for number, entry in enumerate(entries, 1):
            if fault := _fault_of_a_finding(entry):
                yield f"finding {number}: {fault}"


def _fault_of_a_finding(entry: object) -> str | None:
    if isinstance(entry, str):
        entry = {"category": entry}
    if not isinstance(entry, dict):
        return f"write a category in quotes, or a table such as {_FINDING}"
    for name in entry:
        if name not in ExpectedFinding._fields:
            advice = did_you_mean(name, ExpectedFinding._fields, "give `category` and `step`")
            return f"unknown field `{name[:80]}`; {advice}"
    if "category" not in entry:
        return f"`category` is missing; for example {_FINDING}"
    step = entry.get("step", WHOLE_SESSION)
    if step != WHOLE_SESSION and not (type(step) is int and step >= 1):
        return 'step must be a whole number from 1, or "session" for the whole session'
    try:
        check_label(entry["category"], "category")
    except InvalidResult as error:
        return str(error)
    return None


def _can_be_expected(value: object) -> bool:
    if not isinstance(value, int | float):
        return value == "skipped"
    try:
        return math.isfinite(value)
    except OverflowError:
        return False


def _error(number: int, message: str) -> Problem:
    return Problem("error", "tests", number, 1, "invalid_test", message)
