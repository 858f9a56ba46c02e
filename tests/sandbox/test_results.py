import pytest

from tests.support.common import ONE, document, event


@pytest.mark.parametrize(
    ("code", "mentions"),
    [
        ("0.5", "must give an EvalResult"),
        ("EvalResult(score=Score(1.5))", "between 0 and 1"),
        ("EvalResult(score=Score(True))", "must be a number"),
        ("EvalResult(score=Score(float('nan')))", "finite"),
        ("EvalResult(score=Score(1), metrics={'m': 10**400})", "too large"),
        ("EvalResult(score=0.5)", "must be a Score"),
        ("[EvalResult(metrics={'check': 1})][0]", "needs score=Score"),
        ("EvalResult(score=Score(1), metrics={'check': 1})", "used twice"),
        ("EvalResult(score=Score(1), metrics={'Bad': 1})", "lower-case"),
        ("EvalResult(score=Score(1), assertions={'a': 1})", "'a': an assertion must be True or"),
        ("EvalResult(score=Score(None))", "the result 'check': a score must be a number, not None"),
        ("EvalResult(Score(1), {'a': 1, 'b': Metric(session.input_tokens)})", "the result 'b': "),
        ("EvalResult(Score(1), {k: None for k in 'xy'})", "the result 'x': "),
        ("EvalResult(score=Score(1), metrics={f'm{n}': n for n in range(25)})", "limit is 25"),
    ],
)
def test_a_broken_rule_is_an_invalid_result(jails, code, mentions):
    run = jails.run(code)
    assert run.error_code == "invalid_result"
    assert mentions in run.error_message


def test_the_leading_result_comes_first_with_the_reasoning(jails):
    code = """EvalResult(metrics={"a": 1, "check": Metric(2, "ms")}, assertions={"b": False},
        reasoning="why", labels=["z", "y"])"""
    results = jails.run(code, result="metric").results
    assert [(r.result_key, r.shown, r.reasoning, r.labels) for r in results] == [
        ("check", "2 ms", "why", ["y", "z"]),
        ("a", "1", None, ["y", "z"]),
        ("b", "not passed", None, ["y", "z"]),
    ]


def test_free_text_never_costs_a_result(jails):
    session = document("s", event("reply", text="\x1b[1m\0\ud83d\tok"))
    code = """EvalResult(score=Score(1, display_value="é" * 200, description=""),
        reasoning=session.events[0].payload["text"])"""
    [result] = jails.run(code, session).results
    assert result.reasoning == "\ufffd[1m\ufffd\ufffd\tok"
    assert result.display_value == "é" * 126 + "…"
    assert result.description is None


@pytest.mark.parametrize(
    ("condition", "verdict"),
    [
        ("True", ("succeeded", None, None)),
        ("False", ("skipped", "condition_false", None)),
        ("ConditionResult(False, 'too_short')", ("skipped", "too_short", None)),
        ("1 / 0 > 0", ("failed", None, "condition_error")),
        ("session.event_count", ("failed", None, "condition_error")),
    ],
)
def test_conditions(jails, condition, verdict):
    run = jails.run(ONE, condition=condition)
    assert (run.status, run.reason_code, run.error_code) == verdict


def test_events_keep_their_order_and_times_across_types(any_jails):
    events = [event(kind, f"2026-05-10T14:00:0{n}+02:00", n=n) for n, kind in enumerate("abab")]
    shown = "[(e.id, e.offset_ms, e.payload['n']) for e in session.events], session.ended_at"
    run = any_jails.run(
        f"EvalResult(score=Score(1), summary=str(({shown})))", document("s", *events)
    )
    expected = [(str(n + 1), n * 1000.0, n) for n in range(4)], "2026-05-10T12:00:03.000000Z"
    assert run.summary == str(expected)
