import ast
import builtins
import inspect

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sandbox.guest.evaluate import BUILTINS
from sandbox.language import policy
from sandbox.language.check import check_eval
from sandbox.language.problems import excerpt
from sandbox.language.syntax import nodes_in
from tests.support.common import ONE, fields


def errors(report):
    return [problem for problem in report.problems if problem.severity == "error"]


@pytest.mark.parametrize(
    ("source", "code", "advice"),
    [
        ("import os", "statement", 'language = "function"'),
        ("def evaluate(session):\n    return 1", "statement", 'language = "function"'),
        ("x = 1\nx", "statement", ":="),
        ("sesion", "unknown_name", "did you mean `session`?"),
        ("session.event_cuont", "unknown_attribute", "did you mean `event_count`?"),
        ("session.assignment_id", "unknown_attribute", "assignment_id"),
        ("[x for x in session.events] + [x]", "unknown_name", "`x`"),
        ("[x for x in x]", "unknown_name", "`x`"),
        ("enumerate(session.events)", "unknown_name", "range(len(items))"),
        ("session.toolcalls", "unknown_attribute", "did you mean `tool_calls`?"),
        ("tool_calls", "unknown_name", "did you mean `session.tool_calls`?"),
        ("[c.tool_name for c in session.tool_calls]", "unknown_attribute", "mean `name`?"),
        ("session.messages[-1].content", "unknown_attribute", "mean `text`?"),
        ("[c.cost for c in session.model_calls]", "unknown_attribute", "a model call has model,"),
        ("[e.error for e in session.events]", "unknown_attribute", '.payload.get("error")'),
        ("session.events[0].payload.name", "unknown_attribute", '.get("name")'),
        ("session.attributes.release", "unknown_attribute", '.get("release")'),
        ("session.text", "unknown_attribute", "a session has"),
        ("().__class__", "private_name", "underscore"),
        ("[_x for _x in ()]", "private_name", "underscore"),
        ("'{0.x}'.format(session)", "unknown_attribute", "f-string"),
        ("f'{session.count}'", "bare_method", "call it"),
        ("[0 for session.agent_id in 'a']", "assignment", "cannot be assigned"),
        ("[0 for session.events[0].payload['a'] in 'a']", "assignment", "cannot be assigned"),
        ("str(x for x in ())", "misplaced_generator", "[...]"),
        ("max((x for x in ()), 1)", "misplaced_generator", "[...]"),
        ("[sum(x for x in ()) for sum in [str]]", "misplaced_generator", "[...]"),
        ("(lambda: 1)()", "misplaced_lambda", "key="),
        ("[max(key=lambda x: x) for max in [dict]]", "misplaced_lambda", "key="),
        ("1 << 2", "forbidden_syntax", "power of 2"),
        ("-" * 201 + "1", "too_deep", "200"),
        ("[(" * 40 + "1" + ") for a in 'b']" * 40, "too_deep", "comprehensions"),
        ("1" + "+1" * 60_000, "too_deep", "sum([...])"),
        ("'\0'", "bad_character", "escape"),
        ("dict(a=1, a=2)", "syntax", "repeated"),
        ("'" + "é" * 65_536 + "'", "too_large", "128 KiB"),
    ],
    ids=lambda value: ascii(value[:30]),
)
def test_refusals(checker, source, code, advice):
    problem = errors(check_eval(fields(source), checker))[0]
    assert (problem.field, problem.code) == ("code", code)
    assert advice in problem.message


@pytest.mark.parametrize(
    "source",
    [
        "sum(1 for e in session.events)",
        "session.final_reply",
        "session.events[0].agent_id",
        "','.join(e.id for e in session.events)",
        "sorted(session.events, key=lambda e: e.ts)",
        "(n := 1) + n",
        "[1 for _ in 'ab']",
        "max(*[1, 2])",
        "{1} & {1} | {2} ^ {3}",
        "2 ** 0.5",
        "[" + "1," * 5001 + "]",
        "session.duration_ms",
        "session.events[0].offset_ms",
    ],
    ids=lambda source: source[:30],
)
def test_extensions_are_accepted_and_not_portable(checker, source):
    report = check_eval(fields(source), checker)
    assert (report.ok, report.portable) == (True, False)


def test_exactly_eighteen_builtins(checker):
    names = [name for name in dir(builtins) if name not in ("True", "False", "None")]
    allowed = [name for name in names if check_eval(fields(name), checker).ok]
    assert allowed == BUILTINS
    assert len(allowed) == 18


