"""Reads descriptions of errors, outcomes and hand-offs."""

import re

from authoring.profiles.profile import SESSION, Profile
from authoring.recipes.checks import failures, outcomes
from authoring.recipes.english.description import Description, known_tools
from authoring.recipes.english.reading import Interpretation, Rule, Unclear, require_wanted, rule

_CALLS = "TOOL CALL NAMED RESULT ALL EACH TOTAL"
_GOOD_OUTCOMES = "success succeeded successful completed complete resolved ok done passed".split()


def _tool_rate(parsed: Description, *, of_errors: bool) -> Interpretation:
    if parsed.says("EACH TOOL(?! CALL)"):
        raise Unclear("it gives one rate for all the tools together")
    if parsed.says("NEG (HAPPEN )?(SUCCESS|FAIL|ERROR)(?! RATE)"):
        raise Unclear("say it without a negation")
    return Interpretation({"tool": parsed.tools}, more_is_better=not of_errors)


@rule(
    failures.ToolErrorRate,
    f"ERROR|FAIL RATE TOOL|CALL|NAMED / {_CALLS} ERROR FAIL END OUT_OF COUNT #",
)
def tool_error_rate(parsed: Description, _: Profile) -> Interpretation:
    if parsed.says("RATE (ALL )?ERROR"):
        raise Unclear("it gives a share of the calls, and not of the errors")
    return _tool_rate(parsed, of_errors=True)


@rule(
    failures.ToolSuccessRate,
    f"SUCCESS RATE TOOL|CALL|NAMED / {_CALLS} END OUT_OF COUNT #",
    "SUCCESS MEASURE TOOL|NAMED / TOOL CALL",
)
def tool_success_rate(parsed: Description, _: Profile) -> Interpretation:
    return _tool_rate(parsed, of_errors=False)


@rule(
    failures.ToolErrors,
    f"ERROR|FAIL TOOL|CALL|NAMED / {_CALLS} ERROR FAIL COUNT END SAY OR #",
    f"SUCCESS TOOL|NAMED EACH|ALL / {_CALLS} END",
    f"SUCCESS TOOL MUST / {_CALLS} END",
)
def tool_errors(parsed: Description, _: Profile) -> Interpretation:
    if parsed.has("SUCCESS"):
        if parsed.has("NEG FLAG SOME ANY") or parsed.mentions("an? (?:tool|success)"):
            raise Unclear("say that every call must succeed, or how many may fail")
        return Interpretation({"tool": parsed.tools, "limit": 0}, settled=True)
    all_fail = parsed.says("(ALL|EACH) (TOOL |CALL |NAMED |HAPPEN )+(FAIL|ERROR)")
    if (all_fail and not parsed.has("COUNT")) or parsed.says("EACH TOOL(?! CALL)"):
        raise Unclear("say how many failed calls are too many in all")
    occasion = parsed.mentions(
        r"(?:calls?|@\d+) +(?:on|during|at|for) (?:an? |any )?(?:err|fail)\w+"
    )
    if occasion or parsed.says(
        r"(ERROR|FAIL)( \w+)* # (TOOL|CALL|NAMED)|^(MUST )?(NEG )?(CALL|USE) NAMED"
    ):
        raise Unclear("that counts the failed calls themselves")
    if parsed.numbers and parsed.mentions("(?:no|any|a|the) tool(?! calls?| errors?| failures?)"):
        raise Unclear("it counts the failed calls of all tools together")
    if parsed.says("OR (TOOL|CALL|USE|NAMED)|(CALL|TOOL|NAMED) OR") and len(parsed.tools) < 2:
        raise Unclear("ask for one thing")
    if parsed.says("SAY (ERROR|FAIL)") and not parsed.has("RESULT"):
        raise Unclear("ask about failed calls, or put a phrase in quotes")
    return Interpretation({"tool": parsed.tools}, faults=True)


@rule(failures.FailuresInARow, f"ERROR|FAIL ROW / {_CALLS} MAX LENGTH COUNT #")
def failures_in_a_row(parsed: Description, _: Profile) -> Interpretation:
    if parsed.numbers or parsed.has("MAX"):
        return Interpretation({"tool": parsed.tools}, faults=True)
    if parsed.has("COUNT MEASURE"):
        raise Unclear("ask for the longest streak, or give a limit")
    require_wanted(parsed, names_the_fault=True)
    return Interpretation({"tool": parsed.tools, "limit": 1}, settled=True)


@rule(
    failures.ErrorsOfAKind,
    f"ERROR|FAIL QUOTE TOOL|NAMED / {_CALLS} SAY MESSAGE OR COUNT #",
    "ERROR_TYPE / ERROR EVENT SAY OR COUNT TOTAL #",
)
def errors_of_a_kind(parsed: Description, _: Profile) -> Interpretation:
    if kinds := parsed.names.get("ERROR_TYPE"):
        return Interpretation({"error_type": kinds}, faults=True)
    if parsed.says("(ERROR|FAIL) OR|OR (ERROR|FAIL|SAY)"):
        raise Unclear("ask for one thing")
    return Interpretation({"text": parsed.names["QUOTE"], "tool": parsed.tools}, faults=True)


