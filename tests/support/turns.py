"""Whole turns of a conversation as spans, for the tests of the server."""

import json
from ast import literal_eval
from dataclasses import replace

from fleet.core import clock
from tests.support.span_reading import agent, ask, chat, tool
from tests.support.trace_writers import span

QUIET, PATIENCE, HOUR = 6, 301, 3601
TELL = """EvalResult(Score(1), summary=str((
    [m.text for m in session.recorded('messages')], [c.name for c in session.recorded('tool_calls')]
)))"""


def words(number):
    return [f"{side}{n}" for n in range(1, number + 1) for side in ("question", "answer")]


def turn(number, session_id="s1", *, at=None, named_inside=True, **attached):
    """Return a turn's spans in the order in which they end: a call, a tool, a call, the root."""
    start, trace = number * 10_000 if at is None else at, {"trace": number}
    *history, reply = words(number)
    request = ask("look", f"c{number}")
    asked = {"role": "assistant", "tool_calls": [request]}
    result = {"role": "tool", "tool_call_id": f"c{number}", "content": "found"}
    named = {"gen_ai.conversation.id": session_id} | attached
    inside = named if named_inside else {}
    steps = [
        chat(history, calls=[request], tokens=5),
        tool("look", f"c{number}", json.dumps({}), "found"),
        chat([*history, asked, result], reply, tokens=7),
    ]
    return [
        *(
            span(n + 2, 1, (start + 10 * n + 5, start + 10 * n + 9), step | inside, **trace)
            for n, step in enumerate(steps)
        ),
        span(1, None, (start, start + 100), agent("desk") | named, status="ok", **trace),
    ]


def from_now(spans, seconds):
    """Date spans so that the first of them starts this long after the server's present."""
    shift = int((clock.now().timestamp() + seconds) * 1e9) - min(each.start for each in spans)
    return [replace(each, start=each.start + shift, end=each.end + shift) for each in spans]


def told(local, session_id="s1"):
    """Return the messages and tools that the session's current run of `TELL` saw, if it has one."""
    current = local.evaluations(latest_per_session=True, session_ids=[session_id])
    if not current:
        return None
    [run] = (run for run in current[0].runs if run.eval_key == "tell")
    assert run.summary, run
    return literal_eval(run.summary)
