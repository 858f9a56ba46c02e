"""Recipes about what was said."""

from typing import Literal, Self

from pydantic import model_validator

from authoring.profiles.profile import literal
from authoring.recipes.gaps import lacks_of_a_model_call, no_model_calls
from authoring.recipes.measures import Amount, Count, Fact, Measure, Share
from authoring.recipes.offences import FINAL_MESSAGE, Offence
from authoring.recipes.parameters import Pattern, Text, parameter
from authoring.recipes.recipe import Bounded, Faults, Recipe
from authoring.recipes.source import MODEL_CALLS, pattern_source, summed_up
from authoring.recipes.texts import ReadsText


class _Search(ReadsText, Bounded):
    count: Literal["texts", "times", "share"] = parameter(
        "Count the texts that match, every match, or the share of texts that match."
        " `limit=0` forbids it, `minimum=1` requires it, and with `share` in every text.",
        "texts",
    )

    @model_validator(mode="after")
    def _a_share_is_at_most_one(self) -> Self:
        if self.count == "share" and max(self.limit or 0, self.minimum or 0) > 1:
            raise ValueError("a share lies between 0 and 1, and so must its bounds")
        return self

    def _with_findings(self, measure: Measure, sought: str, test: str, times: str) -> Measure:
        """Give a measure its findings, whose categories name what was `sought`."""
        found, missing = f"{sought} was found", f"{sought} is missing"
        matching = f"[at for at, text in texts if {test}]"
        measure.offences = [Offence(found, f"at in {self.all_past(matching)}", "at")]
        measure.shortfalls = [Offence(missing, note="measured")]
        if self.count == "share":
            measure.offences = [Offence(found, f"at, text in texts if {test}", "at")]
            measure.shortfalls = [
                Offence(missing, f"at, text in texts if not ({test})", "at"),
                Offence(missing, when="not texts"),
            ]
        elif self.count == "times" and self.allowed:
            self.blame_the_total(measure, "at, text in texts", times, "at")
            measure.subject = sought
        return measure

    def _counted(self, key: str, does: str, test: str, times: str) -> Measure:
        """Return the measure, given source for whether and how often one `text` matches."""
        matches = f"sum({test} for at, text in texts)"
        if self.count == "share":
            noun, value = f"of the {self.texts_noun} {does}", f"{matches} / max(1, len(texts))"
            # A text that is not shown could move the share either way, unless one text decides.
            unsettled = "share == 0" if self.limit == 0 else ""
            if self.minimum == 1:
                unsettled = "(not texts or share == 1)"
            return Share(f"{key}_rate", noun, value, unsettled=unsettled)
        if self.count == "times":
            noun = f"times that {self.texts_noun} {does}"
            return Count(key, noun, f"sum({times} for at, text in texts)", unit="times")
        return Count(key, f"{self.texts_noun} that {does}", matches)


class Phrase(_Search):
    """Looks for phrases in replies, messages or tool output, in any case."""

    label = "replies"
    example = 'Replies never say "as an AI"'
    example_values = {"text": ["as an AI"], "limit": 0}

    text: list[Text] = parameter("The phrases.", prose=True)
    match: Literal["any", "all"] = parameter("Whether a text needs one phrase, or all.", "any")

    @model_validator(mode="after")
    def _times_are_of_any(self) -> Self:
        if self.count == "times" and self.match == "all":
            raise ValueError("`count=times` adds up each phrase, and so takes no `match=all`")
        return self

    def measure(self) -> Measure:
        word = " and " if self.match == "all" else " or "
        phrases = [literal(each.casefold()) for each in self.text]
        does = "say " + word.join(f"\u201c{each}\u201d" for each in self.text)
        test = word.join(f"{phrase} in text.casefold()" for phrase in phrases)
        times = " + ".join(f"text.casefold().count({phrase})" for phrase in phrases)
        measure = self._counted(f"says_{self.text[0]}", does, test, times)
        measure = self._with_findings(measure, word.join(self.text).casefold(), test, times)
        if len(phrases) > 1 and self.match == "any" and self.limit == 0:
            # Each forbidden phrase is a cause of its own.
            each = f"at, text in texts for p in ({', '.join(phrases)}) if p in text.casefold()"
            measure.offences = [Offence("was found", each, "at", "p")]
        measure.notes = ["Case is ignored, and a match within a longer word counts."]
        return self.over_texts(measure, needs_a_text=self.fails_zero)


