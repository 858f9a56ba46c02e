"""Reads what a description demands of a measure as the bounds of its recipe."""

from typing import Any

from authoring.recipes.english.description import Description
from authoring.recipes.english.reading import COMPARISONS, Interpretation, Unclear
from authoring.recipes.measures import Count, Fact, Measure, Share

_OPERATORS = {"ABOVE": ">", "BELOW": "<", "AT_LEAST": ">=", "AT_MOST": "<=", "EXACTLY": "=="}
_OPPOSITES = {">": "<=", "<": ">=", ">=": "<", "<=": ">", "==": "!="}


def bounds(parsed: Description, reading: Interpretation, measure: Measure) -> dict[str, Any]:
    """Return the bounds that the description sets on a measure, or raise Unclear."""
    is_fact = isinstance(measure, Fact)
    if is_fact or reading.settled:
        if parsed.numbers or parsed.has(COMPARISONS) or (is_fact and parsed.has("COUNT")):
            raise Unclear("this is true or false of a session, and takes no number")
        return {}
    if parsed.numbers:
        found = stated_bounds(parsed, reading, is_share=isinstance(measure, Share))
        if reading.of_each and "minimum" in found:
            raise Unclear("a minimum would hold only for the largest, and not for each")
        return found
    if parsed.has(COMPARISONS):
        raise Unclear("give the limit as a number")
    judges = parsed.has("NEG FLAG WHETHER") or (parsed.has("MUST") and not parsed.has("MEASURE"))
    if not isinstance(measure, Count):
        if judges or parsed.has("SOME"):
            raise Unclear("give the limit as a number, or ask only to measure it")
        return {"limit": None}
    asks_for_it = parsed.has("COUNT MEASURE TOTAL") or parsed.mentions("per (?:session|run)")
    if not judges and asks_for_it and not parsed.has("SOME"):
        return {"limit": None}
    return _none_or_some(parsed, reading)


def _none_or_some(parsed: Description, reading: Interpretation) -> dict[str, Any]:
    says_zero = parsed.has("NEG") and parsed.has("MUST")
    if parsed.has("COUNT TOTAL") and not (says_zero or parsed.has("SOME")):
        raise Unclear("ask either for the count, or for a limit")
    if parsed.has("MEASURE") and not parsed.has("FLAG MUST WHETHER"):
        raise Unclear("ask either for the count, or for a limit")
    if parsed.flipped:
        return {"limit": 0}
    if reading.faults and parsed.has("WHETHER") and not parsed.has("NEG FLAG MUST"):
        return {"limit": 0}
    if not reading.faults and parsed.has("MUST FLAG WHETHER SOME SAY"):
        return {"minimum": 1}
    raise Unclear("say whether that is required, forbidden or to be counted")


def stated_bounds(parsed: Description, reading: Interpretation, is_share: bool) -> dict[str, Any]:
    """Return the bounds that the description's numbers set, or raise Unclear."""
    numbers = parsed.numbers
    if is_share:
        if not parsed.percent and max(numbers) > 1:
            raise Unclear("give the limit as a percentage")
        numbers = [float(f"{n / 100:.12g}") if parsed.percent else n for n in numbers]
    stated = [_OPERATORS[concept] for concept in parsed.concepts if concept in _OPERATORS]
    if parsed.has("BETWEEN") and len(numbers) == 2 and not (parsed.flipped or stated):
        return {"minimum": numbers[0], "limit": numbers[1]}
    if len(numbers) != 1 or len(set(stated)) > 1:
        raise Unclear("give one limit")
    operator = _operator(parsed, reading, stated[0] if stated else "")
    sides = {"<": ["limit"], ">": ["minimum"], "=": ["minimum", "limit"]}
    if operator[0] not in sides:
        raise Unclear("give the most or the least that passes")
    found: dict[str, Any] = dict.fromkeys(sides[operator[0]], numbers[0])
    return found | {"exclusive": True} if operator in ("<", ">") else found


def _operator(parsed: Description, reading: Interpretation, stated: str) -> str:
    if not stated:
        if parsed.has("CAP") and not parsed.has("NEG FLAG") and not reading.more_is_better:
            return "<="
        reaches = (parsed.has("FLAG ROW") or parsed.says("# TIMES")) and not parsed.has("RATE")
        if reaches and parsed.flipped and not parsed.has("CAP") and not reading.more_is_better:
            return "<"  # "never twice"
        raise Unclear("say whether the number is the most or the least")
    if not parsed.has("MUST MAY NEG FLAG"):
        # "More than 10 calls" may point at what is wrong, or at what is wanted.
        bad_side = "<" if reading.more_is_better else ">"
        only_counts = parsed.has("COUNT MEASURE") and not parsed.has("WHETHER")
        if stated == bad_side or (reading.faults and stated == ">=") or only_counts:
            raise Unclear("say whether that passes or fails")
    return _OPPOSITES[stated] if parsed.flipped else stated
