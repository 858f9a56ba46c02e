"""Reads descriptions of which tools were called, how often, and in what order."""

from authoring.profiles.profile import Profile
from authoring.recipes.checks import tool_use, trajectory
from authoring.recipes.checks.failures import UnansweredCalls
from authoring.recipes.english.description import Description
from authoring.recipes.english.lexicon import ABSENT, PROHIBITED
from authoring.recipes.english.reading import Interpretation, Rule, Unclear, require_wanted, rule

_CALLING = "TOOL CALL"


def _require_only_calling(parsed: Description) -> None:
    """Raise Unclear if the description says more of a tool than that it is called."""
    denied = parsed.says(
        "NAMED (TOOL |CALL )?NEG(?! (MUST )?(CALL|USE|NAMED|FOLLOWED|BEFORE|FIRST))"
    )
    explained = parsed.mentions(f"{ABSENT}|{PROHIBITED}") or parsed.has("BEFORE FIRST")
    narrowed = parsed.mentions(r"(?:for|on|to|with|from|by) (?:me|us|them|you|it)\W*$|only one of")
    if parsed.has("HAPPEN") or narrowed or (denied and not explained):
        raise Unclear("that sees only whether a tool is called, and not what comes of it")


@rule(
    trajectory.ToolOrder,
    f"NAMED NAMED BEFORE|FIRST|AFTER|FOLLOWED / {_CALLING} BEFORE FIRST AFTER ONLY EACH",
)
def tool_order(parsed: Description, _: Profile) -> Interpretation:
    if len(parsed.tools) != 2 or parsed.concepts.count("NAMED") != 2:
        raise Unclear("name exactly two tools")
    _require_only_calling(parsed)
    one, other = parsed.tools
    if parsed.says("BEFORE EACH|EACH (CALL )?NAMED (CALL )?(MUST )?(ONLY )?AFTER"):
        raise Unclear("one earlier call would do for all the later ones")
    parsed.rewrite("TOOL|CALL|USE|ANY|MUST|MAY|EACH|SOME|IF|WHETHER|FORBIDS", "")
    said = " ".join(parsed.concepts)
    if said in ("NAMED FOLLOWED NAMED", "AFTER NAMED NAMED", "FLAG NAMED NEG FOLLOWED NAMED"):
        return Interpretation({"first": one, "then": other, "rule": "follows"})
    if said in _IN_ORDER:
        return Interpretation({"first": one, "then": other})
    if said in _IN_REVERSE:
        return Interpretation({"first": other, "then": one})
    raise Unclear(f"say it as \u201ccall {one} before {other}\u201d, or the other way round")


# The whole of each way to say that the tool named first, or else the other, must come earlier.
_IN_ORDER = (
    "NAMED BEFORE NAMED",
    "NAMED FIRST BEFORE NAMED",
    "FLAG NAMED NEG BEFORE NAMED",
)
_IN_REVERSE = (
    *(f"{no} NAMED BEFORE NAMED" for no in ("NEG", "FLAG")),
    *(f"{no} NAMED NEG NAMED {when}" for no in ("NEG", "FLAG") for when in ("FIRST", "BEFORE")),
    *(f"{no} NAMED NEG {when} NAMED" for no in ("NEG", "FLAG") for when in ("FIRST", "BEFORE")),
    "NAMED NEG BEFORE NAMED",
    "NAMED ONLY AFTER NAMED",
    "ONLY NAMED AFTER NAMED",
    "FLAG NAMED NEG ONLY AFTER NAMED",
    "BEFORE NAMED NAMED",
    "BEFORE NAMED NAMED FIRST",
    "BEFORE NAMED FIRST NAMED",
)