class Regex(_Search):
    """Looks for a regular expression in replies, messages or tool output."""

    label = "replies"
    example = "The final reply has a ticket number, such as T-1234"
    example_values = {"pattern": r"\bT-\d+\b", "where": "final_reply", "minimum": 1}

    pattern: Pattern = parameter("A Python regular expression, found anywhere in a text.")
    ignore_case: bool = parameter("Match in any case.", False)

    def measure(self) -> Measure:
        test, times = "bool(PATTERN.search(text))", "len(PATTERN.findall(text))"
        measure = self._counted("matches_pattern", "match the pattern", test, times)
        measure = self._with_findings(measure, "the pattern", test, times)
        measure.imports = ["import re"]
        measure.definitions = [f"PATTERN = {pattern_source(self.pattern, self.ignore_case)}"]
        return self.over_texts(measure, needs_a_text=self.fails_zero)


class ReplyLength(ReadsText, Bounded):
    """Measures the length of replies, or of other texts."""

    label = "replies"
    example = "The final reply is at most 200 words"
    example_values = {"where": "final_reply", "limit": 200}

    unit: Literal["words", "characters"] = parameter("What to count.", "words")
    statistic: Literal["largest", "mean", "total"] = parameter(
        "The longest text, the mean, or all of them together.", "largest"
    )

    def measure(self) -> Measure:
        noun = self.text_noun
        which = {
            "mean": f"a mean {noun}",
            "total": f"every {noun} together",
            "largest": f"the longest {noun}",
        }[self.statistic]
        length = "len(text.split())" if self.unit == "words" else "len(text)"
        measure = Amount(
            f"{noun}_length",
            f"{self.unit} in {f'the {noun}' if self.is_one_text else which}",
            summed_up(self.statistic, "lengths"),
            unit=self.unit,
            steps=[f"lengths = [{length} for at, text in texts]"],
            grows=self.statistic != "mean",
        )
        if self.is_one_text or self.statistic == "largest":
            note = f'f"{{{length}:,}} {self.unit}"'
            long = f"at, text in texts if {self.over(length)}"
            measure.offences = [Offence(f"{noun} is too long", long, "at", note=note)]
        elif self.statistic == "total":
            self.blame_the_total(measure, "at, text in texts", length, "at")
        if self.is_one_text:
            at = "texts[0][0] if texts else None"
            measure.shortfalls = [Offence(f"{noun} is too short", at=at, note="measured")]
        return self.over_texts(measure, needs_a_text=self.fails_zero)


class ReplyNotEmpty(Recipe):
    """Checks that the final reply has more than white space."""

    label = "replies"
    example = "The final reply is not empty"

    def measure(self) -> Measure:
        return Fact(
            "reply_not_empty",
            "the final reply is not empty",
            '(session.final_reply or "").strip() != ""',
            ["final_reply"],
            notes=["It fails if the agent gave no reply, and skips if the reply was not recorded."],
            offences=[Offence("no final reply", at=FINAL_MESSAGE)],
        )


class CutOffReplies(Faults):
    """Counts the replies that ran into the token limit."""

    label = "replies"
    example = "No reply is cut off"

    def measure(self) -> Measure:
        return Count(
            "cut_off_replies",
            "replies cut off",
            f"sum(bool(c.cut_off) for c in {MODEL_CALLS})",
            ["model_calls.stop_reason"],
            "replies",
            skips=[no_model_calls("no_stop_reasons")],
            gaps=lacks_of_a_model_call("stop_reason", "not c.stop_reason"),
            notes=["A reply was cut off if its stop reason says that the token limit was reached."],
            faults=[Offence("reply was cut off", f"c in {MODEL_CALLS} if c.cut_off", "c")],
            offences=[],
        )
