"""What a function eval may say, and what it gives."""

import builtins
import collections
import datetime
import difflib
import functools
import json
import re
import types
from contextlib import suppress

import pytest

from examples import synthetic
from sandbox.guest.evaluate import RESULT_TYPES
from sandbox.guest.functions import FUNCTION_BUILTINS, LIBRARIES, Library
from sandbox.guest.results import Assertion, ConditionResult, EvalResult, Metric, Score
from sandbox.guest.session import Session
from sandbox.jail.handover import SealedSession
from sandbox.language.check import check_eval
from sandbox.language.checker import Checker
from sandbox.language.function_vocabulary import ATTRIBUTES, LIBRARY_NAMES
from sandbox.sessions.parse import session_from_document
from sandbox.sessions.views.items import VIEWS
from tests.support.common import document, event, fields


def module(body, top=""):
    indented = "".join(f"    {line}\n" for line in body.splitlines())
    return f"{top}\ndef evaluate(session):\n{indented}"


def run(jails, body, top="", session=None, **more):
    return jails.run(module(body, top), session, language="function", **more)


@pytest.mark.parametrize(
    ("top", "line", "code", "advice"),
    [
        ("import os", "1", "forbidden_import", "may import re, json"),
        ("import json.decoder", "1", "forbidden_import", "json.decoder"),
        ("from . import re", "1", "forbidden_import", "cannot be imported"),
        ("import random", "1", "forbidden_import", "same result"),
        ("from re import *", "1", "forbidden_syntax", '"*"'),
        ("from re import enum", "1", "unknown_attribute", "re.enum"),
        ("from json import _default_decoder", "1", "private_name", "underscore"),
        ("from functools import wraps", "1", "unknown_attribute", "it has cache"),
        ("import json", "json.codecs", "unknown_attribute", "json.codecs"),
        ("import json as j", "j.load", "unknown_attribute", "mean `loads`"),
        ("import statistics", "statistics.random", "unknown_attribute", "not allowed"),
        ("import re", "[re]", "library_as_value", "re.NAME"),
        ("import re", "re = 1", "library_as_value", "another name"),
        ("import re", "lambda re: 1", "library_as_value", "another name"),
        ("import re\nimport json as re", "1", "library_as_value", "another name"),
        ("from datetime import datetime", "datetime.now()", "unknown_attribute", "no clock"),
        ("from datetime import date", "date.today()", "unknown_attribute", "no clock"),
        ("", "re.search('a', 'b')", "unknown_name", "add `import re`"),
        ("", "Counter()", "unknown_name", "from collections import Counter"),
        ("", "().__class__", "private_name", "underscore"),
        ("", "__import__('os')", "private_name", "underscore"),
        ("", "x: __import__('os') = 1", "private_name", "underscore"),
        ("def _helper(): pass", "1", "private_name", "underscore"),
        ("", "global __builtins__", "private_name", "underscore"),
        ("", "(x for x in ()).gi_frame", "forbidden_syntax", "restricted"),
        ("", "'{0.x}'.format(session)", "unknown_attribute", "f-string"),
        ("", "str.format_map", "unknown_attribute", "f-string"),
        ("", "type(session)", "unknown_name", "isinstance"),
        ("", "getattr(session, 'a')", "unknown_name", "payload.get"),
        ("", "print(1)", "unknown_name", "reasoning"),
        ("", "eval('1')", "unknown_name", "eval"),
        ("", "session.agent_id = 'x'", "assignment", "cannot be changed"),
        ("", "session.agent_id += 'x'", "assignment", "cannot be changed"),
        ("", "del session.events", "assignment", "cannot be changed"),
        ("", "session.toolcalls", "unknown_attribute", "mean `tool_calls`"),
        ("", "for c in session.tool_calls: c.args", "unknown_attribute", "mean `arguments`"),
        ("", "for e in session.events: e.payload.size", "unknown_attribute", '.get("size")'),
        ("def helper(): return session", "1", "unknown_name", "pass it on"),
        ("def helper(x): return x", "x", "unknown_name", "`x`"),
        ("class A: pass", "1", "forbidden_syntax", "use functions"),
        ("async def a(): pass", "1", "forbidden_syntax", "async"),
        ("def f[T](): pass", "1", "forbidden_syntax", "TypeVar"),
        ("", "match '':\n    case str(format=f): pass", "forbidden_syntax", "elif"),
        ("", "with session: pass", "forbidden_syntax", "finally"),
        ("", "try: pass\nexcept BaseException: pass", "unknown_name", "use `Exception`"),
        ("", "yield 1", "bad_evaluate", "yield"),
        ("", "break", "syntax", "outside loop"),
        ("", "x = (", "syntax", "not Python"),
    ],
    ids=lambda value: value[:20],
)
def test_refusals(checker, top, line, code, advice):
    report = check_eval(fields(module(f"{line}\nreturn 1", top), language="function"), checker)
    [problem] = [each for each in report.problems if each.severity == "error"]
    assert (problem.code, advice in problem.message) == (code, True), problem


