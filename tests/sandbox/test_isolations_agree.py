"""A jail for each session gives every eval the verdict that a jail of its own gives."""

import random
from dataclasses import replace

import pytest

from tests.support.common import HOG, SPIN, document, event

NESTED = "[(x := [x]) for _ in range(100000)] and x"
TROUBLE = {
    "spins": {"code": SPIN, "timeout_seconds": 0.2},
    "exhausts its memory": {"code": HOG},
    "recurses": {"code": f"EvalResult(Score(1), summary=str([x := [], {NESTED}][1]))"},
    "runs off its stack": {
        "code": "EvalResult(Score(len({[x := (), [x := (x,) for _ in range(500000)], x][2]})))"
    },
    "leaves a name in the codecs' cache": {
        "code": "EvalResult(Score(len('x'.encode('c' * session.event_count * 10**5))))"
    },
    "a function that changes a payload": {
        "language": "function",
        "code": "def evaluate(session):\n    session.events[0].payload.clear()\n    return True",
    },
    "a function that recurses": {
        "language": "function",
        "code": "def evaluate(session):\n    return evaluate(session)",
    },
}
ORDINARY = [
    {"code": "EvalResult(Score(1), summary=str(session.events[0].payload))"},
    {"code": "EvalResult(Score(1), summary=str({e.event_type for e in session.events}))"},
    {"code": "EvalResult(Score(1 / 0))"},
    {"code": "EvalResult(Score(1), summary=str(x := len(session.tool_calls)))"},
    {"code": "EvalResult(Score(1), summary=str(x if session.event_count else (x := 1)))"},
    {"code": "EvalResult(Score(1), summary=str(session.messages))"},
    {"code": "EvalResult(Score(0), findings=[Finding(session.tool_calls[0], 'a', '\\n\\t')])"},
    {"code": "EvalResult(Score(1))", "condition": "session.agent_id == 'another'"},
]
SESSION = document("s", event("tool_use", tool_name="a"), event("note"), unrecorded=["messages"])


def verdict(run):
    return replace(run, duration_ms=0)


@pytest.fixture(scope="module")
def alone(jails):
    programs = [jails.program(**each) for each in (*TROUBLE.values(), *ORDINARY)]
    return list(zip(programs, map(verdict, jails.run_programs(programs, SESSION)), strict=True))


def test_the_troublemakers_make_trouble(alone):
    assert [run.error_code for _, run in alone[: len(TROUBLE)]] == [
        *("eval_timeout", "memory_limit", "eval_error", "memory_limit", "eval_error"),
        *(None, "eval_error"),
    ]


@pytest.mark.parametrize("seed", range(8))
def test_any_mixture_of_evals_gives_the_verdicts_that_each_has_alone(forking_jails, alone, seed):
    chance = random.Random(seed)
    mixture = chance.sample(alone[: len(TROUBLE)], 4) + chance.choices(alone[len(TROUBLE) :], k=16)
    chance.shuffle(mixture)
    runs = forking_jails.run_programs([program for program, _ in mixture], SESSION)
    assert list(map(verdict, runs)) == [run for _, run in mixture]


def test_a_large_session_takes_no_memory_from_an_eval_that_does_not_read_it(forking_jails):
    needy = "EvalResult(Score(min(1, len('x' * (session.event_count * 420 * 2**20)))))"
    function = f"def evaluate(session):\n    return {needy}"
    programs = [forking_jails.program(needy), forking_jails.program(function, language="function")]
    large = document("s", event("note", lists=[[] for _ in range(1_500_000)]))
    runs = forking_jails.run_programs(programs, large)
    assert [run.error_message for run in runs] == [None, None]
