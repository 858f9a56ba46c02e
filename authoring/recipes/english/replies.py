"""Reads descriptions of what was said."""

from typing import Any

from authoring.profiles.profile import Profile
from authoring.recipes.checks.replies import CutOffReplies, Phrase, ReplyLength
from authoring.recipes.english.description import Description
from authoring.recipes.english.reading import Interpretation, Unclear, rule

_WHERE = "REPLY MODEL MESSAGE OUTPUT LAST SUMMARY END ALL EACH EVENT USER"


def _where(parsed: Description) -> str:
    """Return the place whose texts the description speaks of."""
    if parsed.has("SUMMARY"):
        if parsed.has("REPLY MESSAGE"):
            raise Unclear("ask about either the replies or the summary")
        return "summary"
    if parsed.has("END"):
        raise Unclear("ask about the last reply, or about the summary")
    last = parsed.has("LAST")
    if last and parsed.says("LAST (WORDS|SAY|EVENT)|QUOTE LAST$"):
        raise Unclear("ask about the whole of the last reply")
    if parsed.has("HUMAN") or parsed.says("(?<!REPLY )(?<!MESSAGE )USER (MUST |NEG )*SAY"):
        if parsed.has("REPLY MODEL"):
            raise Unclear("ask about either the replies or the user's messages")
        return "last_user_message" if last else "user_messages"
    if parsed.has("USER") and not parsed.mentions("(?:to|tells?) (?:the |a )?(?:user|customer)"):
        raise Unclear("say whether these are the agent's replies, or user messages")
    if parsed.has("RESULT"):
        return "last_tool_output" if last else "tool_outputs"
    return "final_reply" if last else "replies"


@rule(
    Phrase,
    f"QUOTE SAY|REPLY|MESSAGE|SUMMARY / {_WHERE} SAY WORDS OR AND COUNT RATE #",
    "QUOTE HUMAN MESSAGE / SAY WORDS OR LAST COUNT #",
    "QUOTE TOOL RESULT / SAY WORDS OR COUNT #",
)
def phrase(parsed: Description, _: Profile) -> Interpretation:
    values: dict[str, Any] = {"text": parsed.names["QUOTE"], "where": _where(parsed)}
    one_text, every = parsed.has("LAST SUMMARY"), parsed.has("EACH ALL")
    if not parsed.has("SAY WORDS USE") and not parsed.mentions("in|with"):
        raise Unclear("that looks for a phrase within a text, so say \u201ccontains\u201d")
    if parsed.has("AND"):
        if parsed.flipped or not (one_text or every) or not parsed.says("QUOTE AND QUOTE"):
            raise Unclear("say whether one text needs all of the phrases, or any")
        values["match"] = "all"
    if parsed.numbers and (every or not parsed.has("RATE TIMES REPLY MESSAGE RESULT")):
        raise Unclear("say how many times the phrase may occur in all")
    if parsed.has("RATE"):
        return Interpretation(values | {"count": "share"})
    if parsed.has("TIMES"):
        return Interpretation(values | {"count": "times"})
    if parsed.flipped or parsed.has("COUNT MEASURE") or parsed.numbers or one_text:
        return Interpretation(values)
    if every and not parsed.has("NEG"):
        return Interpretation(values | {"count": "share", "minimum": 1}, settled=True)
    some = parsed.has("SOME ANY") and not parsed.has("NEG")
    if parsed.has("REPLY MESSAGE RESULT OUTPUT") and not some:
        raise Unclear("say whether every reply must have the phrase, or at least one")
    return Interpretation(values)


@rule(
    ReplyLength,
    f"WORDS|CHARACTERS|LENGTH REPLY|MESSAGE|SUMMARY / {_WHERE} COUNT TOTAL MAX MEAN SINGLE SAY #",
)
def reply_length(parsed: Description, _: Profile) -> Interpretation:
    where = _where(parsed)
    if parsed.numbers and not parsed.has("WORDS CHARACTERS"):
        raise Unclear("give the limit in words or in characters")
    how = "mean" if parsed.has("MEAN") else "total" if parsed.has("TOTAL") else "largest"
    of_each = how == "largest" and not parsed.has("LAST SUMMARY MAX")
    if of_each and not parsed.numbers:
        raise Unclear("ask about the last, the longest or the mean reply")
    unit = "words" if parsed.has("WORDS") else "characters"
    return Interpretation({"where": where, "unit": unit, "statistic": how}, of_each=of_each)


@rule(CutOffReplies, "TRUNCATED / REPLY MODEL OUTPUT MESSAGE CALL COUNT TOTAL TOKEN END #")
def cut_off_replies(parsed: Description, _: Profile) -> Interpretation:
    if parsed.says("# (OUTPUT )?TOKEN"):
        raise Unclear("ask about tokens, or about replies that were cut off")
    return Interpretation(faults=True)


RULES = [phrase, reply_length, cut_off_replies]