@rule(failures.Errors, "ERROR / EVENT COUNT TOTAL SAY END #")
def errors(parsed: Description, _: Profile) -> Interpretation:
    if parsed.has("END") and not parsed.says("END NEG (ANY )?ERROR"):
        raise Unclear("ask about the outcome, or about errors at any point")
    if parsed.has("SAY") and not parsed.mentions("contain|includ"):
        raise Unclear("ask about errors, or put a phrase in quotes")
    return Interpretation({"events_only": parsed.has("EVENT")}, faults=True)


@rule(
    outcomes.Outcome,
    "SUCCESS|FAIL / OUTCOME END LAST EVENT RESULT SAY",
    "OUTCOME|END QUOTE / OUTCOME END LAST EVENT OR",
)
def outcome(parsed: Description, profile: Profile) -> Interpretation:
    seen = profile.views[SESSION].common_values(("outcome",)) if profile.sessions else ["success"]
    if quoted := parsed.names.get("QUOTE"):
        if not parsed.has("OUTCOME") and not set(quoted) <= set(seen):
            raise Unclear("say whether that is an outcome, or a phrase in the last reply")
        if profile.sessions and (absent := sorted(set(quoted) - set(seen))):
            raise Unclear(f"no session has the outcome {absent[0]!r}; seen: {', '.join(seen)}")
        if not (parsed.has("MUST NEG FLAG") or set(quoted) <= set(_GOOD_OUTCOMES)):
            raise Unclear("say whether that outcome is wanted or not")
        return Interpretation({"outcome": quoted, "forbidden": parsed.flipped})
    if parsed.has("EVENT RESULT SAY") and not parsed.has("OUTCOME END"):
        raise Unclear("ask about the outcome of the session")
    require_wanted(parsed, names_the_fault=parsed.has("FAIL"))
    wanted = [value for value in seen if value.lower() in _GOOD_OUTCOMES]
    if seen and not wanted:
        raise Unclear(f"put the good outcome in quotes; seen: {', '.join(seen)}")
    return Interpretation({"outcome": wanted or ["success"]})


@rule(outcomes.HasSummary, "SUMMARY / END LAST EVENT SAY EMPTY")
def has_summary(parsed: Description, _: Profile) -> Interpretation:
    require_wanted(parsed, names_the_fault=parsed.has("EMPTY"))
    if parsed.says("SUMMARY (MUST |NEG )*SAY"):
        raise Unclear("put what the summary must say in quotes")
    return Interpretation()


@rule(outcomes.ReachesItsEnd, "END / EVENT SAY")
def reaches_its_end(parsed: Description, _: Profile) -> Interpretation:
    if not parsed.says("END EVENT"):
        raise Unclear("ask for a successful outcome, or for an agent_end event")
    require_wanted(parsed, names_the_fault=False)
    return Interpretation()


@rule(outcomes.HandOffs, "HANDOFF|HUMAN / HANDOFF HUMAN ASK INPUT COUNT TOTAL END OR AND #")
def hand_offs(parsed: Description, profile: Profile) -> Interpretation:
    person_acts = parsed.says("HUMAN (MUST |NEG )*(HANDOFF|END)") or parsed.mentions(
        "(?:human|person|operator|someone|people) (?:must |should |never |not )*(?:ask|wait|help)s?"
    )
    if (
        person_acts
        or not parsed.has("HANDOFF ASK INPUT")
        or parsed.mentions("transfers?$|helps? (?:an?|the)")
    ):
        raise Unclear("say that the agent hands off to a person")
    if not parsed.numbers and not parsed.has("MUST NEG FLAG COUNT MEASURE TOTAL"):
        raise Unclear("say whether a hand-off is required, forbidden or to be counted")
    tools = [tool for tool in known_tools(profile) if re.search("human|escalat|hand_?o", tool)]
    return Interpretation({"tool": tools}, faults=not parsed.has("MUST FLAG"))


@rule(outcomes.EventsOfAType, "EVENT_TYPE / EVENT COUNT TOTAL SAY OR #")
def events_of_a_type(parsed: Description, _: Profile) -> Interpretation:
    return Interpretation({"event_type": parsed.names["EVENT_TYPE"]})


user_messages = Rule(outcomes.UserMessages, ("HUMAN MESSAGE / COUNT TOTAL #",))

RULES = [tool_error_rate, tool_success_rate, tool_errors, failures_in_a_row, errors_of_a_kind]
RULES += [errors, outcome, has_summary, reaches_its_end, user_messages, hand_offs, events_of_a_type]
