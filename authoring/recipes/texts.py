"""The places in a session that recipes read text from."""

from dataclasses import replace
from typing import Literal, NamedTuple, Self

from pydantic import model_validator

from authoring.recipes.gaps import (
    IS_CONVERTED,
    LACKS_REPLIES,
    Skip,
    lacks,
    lacks_calls,
    lacks_of_a_call,
    not_recorded,
)
from authoring.recipes.measures import Measure
from authoring.recipes.offences import FINAL_MESSAGE
from authoring.recipes.parameters import Text, parameter
from authoring.recipes.recipe import Recipe
from authoring.recipes.source import LAST_END, MESSAGES, skip_if, tool_calls

Where = Literal[
    "replies",
    "final_reply",
    "summary",
    "user_messages",
    "last_user_message",
    "tool_outputs",
    "last_tool_output",
]

# Reading a final reply that was not recorded skips the run by itself.
FINAL_REPLY = f"[] if session.final_reply is None else [({FINAL_MESSAGE}, session.final_reply)]"
_SUMMARY = 'e.payload.get("summary")'
_AS_TEXT = '''
def as_text(output):
    """Return a tool's output as it is if it is text, and otherwise as JSON."""
    return output if isinstance(output, str) else json.dumps(output, ensure_ascii=False)
'''


class _Place(NamedTuple):
    noun: str
    need: str
    texts: str  # source for a list of pairs: where a text stands, and the text
    gaps: list[Skip]  # for a session in which that list may lack a text


class ReadsText(Recipe):
    """Looks at the texts in one place, and skips the sessions that have none there."""

    where: Where = parameter("Which texts to read.", "replies")
    tool: list[Text] = parameter("With tool outputs, only these tools'.", [], suggest="tools")

    @model_validator(mode="after")
    def _tools_have_outputs(self) -> Self:
        if self.tool and "tool" not in self.where:
            raise ValueError("`tool` goes only with `where=tool_outputs` or `last_tool_output`")
        return self

    @property
    def is_one_text(self) -> bool:
        """Tell whether the place holds a single text."""
        return self.where not in ("replies", "user_messages", "tool_outputs")

    @property
    def text_noun(self) -> str:
        """Return what one of the texts is called, such as "last reply"."""
        return f"last {self._place().noun}" if self.is_one_text else self._place().noun

    @property
    def texts_noun(self) -> str:
        """Return what several of the texts are called."""
        return f"{self.text_noun}s".replace("replys", "replies").replace("summarys", "summaries")

    def over_texts(self, measure: Measure, *, needs_a_text: bool = False) -> Measure:
        """Give a measure `texts`, as pairs `at, text`, and have it skip sessions without one.

        If it `needs_a_text`, a session in which the agent truly gave no reply is not skipped.
        """
        place = self._place()
        steps, gaps = [f"texts = {place.texts}"], place.gaps
        if self.is_one_text:
            # The last text that is shown may not be the last, and so it settles nothing.
            steps, gaps = [*steps, *(skip_if(*gap) for gap in gaps)], []
        if not (needs_a_text and place.noun == "reply"):
            # With a gap, there may have been a text, and the gap is the reason to give.
            none = " and ".join(["not texts", *(f"not ({gap.test})" for gap in gaps)])
            steps.append(skip_if(none, f"no_{place.noun.replace(' ', '_')}"))
        measure = replace(measure, needs=[place.need], steps=steps + measure.steps, gaps=gaps)
        if "tool" in self.where:
            measure.imports = [*measure.imports, "import json"]
            measure.definitions = [*measure.definitions, _AS_TEXT]
        return measure

    def _place(self) -> _Place:
        last = "[-1:]" if self.is_one_text else ""
        if self.where == "final_reply":
            return _Place("reply", "final_reply", FINAL_REPLY, [])
        if self.where == "summary":
            texts = f"[(None, str({_SUMMARY})) for e in {LAST_END} if {_SUMMARY} is not None]"
            gap = not_recorded("summary", f"not texts and {IS_CONVERTED}")
            return _Place("summary", "agent_end.summary", texts, [gap])
        if "tool" in self.where:
            may_have_one = '("output" in c.unrecorded or c.output is not None)'
            calls = tool_calls(self.tool, may_have_one) + last
            texts = f'[(c, as_text(c.output)) for c in {calls} if "output" not in c.unrecorded]'
            gaps = [*lacks_calls(by_name=bool(self.tool)), lacks_of_a_call("output", calls)]
            return _Place("tool output", "tool_calls.output", texts, gaps)
        noun, need, role = "user message", "messages", "user"
        if self.where == "replies":
            noun, need, role = "reply", "model_calls.text", "assistant"
        texts = f'[(m, m.text) for m in {MESSAGES} if m.role == "{role}"]{last}'
        return _Place(
            noun, need, texts, LACKS_REPLIES if role == "assistant" else [lacks("messages")]
        )
