"""Format, fix and the profile's warnings, on function evals."""

import pytest

from authoring.profiles.coverage import needs_of
from authoring.repair.fix import fix
from authoring.repair.formatting import format_eval
from authoring.trials.trying import lint
from sandbox.evals.eval import Eval
from tests.sandbox.language.test_functions import module
from tests.support.common import fields


def function(body, top=""):
    return fields(module(body, top), language="function", result="metric")


def test_format_treats_the_code_as_a_module_and_the_condition_as_an_expression(checker):
    code = "  import re\n  def evaluate( session ):\n    ''' Count. '''\n    return 1\n"
    formatted = format_eval(fields(code, language="function", condition="1>0"), checker)
    assert formatted.sources == {
        "condition": "1 > 0",
        "code": 'import re\n\n\ndef evaluate(session):\n    """Count."""\n    return 1\n',
    }


@pytest.mark.parametrize(
    ("body", "codes"),
    [
        ("for c in session.tool_calls:\n    c.name == 'websearch'\nreturn 1", ["unknown_value"]),
        ("calls = session.tool_calls\nreturn 1 / len(calls)", ["division_by_zero"]),
        ("calls = session.tool_calls\nif not calls:\n    return 0\nreturn 1 / len(calls)", []),
        ("try:\n    return 1 / session.event_count\nexcept Exception:\n    return 0", []),
        ("for e in session.events:\n    e.payload.get('eror')\nreturn 1", ["unknown_key"]),
        ("for e in session.events:\n    e.payload['mine'] = 1\nreturn 1", []),
        ("for e in session.events:\n    e = {}\n    e.get('x')\nreturn 1", []),
    ],
)
def test_warnings_follow_values_through_statements(checker, profile, body, codes):
    assert [each.code for each in lint(function(body), profile, checker).problems] == codes


def test_what_a_function_reads_is_known():
    needs = needs_of(
        Eval(**function("n = session.count('error')\nreturn n + session.input_tokens"))
    )
    assert (needs.event_types, needs.views) == ({"error"}, {"input_tokens"})


def test_fix_repairs_names_and_adds_a_missing_import(context, wait, sessions):
    broken = function("calls = session.toolcalls\nreturn math.sqrt(lenn([c.args for c in calls]))")
    fixed = wait(fix(context, None, broken, sessions[:1]))
    assert fixed.tried.ok and fixed.fields["code"].startswith("import math\n")
    assert "math.sqrt(len([c.arguments for c in calls]))" in fixed.fields["code"]


def test_fix_gives_a_module_its_language(context, wait, sessions):
    code = module("return math.pi", "import math")
    fixed = wait(fix(context, None, fields(f"```python\n{code}```", result="metric"), sessions[:1]))
    assert (fixed.fields["language"], fixed.tried.ok) == ("function", True)
