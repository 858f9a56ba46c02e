import ast

import pytest

from authoring.recipes.catalog import RECIPES, new_eval
from authoring.repair.fix import fix
from authoring.repair.repairs import with_key
from authoring.trials.compare import compare
from sandbox.language.check import check_eval, language_of
from tests.support.common import fields

COUNT = 'session.count("tool_use")'


def metric(value):
    return f'EvalResult(metrics={{"check": {value}}})'


@pytest.mark.parametrize(
    ("kind", "broken", "mended"),
    [
        ("metric", metric("lenn(sesion.evnts)"), metric("len(session.events)")),
        ("metric", f"Here it is:\n```python\n{metric(1)}\n```", metric(1)),
        ("metric", f"return {metric(1)}", metric(1)),
        (
            "metric",
            f"a = 1; b = a, 2\nreturn {metric('b[0]')}",
            f"(a := 1, b := (a, 2), {metric('b[0]')})[-1]",
        ),
        ("metric", f"def evaluate(session):\n    return {metric(1)}", metric(1)),
        (
            "metric",
            metric('len([e["payload"].get("eror") or e.get("output") for e in session.events])'),
            metric(
                'len([e.payload.get("error") or e.payload.get("output") for e in session.events])'
            ),
        ),
        (
            "metric",
            metric('len([(c["tool_name"], c.args) for c in tool_calls if c.name == "Web_Search"])'),
            metric(
                'len([(c.name, c.arguments) for c in session.tool_calls if c.name == "web_search"])'
            ),
        ),
        (
            "metric",
            metric("len([(c.arguments or {}).get('qery') for c in session.toolcalls])"),
            metric("len([(c.arguments or {}).get('query') for c in session.tool_calls])"),
        ),
        ("metric", COUNT, metric(COUNT)),
        ("assertion", f"{COUNT} > 1", f'EvalResult(assertions={{"check": {COUNT} > 1}})'),
        ("score", f"{COUNT} > 1", f"EvalResult(score=Score(float({COUNT} > 1)))"),
        (
            "score",
            "EvalResult(score=0.5, reason='é')",
            "EvalResult(score=Score(0.5), reasoning='é')",
        ),
        ("metric", 'EvalResult(metrics={"other": 1})', metric(1)),
        ("metric", metric(f"1 / {COUNT}"), metric(f"1 / max(1, {COUNT})")),
    ],
)
def test_mechanical_repairs(context, wait, sessions, kind, broken, mended):
    fixed = wait(fix(context, None, fields(broken, result=kind), sessions[:1]))
    assert ast.dump(ast.parse(fixed.fields["code"])) == ast.dump(ast.parse(mended))
    assert fixed.tried.ok and fixed.changes and fixed.diff.startswith("--- code")


@pytest.mark.parametrize(
    "code",
    [
        metric("len([e for e in session.events if e.payload.get('tool_name') == 'send_emails'])"),
        "import os\nos.getpid()",
        metric("[1 , 2][5]"),
    ],
)
def test_it_leaves_alone_what_it_cannot_be_sure_of(context, wait, sessions, code):
    fixed = wait(fix(context, None, fields(code, result="metric"), sessions[:1]))
    assert (fixed.fields["code"], fixed.changes, fixed.diff) == (code, [], "")


def test_a_try_out_meets_the_edge_sessions_behind_a_condition(context, wait, sessions):
    chosen = [each for each in sessions if each.agent_id == "support"][:2]
    code = "EvalResult(score=Score(session.event_count / session.event_count))"
    tried = wait(context.try_out(fields(code, condition='session.agent_id == "support"'), chosen))
    assert [run.status for run in tried.runs] == ["succeeded"] * 2
    assert [run.error_code for run in tried.edge_runs] == ["eval_error", None]
    assert [problem.code for problem in tried.problems] == ["division_by_zero"]
    assert "same value (1)" in tried.notes[0]


def test_compare(forking_jails, wait, sessions):
    def version(scale, limit, **more):
        score = f"Score(session.event_count / {scale}, passed=session.event_count < {limit})"
        return forking_jails.program(f"EvalResult(score={score})", **more)

    chosen = sessions[:12]
    new = version(200, 35, condition="session.event_count > 15")
    found = wait(compare(forking_jails.runner, version(100, 25), new, chosen))
    both = sorted(len(each.events) for each in chosen if len(each.events) > 15)
    assert (found.sessions, found.changed, found.status_changed) == (12, 12, 12 - len(both))
    assert found.now_passing == len(found.flipped) == sum(25 <= size < 35 for size in both) > 0
    assert found.mean_shift == pytest.approx(-sum(both) / len(both) / 200)
    assert [round(pair.old.results[0].number * 100) for pair in found.moved_most] == both[::-1]

    other_kind = forking_jails.program(metric(1), result="metric")
    found = wait(compare(forking_jails.runner, version(100, 25), other_kind, chosen[:2]))
    assert (found.changed, found.mean_shift, found.moved_most) == (2, None, [])


@pytest.mark.parametrize("recipe", RECIPES.values(), ids=RECIPES)
def test_a_recipes_code_is_refused_under_another_key_until_it_is_renamed(checker, recipe):
    drafted = new_eval(recipe.name, recipe.example_values).fields
    moved = drafted | {"key": "moved"}
    code = with_key(
        drafted["code"], language_of(drafted), ("moved", drafted["result"]), [drafted["key"]]
    )
    names_its_key = f'"{drafted["key"]}":' in drafted["code"]
    assert check_eval(moved, checker).ok != names_its_key
    assert check_eval(moved | {"code": code}, checker).ok
    assert f'"{drafted["key"]}":' not in code