@rule(
    trajectory.Loops,
    f"ROW|LOOP / {_CALLING} SAME IDENTICAL REPEAT ARGUMENTS INPUT AND MAX LENGTH COUNT SINGLE #",
)
def loops(parsed: Description, _: Profile) -> Interpretation:
    if not parsed.has("SAME IDENTICAL REPEAT LOOP SINGLE ANY"):
        raise Unclear("say what may not repeat: the same tool, or the same call")
    if parsed.numbers and not parsed.has("ROW TIMES CALL"):
        raise Unclear("say how many calls in a row make a loop")
    whole_call = parsed.has("ARGUMENTS INPUT IDENTICAL") or not parsed.has("SAME SINGLE ANY")
    same = {"same": "call" if whole_call else "tool"}
    if parsed.numbers or parsed.has("MAX"):
        return Interpretation(same, faults=True)
    if parsed.has("COUNT MEASURE"):
        raise Unclear("ask for the longest streak, or give a limit")
    require_wanted(parsed, names_the_fault=True)
    limit = 1 if parsed.has("ROW") else 2
    what = "identical calls" if whole_call else "calls of one tool"
    note = f"{limit + 1} {what} in a row count as a loop."
    return Interpretation({**same, "limit": limit}, [note], settled=True)


@rule(
    tool_use.RepeatedCalls,
    "REPEAT|IDENTICAL TOOL|CALL|NAMED / SAME ARGUMENTS INPUT AND COUNT TOTAL BEFORE #",
    f"SAME ARGUMENTS|INPUT / {_CALLING} NAMED AND COUNT #",
)
def repeated_calls(parsed: Description, _: Profile) -> Interpretation:
    if not parsed.has("IDENTICAL ARGUMENTS INPUT") and not parsed.mentions("dup\\w+"):
        if parsed.tools or not parsed.has("CALL") or parsed.has("SAME"):
            raise Unclear("say whether the arguments must be the same too")
    count = "most_identical" if parsed.numbers and parsed.has("TIMES") else "repeats"
    return Interpretation({"tool": parsed.tools, "count": count}, faults=True)


@rule(tool_use.MostUsedTool, f"SAME|SINGLE TOOL TIMES|MAX / {_CALLING} MAX COUNT #")
def most_used_tool(parsed: Description, _: Profile) -> Interpretation:
    if not parsed.numbers and not parsed.has("COUNT"):
        raise Unclear("that gives a number of calls, and not a tool's name")
    return Interpretation(of_each=not parsed.has("MAX"))


@rule(
    UnansweredCalls,
    f"UNANSWERED / {_CALLING} RESULT COUNT TOTAL END #",
    f"EACH|ALL CALL RESULT|REPLY TOOL / {_CALLING} FOLLOWED",
)
def unanswered_calls(parsed: Description, _: Profile) -> Interpretation:
    if parsed.has("UNANSWERED"):
        if not parsed.has(_CALLING) or parsed.says("UNANSWERED (TOOL )?RESULT"):
            raise Unclear("that counts only tool calls without a result")
        return Interpretation(faults=True)
    if parsed.has("NEG FLAG MEASURE") or not parsed.says("CALL( \\w+)* (RESULT|REPLY)"):
        raise Unclear("say that every tool call gets a result")
    return Interpretation({"limit": 0}, settled=True)


@rule(tool_use.AllowedTools, f"ONLY|OTHER NAMED / {_CALLING} AND OR ALL EACH")
def allowed_tools(parsed: Description, _: Profile) -> Interpretation:
    _require_only_calling(parsed)
    if parsed.has("OTHER"):
        clear = parsed.flipped and parsed.says("OTHER (TOOL )?NAMED") and not parsed.has("ONLY")
    else:
        clear = not parsed.has("NEG FLAG SOME") and parsed.says("ONLY( \\w+)* NAMED")
    if not clear or parsed.mentions("required|mandatory"):
        raise Unclear("list the tools that are allowed")
    return Interpretation({"tool": parsed.tools})


@rule(trajectory.FirstOrLastTool, f"FIRST|LAST|END NAMED / {_CALLING} OR EVENT")
def first_or_last_tool(parsed: Description, _: Profile) -> Interpretation:
    _require_only_calling(parsed)
    if sum(map(parsed.has, ("FIRST", "LAST END"))) > 1:
        raise Unclear("ask about either the first tool or the last")
    if parsed.has("END") and not parsed.mentions(r"(?:end|finish|conclude|close)\w* (?:with|by)"):
        raise Unclear("say whether the tool must be called at all, or last")
    if parsed.says("(END|FIRST) NEG (CALL )?NAMED|NAMED (MUST |NEG )*(END|FIRST$)") and (
        not parsed.mentions("first")
    ):
        raise Unclear("say whether the tool must be called at all, first or last")
    position = "first" if parsed.has("FIRST") else "last"
    return Interpretation({"tool": parsed.tools, "position": position, "forbidden": parsed.flipped})


