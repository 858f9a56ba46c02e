"""The pieces of source that recipes share. Users' values enter code only as literals."""

from typing import Any

from authoring.profiles.profile import literal
from authoring.recipes.parameters import number_source

# Reading a whole view skips the run if a part is missing. Recipes look at what is shown first.
TOOL_CALLS = 'session.recorded("tool_calls")'
MODEL_CALLS = 'session.recorded("model_calls")'
MESSAGES = 'session.recorded("messages")'
NAMES = f"names = [c.name for c in {TOOL_CALLS}]"
MILLISECONDS = {"ms": 1, "s": 1000, "min": 60_000, "h": 3_600_000}


def value_source(value: Any) -> str:
    """Return Python source for a JSON value."""
    if isinstance(value, dict):
        return f"{{{', '.join(f'{literal(k)}: {value_source(v)}' for k, v in value.items())}}}"
    if isinstance(value, list):
        return f"[{', '.join(map(value_source, value))}]"
    if isinstance(value, str):
        return literal(value)
    return number_source(value) if isinstance(value, float) else repr(value)


def pattern_source(pattern: str, ignore_case: bool) -> str:
    """Return source that compiles a regular expression, from a raw string where one will do."""
    fits_raw = pattern.isprintable() and '"' not in pattern and not pattern.endswith("\\")
    text = f'r"{pattern}"' if fits_raw else literal(pattern)
    return f"re.compile({text}, re.IGNORECASE)" if ignore_case else f"re.compile({text})"


def among(names: list[str], *, negated: bool = False) -> str:
    """Return source for the rest of a test against these names, such as `in ("a", "b")`."""
    if len(names) == 1:
        return f"{'!=' if negated else '=='} {literal(names[0])}"
    return f"{'not in' if negated else 'in'} ({', '.join(map(literal, names))})"


def within(value: str, minimum: float | None, limit: float | None, exclusive: bool) -> str:
    """Return source that tests `value` against the bounds, or empty text if there are none."""
    below, above = ("<", ">") if exclusive else ("<=", ">=")
    if limit is None:
        return "" if minimum is None else f"{value} {above} {number_source(minimum)}"
    if minimum == limit:
        return f"{value} == {number_source(limit)}"
    lower = "" if minimum is None else f"{number_source(minimum)} {below} "
    return f"{lower}{value} {below} {number_source(limit)}"


def events(event_type: str) -> str:
    """Return source for the events of a type."""
    return f"session.events_of_type({literal(event_type)})"


def tool_calls(tools: list[str], only: str = "", take: str = "c") -> str:
    """Return source for the shown calls of some tools, or of all, whose `c` passes `only`."""
    tests = [f"c.name {among(tools)}"] if tools else []
    if only:
        tests.append(only)
    if not tests:
        return TOOL_CALLS if take == "c" else f"[{take} for c in {TOOL_CALLS}]"
    return f"[{take} for c in {TOOL_CALLS} if {' and '.join(tests)}]"


def skip_if(test: str, reason: str) -> str:
    """Return the statement with which a function eval skips a session."""
    return f"if {test}:\n    return ConditionResult(False, {literal(reason)})"


def summed_up(how: str, values: str) -> str:
    """Return source for the "total", the "mean" or the "largest" of `values`."""
    return {
        "total": f"sum({values})",
        "mean": f"sum({values}) / max(1, len({values}))",
        "largest": f"max({values}, default=0)",
    }[how]


# No view holds the summary. A sub-agent's end, which has another agent_id, is not the session's.
OWN_ENDS = f"[e for e in {events('agent_end')} if e.agent_id == session.agent_id]"
LAST_END = f"sorted({OWN_ENDS}, key=lambda e: e.ts)[-1:]"
