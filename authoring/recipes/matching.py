"""Finds the one recipe that accounts for a whole description."""

from copy import deepcopy
from dataclasses import dataclass
from difflib import SequenceMatcher

from authoring.profiles.profile import Profile
from authoring.recipes.catalog import BadRecipe, Suggestion, configure
from authoring.recipes.english import cost, health, replies, tools
from authoring.recipes.english.bounds import bounds
from authoring.recipes.english.description import Description, known_tools
from authoring.recipes.english.doubts import doubt
from authoring.recipes.english.parser import parse
from authoring.recipes.english.reading import COMPARISONS, Rule, Unclear
from authoring.recipes.english.suggesting import suggestions
from authoring.recipes.recipe import Recipe
from sandbox.language.problems import nearest
from sandbox.sessions.views.items import VIEWS

RULES = [*tools.RULES, *health.RULES, *cost.RULES, *replies.RULES]


class NoRecipe(Exception):
    """No recipe surely fits the description. `nearest` holds the likeliest, partly filled in."""

    def __init__(self, message: str, nearest: list[Suggestion]) -> None:
        super().__init__(message)
        self.nearest = nearest


@dataclass(frozen=True)
class Match:
    """Holds the configured recipe that fits a description, and notes on how that was read."""

    recipe: Recipe
    notes: list[str]


def match(description: str, profile: Profile) -> Match:
    """Return the recipe that accounts for the whole description, or raise NoRecipe."""
    parsed = parse(description, profile)
    _simplify(parsed)
    try:
        return _match(deepcopy(parsed), profile)
    except Unclear as error:
        raise NoRecipe(str(error), suggestions(parsed, profile, RULES)) from None


def _match(parsed: Description, profile: Profile) -> Match:
    if parsed.unknown:
        words = [f"\u201c{word[:40]}\u201d" for word in dict.fromkeys(parsed.unknown)]
        raise Unclear(f"No recipe fits: none knows what to do with {', '.join(words[:5])}.")
    if reason := doubt(parsed):
        raise Unclear(f"No recipe surely fits: {reason}.")
    rule = next((each for each in RULES if each.misfit(parsed) == (0, 0)), None)
    if rule is None:
        raise Unclear("No recipe fits all of this. Ask for one thing, in one sentence.")
    try:
        found = _read(rule, parsed, profile)
    except (Unclear, BadRecipe) as error:
        reason = str(error).removeprefix(f"{rule.recipe.name}: ")
        raise Unclear(f"The recipe {rule.recipe.name} comes close, but {reason}.") from None
    if not profile.sessions:
        found.notes.append("There is no session yet to check its names and keys against.")
    elif lack := _lack(found, parsed, profile):
        raise Unclear(f"The recipe {rule.recipe.name} fits, but {lack}.")
    return found


def _read(rule: Rule, parsed: Description, profile: Profile) -> Match:
    reading = rule.read(parsed, profile)
    values = reading.values | parsed.scope
    measure = configure(rule.recipe.name, values).measure()
    values |= bounds(parsed, reading, measure)
    return Match(configure(rule.recipe.name, values), reading.notes + parsed.notes)


def _simplify(parsed: Description) -> None:
    """Bring different ways of saying one thing to one."""
    some = "(AT_LEAST #|# AT_LEAST)" if parsed.numbers == [1] else "ABOVE #"
    if parsed.numbers in ([0], [1]) and parsed.says(some) and not parsed.has("TIME RATE"):
        parsed.rewrite(f"{some}( TIMES)?", "SOME")
        parsed.numbers.clear()
    elif parsed.numbers == [0] and not parsed.has("ABOVE BELOW AT_LEAST RATE"):
        parsed.rewrite("(EXACTLY |AT_MOST )?#", "NEG")
        parsed.numbers.clear()
    if parsed.has("MAX") and parsed.numbers and not parsed.has(COMPARISONS):
        parsed.rewrite("MAX", "CAP")
    if parsed.has("BETWEEN"):
        parsed.rewrite("AND #", "#")
    if parsed.has("OUT_OF"):
        parsed.concepts.append("RATE")
    if parsed.has("RATE"):
        parsed.rewrite("(SUCCESS |END )?NEG (HAPPEN |ANY |SAY |RESULT )*(ERROR|FAIL)", "SUCCESS")
    if parsed.has("TOOL CALL") and not parsed.has("MODEL QUOTE"):
        no_result = "(HAPPEN )?NEG (HAPPEN |ANY |TOOL |FOLLOWED )*(RESULT|REPLY)"
        parsed.rewrite(f"(?<=CALL ){no_result}(?! ERROR| SAY| FAIL)", "UNANSWERED")
    if parsed.has("LENGTH") and parsed.has("COUNT") and not parsed.has("REPLY MESSAGE EVENT"):
        parsed.rewrite("LENGTH", "TIME")
    parsed.rewrite("SAY COUNT", "WORDS COUNT" if not parsed.has("QUOTE") else "SAY COUNT")
    if parsed.has("REPLY SUMMARY") and not parsed.has("QUOTE"):
        parsed.rewrite(
            "TIME(?= (LAST |MODEL )*(REPLY|SUMMARY))", "LENGTH" if not parsed.time_unit else "TIME"
        )
    if parsed.has("TIME") and parsed.has("TOOL NAMED"):
        parsed.rewrite("ASK", "")  # "waiting on tools"
    if parsed.main_is_bad and not parsed.has("NEG FLAG MUST MAY"):
        parsed.concepts.insert(0, "FLAG")  # "Any errors? Fail if so."
    if parsed.flipped:
        parsed.concepts.append("FORBIDS")


def _lack(found: Match, parsed: Description, profile: Profile) -> str | None:
    """Say what the recipe or the description needs that none of the sessions has."""
    for need in found.recipe.measure().needs:
        name, *key = need.split(".")
        if name in (*VIEWS, "duration_ms"):
            if not profile.has_view(name):
                return f"these sessions record no `{name}`"
            if not profile.has_view(name, *key):
                return f"none of these sessions' {name.replace('_', ' ')} records `{key[0]}`"
        elif not profile.has(name):
            return f"these sessions have no {name} event"
        elif not profile.has(name, *key):
            return f"no {name} event in these sessions has `{key[0]}`"
    for attribute, (names, _) in parsed.filters.items():
        seen = (profile.agents if attribute == "agent_id" else profile.environments).seen
        if absent := [name for name in names if name not in seen]:
            return f"no session has the {attribute} {absent[0]}"
    known = known_tools(profile)
    for tool in parsed.tools:
        if tool not in known:
            meant = nearest(tool, known)
            alike = meant and SequenceMatcher(None, tool.lower(), meant.lower()).ratio() > 0.85
            if alike or found.recipe.name != "forbidden_tool":
                return f"no session calls {tool}" + (f"; did you mean {meant}" if meant else "")
            found.notes.append(f"No session calls {tool} so far; check its spelling.")
    return None
