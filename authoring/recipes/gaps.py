"""Source for the tests with which recipes find out what a session's source did not record."""

from typing import NamedTuple

from authoring.profiles.profile import literal
from authoring.recipes.source import MODEL_CALLS, OWN_ENDS, tool_calls
from sandbox.sessions.unrecorded import NOT_RECORDED


class Skip(NamedTuple):
    """Source that is true if a session is to be skipped, and the reason code for that."""

    test: str
    reason: str


def not_recorded(fact: str, test: str) -> Skip:
    """Return the skip for a session that lacks a fact if `test` is true."""
    return Skip(test, f"{NOT_RECORDED}_{fact}")


def lacks(view: str) -> Skip:
    """Return the skip for a session that does not show all of a view."""
    return not_recorded(view, f"{literal(view)} in session.unrecorded")


def lacks_calls(*, by_name: bool) -> list[Skip]:
    """Return the skips for a session that may have calls which are not shown, or not by name."""
    return [lacks("tool_calls"), LACKS_NAMES] if by_name else [lacks("tool_calls")]


def lacks_arguments(calls: str) -> Skip:
    """Return the skip for a session in which one of these calls does not show its arguments."""
    return not_recorded("arguments", f"not all({HAS_ARGUMENTS} for c in {calls})")


def lacks_of_a_call(fact: str, calls: str) -> Skip:
    """Return the skip for a session in which one of these calls lacks a fact."""
    return not_recorded(fact, f"any({literal(fact)} in c.unrecorded for c in {calls})")


def lacks_failures(tools: list[str]) -> list[Skip]:
    """Return the skips for a session in which a call of these tools may have failed unseen."""
    calls = tool_calls(tools)
    # A sender may log no results at all. A trace that shows how it ended truly had none.
    has_ended = f"session.outcome is not None and {IS_CONVERTED}"
    unanswered = f"{calls} and not any(c.answered for c in {calls})"
    no_results = Skip(f"{unanswered} and not ({has_ended})", "no_tool_results")
    return [*lacks_calls(by_name=bool(tools)), lacks_of_a_call("failed", calls), no_results]


def lacks_of_a_model_call(fact: str, test: str) -> list[Skip]:
    """Return the skips for a session with a model call `c` that is not shown, or passes `test`."""
    return [lacks("model_calls"), not_recorded(fact, f"any({test} for c in {MODEL_CALLS})")]


def no_model_calls(reason: str) -> Skip:
    """Return the skip for a session in which truly no model was called."""
    return Skip(f'not {MODEL_CALLS} and "model_calls" not in session.unrecorded', reason)


# These tests on a tool call `c` never read what is unrecorded, which would end the run.
HAS_ARGUMENTS = '"arguments" not in c.unrecorded and c.arguments is not None'
SEEN_TO_FAIL = '"failed" not in c.unrecorded and c.failed'

LACKS_NAMES = not_recorded("tool_names", f"any(not c.name for c in {tool_calls([])})")
# One reply may have been cut or lost in a session that shows the rest of what was said.
LACKS_REPLIES = [lacks("messages"), lacks_of_a_call("text", MODEL_CALLS)]

# True if the events were made from a trace or a log. No such source has a summary or a
# `human_wait`. Its reader keeps what else it had as an object under `source`, and a bare chat log
# has no times. An expression has no `isinstance`, so the object is known by its brace.
IS_CONVERTED = (
    "(session.duration_ms is None"
    ' or any(str(e.payload.get("source")).startswith("{") for e in session.events))'
)
# Events outside the views never skip by themselves. They may have been lost with the calls.
LACKS_EVENTS = not_recorded(
    "events", '"model_calls" in session.unrecorded and "tool_calls" in session.unrecorded'
)
LACKS_WAITS = not_recorded("hand_offs", IS_CONVERTED)
# A trace shows an error of the agent itself on its outermost span, which also gives its end.
LACKS_THE_END = not_recorded("outcome", f"not {OWN_ENDS} and {IS_CONVERTED}")
# A chat log, which has neither times nor an outcome, has no place for an `error` event.
LACKS_ERROR_EVENTS = [
    lacks("model_calls"),
    LACKS_THE_END,
    not_recorded("errors", "session.duration_ms is None and session.outcome is None"),
]