@pytest.mark.parametrize("code", ["x = 1", "def evaluate(): return 1", "def evaluate(a, b): pass"])
def test_it_must_define_evaluate(checker, code):
    report = check_eval(fields(code, language="function"), checker)
    assert not report.ok and "def evaluate(session):" in report.problems[0].message


def test_places_hold_in_code_that_is_indented_as_a_whole(checker, jails):
    code = "\n  def evaluate(session):\n      return 1 / session.evnts\n"
    [problem] = check_eval(fields(code, language="function"), checker).problems
    assert (problem.line, problem.column) == (3, 26)
    failed = jails.run(code.replace("session.evnts", "0"), language="function")
    assert "ZeroDivisionError" in failed.error_message
    assert "line 3, column 14" in failed.error_message


def test_a_path_without_a_result_gets_a_warning(checker):
    def warnings(body):
        report = check_eval(fields(module(body), language="function"), checker)
        assert not report.portable
        return [problem.code for problem in report.problems]

    assert warnings("if session.events:\n    return 1") == warnings("return") == ["no_result"]
    assert warnings("try:\n    return 1\nexcept ValueError:\n    return 0") == []
    assert warnings("return EvalResult(metrics={'a': 1})") == ["no_leading_result"]


def test_the_condition_is_an_expression_and_an_operator_can_turn_functions_off(checker):
    good = fields(module("return 1"), language="function")
    assert not check_eval(good | {"condition": "isinstance(1, int)"}, checker).ok
    assert check_eval(good | {"language": "lua"}, checker).problems[0].field == "language"
    with Checker(function_evals=False) as strict:
        assert [problem.code for problem in check_eval(good, strict).problems] == ["functions_off"]


@pytest.mark.parametrize(
    ("kind", "value", "expected"),
    [
        ("score", "0.25", (0.25, None)),
        ("score", "True", (1, True)),
        ("score", "Score(0.5, passed=False)", (0.5, False)),
        ("score", "EvalResult(Score(0.5))", (0.5, None)),
        ("metric", "7", (7, None)),
        ("metric", "Metric(7, 'ms')", (7, None)),
        ("assertion", "False", (None, False)),
        ("score", "ConditionResult(False, 'no_data')", "no_data"),
        ("score", "ConditionResult(True)", "invalid_result"),
        ("score", "None", "invalid_result"),
        ("score", "2", "invalid_result"),
        ("score", "'1'", "invalid_result"),
        ("metric", "float('nan')", "invalid_result"),
        ("assertion", "1", "invalid_result"),
    ],
)
def test_what_it_may_return(forking_jails, kind, value, expected):
    ran = run(forking_jails, f"return {value}", result=kind)
    leading = [(each.numeric_value, each.bool_value) for each in ran.results]
    assert (leading or [ran.reason_code or ran.error_code]) == [expected]


ORDINARY = """
import collections, difflib, functools, itertools, json, math, re, statistics
from datetime import UTC, datetime

LIMIT: int = 3

@functools.cache
def fibonacci(n: int) -> int | Unknown:
    return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)

def evens():
    yield from (n for n in itertools.count() if n % 2 == 0)

def evaluate(session: Session):
    counts, calls = collections.defaultdict(int), 0
    def note(key):
        nonlocal calls
        calls += 1
        counts[key] += 1
    for _, (first, *rest) in enumerate(zip("aab", "xyz")):
        note(first)
    try:
        json.loads("{")
    except json.JSONDecodeError as error:
        place = error.pos
    seen = [
        dict(counts), calls, place, fibonacci(30), list(itertools.islice(evens(), LIMIT)),
        re.sub(r"(a)", r"<\\1>", "ba"), re.findall("[[a]", "a"), math.isqrt(17),
        statistics.stdev([1, 3, 5]), difflib.SequenceMatcher(None, "abcd", "abce").ratio(),
        datetime.strptime("10 May 2026", "%d %b %Y").replace(tzinfo=UTC).strftime("%A %z"),
        datetime.fromtimestamp(0).isoformat(), sorted("bA", key=str.lower),
    ]
    return EvalResult(Score(1), summary=json.dumps(seen))
"""


def test_ordinary_python_with_every_library(any_jails):
    ran = any_jails.run(ORDINARY, language="function")
    assert json.loads(ran.summary or "0") == [
        *({"a": 2, "b": 1}, 3, 1, 832040, [0, 2, 4], "b<a>", ["a"], 4, 2.0, 0.75),
        *("Sunday +0000", "1970-01-01T00:00:00", ["A", "b"]),
    ], ran.error_message


def test_a_timeout_and_a_lack_of_memory_cannot_be_caught(any_jails):
    def guarded(line, **more):
        body = f"try:\n    {line}\nexcept:\n    pass\nreturn 1"
        return run(any_jails, body, "import re", **more).error_code

    assert guarded("re.match('(a+)+$', 'a' * 99 + 'b')", timeout_seconds=0.5) == "eval_timeout"
    assert guarded("'x' * session.event_count * 10**9") == "memory_limit"


