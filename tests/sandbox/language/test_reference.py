"""Random portable evals on random sessions give what the reference sandbox gives."""

import random
import re

import pytest
from failproofai_sdk.evaluator import source as reference

from benchmarks.reference import transcript
from sandbox.language.check import check_eval
from sandbox.sessions.parse import session_from_document
from tests.support.common import document, event, fields

# A capital word stands for an expression of that type. Sets are only counted or sorted, because
# the reference orders them differently on each run.
GRAMMAR = {
    "NUM": """0; 1; -3; 0.25; session.event_count; session.count(KIND); len(TEXT); len(EVENTS)
        len(set(TEXTS)); (NUM + NUM); (NUM - NUM); (NUM * NUM); (NUM / NUM); (NUM // NUM)
        (NUM % NUM); (NUM) ** 2; -NUM; abs(NUM); round(NUM, 1); min(NUM, NUM); max(NUMS); int(NUM)
        sum(NUMS); float(BOOL); (NUM if BOOL else NUM); TEXT.count(TEXT); TEXT.find(TEXT)
        NUMS[-1]; EVENT.payload.get("n", 0); EVENT.payload["n"]; len(str(EVENT)); int(EVENT.id)""",
    "TEXT": """""; "a"; " Ab ç"; KIND; session.session_id; session.agent_id; session.environment
        session.started_at; session.ended_at; EVENT.ts; EVENT.event_type; (TEXT + TEXT); str(NUM)
        TEXT.upper(); TEXT.strip(); TEXT.title(); TEXT.replace(TEXT, TEXT); TEXT[1:]; TEXT[::-1]
        ",".join(TEXTS); f"{NUM:.2f}"; f"{TEXT!r:>9}"; ("%s" % NUM); str(EVENT.payload)
        TEXT.encode().hex(); str(EVENT.payload.get("text")); str(EVENTS); TEXT.partition("b")[0]""",
    "BOOL": """True; False; (NUM < NUM); (0 <= NUM <= 2); (TEXT == TEXT); (TEXT in TEXT); (not BOOL)
        (BOOL and BOOL); (BOOL or BOOL); bool(EVENTS); TEXT.startswith(TEXT); (EVENT == EVENT)
        any([x > NUM for x in NUMS]); all([t.isalpha() for t in TEXTS]); (EVENT in EVENTS)
        set(TEXTS).issubset(TEXTS); (EVENT.payload.get("error") is None); ("n" in EVENT.payload)""",
    "NUMS": """[1, 2]; [NUM, NUM]; list(range(4)); sorted(NUMS); [len(t) for t in TEXTS]
        [e.payload.get("n", 1) for e in EVENTS]; [x * y for x in NUMS for y in NUMS if x != y]
        list({e.event_type: len(e.payload) for e in EVENTS}.values())""",
    "TEXTS": """["a"]; TEXT.split(); [e.event_type for e in EVENTS]; sorted(set(TEXTS).union(TEXTS))
        [k for k, v in EVENT.payload.items() if v]; sorted(TEXTS, key=len, reverse=BOOL)""",
    "EVENTS": """session.events; session.events_of_type(KIND); EVENTS[1:]
        [e for e in EVENTS if e.payload.get("error")]""",
    "EVENT": "session.events[0]; session.events[-1]; EVENTS[0]",
    "KIND": '"tool_use"; "tool_result"; "never"',
    "RESULT": """EvalResult(score=Score(NUM), reasoning="r" + TEXT)
        EvalResult(Score(1 / (1 + abs(NUM)), BOOL), {"m": NUM}, {"a": BOOL}, "r" + TEXT, "s" + TEXT)
        EvalResult(score=Score(0, display_value=str(NUM)), metrics={"m": Metric(NUM, "ms")})
        EvalResult(score=Score(1), assertions={"a": Assertion(BOOL, "d")}, labels=["b", "a"])""",
}
RULES = {
    name: [rule.strip() for line in text.splitlines() for rule in line.split(";")]
    for name, text in GRAMMAR.items()
}
SYMBOL = re.compile(rf"\b({'|'.join(RULES)})\b")


def generate(rng, symbol, depth=0):
    simple = [rule for rule in RULES[symbol] if not SYMBOL.search(rule)]
    rule = rng.choice(simple if depth > 3 else RULES[symbol])
    return SYMBOL.sub(lambda match: generate(rng, match[0], depth + 1), rule)


def random_session(rng):
    values = {"n": [0, 2, 0.5, 2**64 + 1], "text": ["b a", "É", None, [1, {}]], "error": ["", "x"]}
    events = [
        event(
            rng.choice(["tool_use", "tool_result", "agent_end"]),
            f"2026-05-10T12:00:0{second}Z",
            **{key: rng.choice(options) for key, options in values.items() if rng.random() < 0.7},
        )
        for second in range(rng.randint(1, 8))
    ]
    return document("s", *events)


def essence(results):
    names = "result_key numeric_value bool_value unit display_value description reasoning labels"
    rows = [[getattr(result, name) for name in names.split()] for result in results]
    return sorted(
        [None if v in ("", (), []) else v for v in [*row[:-1], list(row[-1])]] for row in rows
    )


@pytest.mark.parametrize("seed", range(6))
def test_portable_evals_agree_with_the_reference(forking_jails, checker, seed):
    rng = random.Random(seed)
    session = random_session(rng)
    theirs = transcript(session_from_document(session))
    sources = [generate(rng, "RESULT") for _ in range(100)]
    reports = [check_eval(fields(source), checker) for source in sources]
    assert [s for s, report in zip(sources, reports, strict=True) if not report.portable] == []
    runs = forking_jails.run_programs([report.program for report in reports], session)
    for source, run in zip(sources, runs, strict=True):
        # Its evaluator without its subprocess, which takes 0.3 s a run. The sources are our own.
        evaluate = reference._raw_eval(source, "evaluator")
        try:
            result = evaluate(theirs)
            expected = essence(result.result_items("check")), result.summary
        except Exception:
            expected = None
        assert ((run.results and (essence(run.results), run.summary)) or None) == expected, source
    assert 30 < sum(run.status == "succeeded" for run in runs) < 100
