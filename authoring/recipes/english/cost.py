"""Reads descriptions of tokens, time and size."""

from typing import Any

from authoring.profiles.profile import Profile
from authoring.recipes.checks.cost import ModelCalls, ModelUsed, Tokens
from authoring.recipes.checks.outcomes import EventCount
from authoring.recipes.checks.speed import Duration, SlowTools
from authoring.recipes.english.description import Description
from authoring.recipes.english.reading import Interpretation, Rule, Unclear, rule

_WHOLE = "TOTAL COUNT END #"
# These words mean all the time from the first event to the last, waits for a person included.
_ON_THE_CLOCK = r"duration\w*|elapsed|wall[ -]?clock|end[ -]to[ -]end|\w*start|beginning|first"


@rule(Tokens, f"TOKEN / {_WHOLE} INPUT OUTPUT AND MODEL CALL REPLY ALL EACH SINGLE MAX MEAN")
def tokens(parsed: Description, _: Profile) -> Interpretation:
    sides = [side for side in ("input", "output") if parsed.has(side.upper())]
    if parsed.has("AND") and (len(sides) < 2 or (parsed.has("EACH") and not parsed.has("CALL"))):
        raise Unclear("ask for one limit")
    how = "total"
    whole = parsed.has("TOTAL ALL") and not parsed.has("SINGLE MEAN MAX EACH")
    if parsed.has("REPLY CALL SINGLE") and not whole:
        if not (parsed.has("MEAN MAX") or parsed.numbers):
            raise Unclear("ask for the total, the mean or the largest")
        if parsed.has("REPLY") and not sides:
            raise Unclear("say whether input tokens count, or only output tokens")
        how = "mean" if parsed.has("MEAN") else "largest"
    elif parsed.has("MAX EACH") and not whole:
        raise Unclear("say whether it is for the session, or for each response")
    values = {"side": sides[0] if len(sides) == 1 else "both", "statistic": how}
    return Interpretation(values, of_each=how == "largest" and not parsed.has("MAX"))


@rule(
    SlowTools, f"TIME TOOL|NAMED / {_WHOLE} TOOL CALL RESULT REPLY ALL EACH SINGLE MAX MEAN LENGTH"
)
def slow_tools(parsed: Description, _: Profile) -> Interpretation:
    how = "mean" if parsed.has("MEAN") else "total" if parsed.has("TOTAL") else "largest"
    values: dict[str, Any] = {"tool": parsed.tools, "statistic": how}
    values["unit"] = parsed.time_unit or "ms"
    if parsed.numbers and not parsed.time_unit:
        raise Unclear("give the limit a unit, such as 500 ms or 5 seconds")
    starts_soon = parsed.says("(CALL|USE) (ANY )?(NAMED|TOOL) (AT_MOST|BELOW)")
    if starts_soon or parsed.mentions("(?:called|invoked|used) (?:with)?in|to call"):
        raise Unclear("that times a call itself, and not when it is made")
    if parsed.numbers and parsed.has("COUNT") and how == "largest":
        if not parsed.has("ABOVE") or parsed.has("NEG FLAG"):
            raise Unclear("ask how many calls take longer than a limit")
        values["slower_than"] = parsed.numbers.pop()
        parsed.rewrite("ABOVE", "")
    elif how == "largest" and not parsed.numbers and (parsed.has("COUNT") or not parsed.has("MAX")):
        raise Unclear("ask for the slowest, the mean or the total time, or give a limit")
    return Interpretation(values, of_each=how == "largest" and not parsed.has("MAX"))


@rule(Duration, f"TIME / {_WHOLE} LENGTH MEAN")
def duration(parsed: Description, _: Profile) -> Interpretation:
    if parsed.numbers and not parsed.time_unit:
        raise Unclear("give the limit a unit, such as 90 seconds")
    with_waits = parsed.mentions(_ON_THE_CLOCK)
    return Interpretation({"unit": parsed.time_unit or "s", "include_waits": with_waits})


@rule(
    ModelUsed, "MODEL_NAME / MODEL CALL REPLY ONLY OTHER ALL EACH OR", "MODEL ONLY QUOTE / CALL OR"
)
def model_used(parsed: Description, _: Profile) -> Interpretation:
    models = parsed.names.get("MODEL_NAME") or parsed.names["QUOTE"]
    if parsed.has("OTHER"):
        clear = parsed.flipped
    elif parsed.flipped:
        clear = not parsed.has("ONLY ALL EACH")
    else:
        clear = parsed.has("ONLY ALL EACH") and not parsed.has("SOME NEG")
    if not clear:
        raise Unclear("say \u201conly use\u201d or \u201cnever use\u201d")
    return Interpretation(
        {"model": models, "forbidden": parsed.flipped and not parsed.has("OTHER")}
    )


model_calls = Rule(
    ModelCalls, (f"MODEL CALL|REPLY|TIMES / {_WHOLE} CALL", f"REPLY COUNT / {_WHOLE}")
)
event_count = Rule(EventCount, (f"EVENT / {_WHOLE} ALL LENGTH SAY",))

RULES = [tokens, slow_tools, duration, model_calls, model_used, event_count]