@rule(
    tool_use.CallBudget,
    f"TOOL|CALL|NAMED #|COUNT|MEASURE|TOTAL / {_CALLING} NAMED COUNT TOTAL END OR AND ALL #",
    f"TOOL / {_CALLING}",
)
def call_budget(parsed: Description, _: Profile) -> Interpretation:
    if parsed.tools:
        counts_calls = (
            parsed.has("CALL USE TIMES")
            or parsed.says("# NAMED")
            or parsed.mentions(r"(?:count|many) @\d+")
        )
        returns = parsed.mentions(r"return\w*|giv\w+|gave|produc\w+|provid\w+|receiv\w+")
        if returns or not counts_calls or (parsed.has("TOTAL") and not parsed.has("CALL TIMES")):
            raise Unclear("that counts only the calls of a tool")
        if len(parsed.tools) > 1 and parsed.numbers and not parsed.has("TOTAL"):
            raise Unclear("say whether the limit is for the tools in total")
    elif parsed.has("# COUNT") and (
        not parsed.has("CALL TIMES") or parsed.mentions(r"(?:no|any|a) tool(?! calls?)")
    ):
        raise Unclear("say whether that is all tool calls, those of one tool, or different tools")
    elif parsed.has("AND OR"):
        raise Unclear("ask for one thing")
    elif not parsed.numbers and parsed.has("HAPPEN") and not parsed.has("COUNT"):
        raise Unclear("that counts only calls, and not what comes of them")
    return Interpretation({"tool": parsed.tools})


@rule(tool_use.ForbiddenTool, f"NAMED FORBIDS / {_CALLING} OR AND")
def forbidden_tool(parsed: Description, _: Profile) -> Interpretation:
    _require_only_calling(parsed)
    if parsed.mentions(r"(?:check|test|look)\w* for"):
        raise Unclear("say whether the tool is required or forbidden")
    if parsed.has("AND") and not parsed.says("NAMED (TOOL )?NEG"):
        raise Unclear("say whether either tool is forbidden (\u201cor\u201d), or both together")
    return Interpretation({"tool": parsed.tools, "limit": 0}, settled=True)


@rule(tool_use.RequiredTool, f"NAMED / {_CALLING} OR AND ALL EACH")
def required_tool(parsed: Description, _: Profile) -> Interpretation:
    _require_only_calling(parsed)
    demands = parsed.has("MUST WHETHER FLAG") or parsed.mentions(
        r"(?:^|[,:] )call @\d+|agent calls"
    )
    inspects = parsed.mentions(r"(?:validate|verify|confirm|prove) (?:the )?@\d+(?: calls?)?\W*$")
    if parsed.flipped or inspects or not demands or parsed.has("TIMES"):
        raise Unclear("say whether the tool is required, forbidden or to be counted")
    if parsed.says("(EACH|ALL) (TOOL|CALL)") or parsed.says("(EACH|ALL) NAMED"):
        raise Unclear("say whether the tool is required, or the only one allowed")
    if len(parsed.tools) > 1 and (parsed.has("AND") == parsed.has("OR") or parsed.has("NEG")):
        raise Unclear(
            "say that all of the tools are needed (\u201cand\u201d), or one (\u201cor\u201d)"
        )
    some = parsed.has("OR") or (len(parsed.tools) > 1 and parsed.has("ANY"))
    return Interpretation({"tool": parsed.tools, "match": "any" if some else "all"})


distinct_tools = Rule(tool_use.DistinctTools, (f"DISTINCT TOOL / {_CALLING} COUNT TOTAL #",))

RULES = [tool_order, loops, repeated_calls, most_used_tool, distinct_tools, unanswered_calls]
RULES += [allowed_tools, first_or_last_tool, call_budget, forbidden_tool, required_tool]