def test_all_problems_come_at_once_with_their_places(checker):
    source = '["日本", lenn(session),\n  session.evnts]'
    report = check_eval(fields(source, key="Bad", condition="x", colour="red"), checker)
    assert [(p.field, p.line, p.column) for p in errors(report)] == [
        ("key", 1, 1),
        ("colour", 1, 1),
        ("condition", 1, 1),
        ("code", 1, 8),
        ("code", 2, 11),
    ]
    assert excerpt(source, 1, 8).splitlines()[1] == " " * 9 + "^"


def test_size_limits_are_exact(checker):
    for name, limit in ("code", 128 * 1024), ("condition", 16 * 1024):
        for extra, ok in (0, True), (1, False):
            source = "True #".ljust(limit + extra, "x")
            assert check_eval(fields() | {name: source}, checker).ok == ok


def test_a_long_timeout_is_a_warning_and_sixty_applies(checker):
    report = check_eval(fields(timeout_seconds=600), checker)
    assert [problem.code for problem in report.problems] == ["timeout_capped"]
    assert report.program.eval.timeout == 60


def test_a_likely_failure_is_only_a_warning(checker):
    report = check_eval(fields('[e["payload"] for e in session.events]'), checker)
    assert report.ok
    assert {problem.code for problem in report.problems} == {"not_a_result", "event_as_dict"}


def test_input_that_stalls_the_compiler_does_not_stall_the_checker(checker):
    source = "dict(" + ",".join(f"a{n}=1" for n in range(14_000)) + ")"
    report = check_eval(fields(source), checker)
    assert report.ok or errors(report)[0].code == "too_complex"
    assert check_eval(fields(ONE), checker).ok


TOKENS = """session . events ( ) [ ] { } , : := = * ** for in if else lambda not await yield async
    x _ __x__ f' ' " ''' !r \\ # 1 1e999 0x 1j ... None sum max key EvalResult Score metrics payload
    get é ﬁ 日 ; @ - ```""".split()
TOKENS += "\n\r\f\t \0\ud83d\ufeff"
TEXTS = st.one_of(
    st.text(st.characters()),
    st.builds(str.join, st.sampled_from(["", " "]), st.lists(st.sampled_from(TOKENS), max_size=14)),
)


@settings(max_examples=600)
@given(source=TEXTS)
def test_any_text_gets_an_answer(checker, source):
    report = check_eval(fields(source), checker)
    assert report.ok == (not errors(report))
    for problem in report.problems:
        assert problem.line >= 1 and problem.column >= 1 and problem.message
        assert excerpt(source, problem.line, problem.column).endswith("^")


VALUES = st.recursive(
    st.one_of(st.none(), st.booleans(), st.integers(), st.floats(), st.dates(), TEXTS),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=2),
    max_leaves=3,
)


@settings(max_examples=100)
@given(name=st.sampled_from([*fields(), "name", "labels", "timeout_seconds", "x"]), value=VALUES)
def test_any_field_value_gets_an_answer(checker, name, value):
    report = check_eval(fields() | {name: value}, checker)
    assert report.ok or {problem.field for problem in errors(report)} == {name}


OLD, NEW = (f"EvalResult(metrics={{'{key}': 1}})" for key in ("old", "new"))


@pytest.mark.parametrize(
    ("code", "is_accepted"),
    [
        (OLD, False),
        (f"(n := 1, {OLD} if n else {OLD})[-1]", False),
        (f"{NEW} if session.events else {OLD}", True),
        ("EvalResult(metrics={'old': 1, **{'new': 1}})", True),
        (
            f"def evaluate(s):\n    return {OLD} if s.events else ConditionResult(False)",
            False,
        ),
        (f"def evaluate(s):\n    if s.events:\n        return 1\n    return {OLD}", True),
    ],
)
def test_code_is_refused_only_if_it_can_never_give_the_evals_key(checker, code, is_accepted):
    language = "function" if code.startswith("def") else "expression"
    report = check_eval(fields(code, key="new", result="metric", language=language), checker)
    assert report.ok == is_accepted


def test_the_quick_walk_gives_every_node_in_the_order_of_pythons_own():
    tree = ast.parse(inspect.getsource(policy) + "\nx = {**a, 1: lambda *, b: 0}\nglobal c")
    assert nodes_in(tree) == list(ast.walk(tree))