HUGE = "'x' * session.event_count * 10**9"


@pytest.mark.parametrize(
    "body",
    [
        f"try:\n    {HUGE}\nfinally:\n    return 1",
        f"try:\n    1 / 0\nexcept ZeroDivisionError:\n    {HUGE}\nfinally:\n    return 1",
        f"for _ in 'a':\n    try:\n        {HUGE}\n    finally:\n        break\nreturn 1",
        f"try:\n    try:\n        {HUGE}\n    finally:\n        1 / 0\nexcept:\n    return 1",
    ],
)
def test_a_finally_cannot_swallow_a_lack_of_memory(jails, body):
    assert run(jails, body).error_code == "memory_limit"


def test_a_finally_still_runs_after_any_other_error(jails):
    assert run(jails, "try:\n    1 / 0\nfinally:\n    return 1").status == "succeeded"


@pytest.mark.parametrize("character", ['"', "\\", "\n"])
def test_the_largest_result_arrives_even_if_every_character_needs_an_escape(jails, character):
    body = f"""text = {character!r} * 20_000
metric = Metric(1, unit=text[:64], display_value=text, description=text)
metrics = {{f'm{{n}}': metric for n in range(24)}}
return EvalResult(Score(1, description=text), metrics=metrics, reasoning=text, summary=text)"""
    ran = run(jails, body)
    assert len(ran.results) == 25, ran.error_message
    assert ran.results[0].reasoning.startswith(character * 16_000)


def test_garbage_with_cycles_is_collected(jails):
    body = "for _ in range(20_000):\n    ring = ['x' * 50_000 * len('a')]\n    ring.append(ring)"
    assert run(jails, f"{body}\nreturn 1").status == "succeeded"


def test_one_runs_changes_never_reach_another(any_jails):
    body = """seen = session.events[0].payload["seen"] + session.attributes.get("seen", [])
session.events[0].payload["seen"].append(1)
session.attributes["seen"] = [1]
return len(seen)"""
    program = any_jails.program(module(body), language="function", result="metric")
    runs = any_jails.run_programs([program] * 3, document("s1", event("a", seen=[])))
    assert [each.results[0].number for each in runs] == [0, 0, 0]


def values_in_reach():
    """Every name that an eval starts from, and one of each thing that it can make from those."""
    names = [getattr(builtins, name) for name in FUNCTION_BUILTINS.split()]
    names += [value for name in LIBRARIES for value in vars(Library(name)).values()]
    errors = []
    for failing in lambda: json.loads("{"), lambda: re.compile("("), lambda: (1).nothing:
        try:
            failing()
        except Exception as error:
            errors.append(error)
    matcher, match = difflib.SequenceMatcher(None, "ab", "ab"), re.match("(?P<a>a)", "a")
    moment = datetime.datetime(2026, 5, 10, tzinfo=datetime.UTC)
    made = [1, 1.5, 1j, "a", b"a", None, ..., [1], (1,), {1}, {"a": 1}, range(2), slice(1)]
    made += [lambda: 1, (n for n in "a"), list[int], int | None, matcher, match, match.re, moment]
    made += [functools.partial(len), functools.cmp_to_key(max), collections.defaultdict(list)]
    made += [collections.Counter("a"), collections.deque("a"), datetime.timedelta(1)]
    made += [EvalResult(Score(1)), Metric(1), Assertion(True), ConditionResult(True)]
    # A cache takes on the attributes of what it wraps.
    made += [functools.cache(each) for each in names if callable(each)]
    return [*names, *RESULT_TYPES, *errors, *made]


def test_no_attribute_leads_to_a_module_a_frame_code_or_an_unlisted_builtin():
    forbidden = types.ModuleType, types.FrameType, types.CodeType, types.TracebackType
    listed = {*FUNCTION_BUILTINS.split(), "None", "True", "False", "Ellipsis"}
    unlisted = [v for name, v in vars(builtins).items() if name not in listed and callable(v)]
    every_name = ATTRIBUTES.union(*LIBRARY_NAMES.values())
    assert not [name for name in every_name if name.startswith("_")]
    sealed = SealedSession(session_from_document(synthetic.session(1, events=8)), VIEWS)
    starts = [Session(sealed.fd), *values_in_reach()]
    pending, seen = [(each, repr(each)[:40], 0) for each in starts], set()
    while pending:
        value, path, depth = pending.pop()
        assert not isinstance(value, forbidden), path
        assert not any(value is each for each in unlisted), path
        identity = type(value), getattr(value, "__qualname__", None) if callable(value) else None
        if identity in seen and depth > 1:
            continue
        seen.add(identity)
        found = {name: getattr(value, name) for name in every_name if hasattr(value, name)}
        if isinstance(value, tuple | list | dict):
            found |= dict(enumerate(value.values() if isinstance(value, dict) else value))
        if isinstance(value, types.BuiltinMethodType | types.MethodType):
            with suppress(Exception):
                found["()"] = value()
        pending += [(each, f"{path}.{name}", depth + 1) for name, each in found.items()]
    assert len(seen) > 400
