"""The facts that a session's source may not show, and how to tell a person about them."""

from collections.abc import Mapping

# The key under which a document, an `agent_start` or a tool's event declares what it lacks.
UNRECORDED = "unrecorded"
HOW_TO_RECORD = "how_to_record"
# The reason of a run that was skipped for such a fact. A recipe's own reasons begin with it.
NOT_RECORDED = "not_recorded"

WHOLE_VIEWS = ("messages", "model_calls", "tool_calls")
SESSION_FACTS = (*WHOLE_VIEWS, "final_reply", "turns")
CALL_FACTS = ("arguments", "failed", "output")
# The types of event that follow from each view, and so are unrecorded with it.
EVENTS_OF_VIEW = {
    "messages": ("human_input",),
    "model_calls": ("model_request", "model_response"),
    "tool_calls": ("tool_use", "tool_result"),
}
VIEW_OF_EVENT = {name: view for view, names in EVENTS_OF_VIEW.items() for name in names}

LACKS = {
    "messages": "all that the user and the agent said",
    "model_calls": "every call of a model",
    "tool_calls": "every call of a tool",
    "final_reply": "the agent's final reply",
    "turns": "where the turns begin and end",
    "text": "the text of every model call",
    "arguments": "the arguments of every tool call",
    "failed": "whether each tool call failed",
    "output": "the output of every tool call",
    "tokens": "the token counts of every model call",
    "outcome": "how the session ended",
    "times": "when things happened",
    "stop_reason": "why the model stopped",
}
FACTS = tuple(LACKS)
_LONGEST_ADVICE = 500
# What records the conversation also records each reply.
_RECORDED_WITH = {"final_reply": "messages", "text": "messages"}


def explanation(fact: str, how_to_record: Mapping[str, str]) -> str:
    """Say what the source lacks and, if its reader knew, what would record it."""
    lacks = LACKS.get(fact, "all that this eval needs")
    return f"The session's source does not show {lacks}. {advice_on(fact, how_to_record)}".strip()


def advice_on(fact: str, how_to_record: Mapping[str, str]) -> str:
    """Return the sentence that says how to record a fact, or nothing if none is known."""
    return how_to_record.get(fact) or how_to_record.get(_RECORDED_WITH.get(fact, ""), "")


def facts_in(declared: object, known: tuple[str, ...]) -> set[str]:
    """Return the known facts that a declaration names. It may be a list or a single name."""
    names = declared if isinstance(declared, list | tuple) else [declared]
    return {fact for fact in known if fact in names}


def advice_in(declared: object) -> dict[str, str]:
    """Return the sentences, by fact, that say how to record what is lacking."""
    if not isinstance(declared, dict):
        return {}
    return {fact: _as_sentence(declared[fact]) for fact in FACTS if declared.get(fact)}


def _as_sentence(advice: object) -> str:
    """Make a sender's text fit to be stored and printed with a run."""
    return "".join(each if each.isprintable() else " " for each in str(advice)[:_LONGEST_ADVICE])
