"""Writes a conversation, or some of its steps with those around them, as lines of plain text.

What a session holds always stands behind a bar, so it cannot pass for a heading or a finding. The
lines may still hold control characters, which whoever prints them must escape.
"""

import re
import textwrap
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from fleet.results.conversation.headings import heading_of
from fleet.results.conversation.readable import readable
from fleet.results.conversation.times import duration
from sandbox.figures import counted
from sandbox.runs.run import Run
from sandbox.sessions.model import Session
from sandbox.sessions.views.items import ToolCall
from sandbox.sessions.views.passages import Passage, Role, passages_of
from sandbox.sessions.views.views import Views

STEPS_AROUND = 2
_FINDINGS_IN_AN_EXCERPT = 20
_MARGIN = " " * 6
_NARROWEST = 30
# The characters and lines that are shown of what was said, and of any other value.
_MOST_SAID, _MOST_OF_A_VALUE = (1500, 20), (600, 10)
_ENOUGH_OF_AN_ERROR = 40  # A result that is cut stands for its error if it shows this much of it.


class EvalFinding(NamedTuple):
    """A finding, with the eval that gave it."""

    eval_key: str
    step: int | None
    category: str
    note: str

    @property
    def words(self) -> str:
        """Return its category, its eval and its note, on one line."""
        note = " ".join(self.note.split())
        return f"{self.category} ({self.eval_key})" + (f": {note}" if note else "")


def findings_of(runs: Iterable[Run]) -> list[EvalFinding]:
    """Return the findings of all these runs."""
    return [EvalFinding(run.eval_key, *finding) for run in runs for finding in run.findings]


def places_around(
    passages: Sequence[Passage], steps: Collection[int], around: int = STEPS_AROUND
) -> list[int]:
    """Return the places of these steps, of `around` steps on each side, and of what is between."""
    numbered = [place for place, passage in enumerate(passages) if passage.step]
    chosen: set[int] = set()
    for rank, place in enumerate(numbered):
        if passages[place].step in steps:
            first = numbered[rank - around] if rank >= around else 0
            last = numbered[rank + around] if rank + around < len(numbered) else len(passages) - 1
            chosen.update(range(first, last + 1))
    return sorted(chosen)


@dataclass
class ConversationText:
    """Writes a session's passages. `findings` must be from runs on this very content.

    Long values are cut unless `full` is set, and long lines are wrapped if there is a `width`.
    """

    passages: Sequence[Passage]
    agent_id: str
    findings: Sequence[EvalFinding] = ()
    full: bool = False
    width: int | None = None
    has_cut: bool = field(default=False, init=False)  # Some value written so far was cut.

    def around(self, finding: EvalFinding, around: int = STEPS_AROUND) -> Iterator[str]:
        """Give the lines of a finding's step and of the steps around it."""
        return self.lines(places_around(self.passages, {finding.step or 0}, around))

    def lines(self, places: Iterable[int]) -> Iterator[str]:
        """Give the lines of the passages at these places, and say where steps are left out."""
        at_step = defaultdict[int | None, list[EvalFinding]](list)
        for finding in self.findings:
            at_step[finding.step].append(finding)
        following = 0
        for place in places:
            yield from self._left_out(following, place)
            passage, following = self.passages[place], place + 1
            yield from self._passage(passage, at_step[passage.step] if passage.step else [])
        yield from self._left_out(following, len(self.passages))

    def _left_out(self, start: int, end: int) -> Iterator[str]:
        if steps := sum(bool(passage.step) for passage in self.passages[start:end]):
            yield f"{_MARGIN}… {counted(steps, 'step')} not shown"

    def _passage(self, passage: Passage, findings: list[EvalFinding]) -> Iterator[str]:
        depth = "    " * len(passage.within)
        words = [
            word.text if word.look in ("title", "name") else f"[{word.text}]"
            for word in heading_of(passage, self.agent_id)
        ]
        if (offset := passage.offset_ms) is not None:
            words.append(f"{'+' if offset >= 0 else ''}{duration(offset)}")
        yield f"{passage.step or '':>4}  {depth}{' '.join(words)}"
        margin = _MARGIN + depth
        # A note that only quotes the error is left out, because the error itself follows.
        error = passage.call.error if isinstance(passage.call, ToolCall) else None
        for finding in findings:
            is_quote = error and error.startswith(finding.note.removesuffix("…"))
            yield f"{margin}! {(finding._replace(note='') if is_quote else finding).words}"
        result = ""
        for role, value in passage.parts:
            text = readable(value)
            if role == "result":
                result = text
            elif role == "error" and not (text := self._beyond(result, text)):
                continue
            label = f"{'other' if role == 'data' else role}: " if passage.kind == "tool" else ""
            yield from self._value(text, role, margin, label)

    def _beyond(self, result: str, error: str) -> str:
        """Return an error without what the result shows. "exit code 3: OUTPUT" keeps its head."""
        head, _, tail = error.partition(": ")
        whole, shown = _words(result), _words(self._cut(result, "result"))
        for repeated, rest in (_words(error), ""), (_words(tail), head):
            is_enough = repeated.count(" ") > (1 if rest else 0)  # "status: 3" stays whole.
            if is_enough and repeated in whole and repeated[:_ENOUGH_OF_AN_ERROR] in shown:
                return rest
        return error

    def _cut(self, text: str, role: Role) -> str:
        characters, most_lines = _MOST_SAID if role == "text" else _MOST_OF_A_VALUE
        return text if self.full else "\n".join(text[:characters].split("\n")[:most_lines])

    def _value(self, text: str, role: Role, margin: str, label: str) -> Iterator[str]:
        text = text.replace("\r\n", "\n").rstrip("\n")
        shown = self._cut(text, role)
        lines = shown.expandtabs(4).split("\n") if text.strip() else ["(empty)"]
        if label and len(lines) > 1:
            lines = [label.rstrip(), *(f"  {line}" for line in lines)]
        else:
            lines[0] = label + lines[0]
        for line in lines:
            yield from (f"{margin}│ {piece}".rstrip(" ") for piece in self._wrapped(line, margin))
        if rest := len(text) - len(shown):
            self.has_cut = True
            yield f"{margin}… {counted(rest, 'more character')}"

    def _wrapped(self, line: str, margin: str) -> list[str]:
        if self.width is None:
            return [line]
        room = max(_NARROWEST, self.width - len(margin) - 2)
        # Wrapping one very long word takes time that grows with the square of its length.
        blocks = (line[start : start + 10_000] for start in range(0, len(line), 10_000))
        wrapper = textwrap.TextWrapper(room, replace_whitespace=False, break_on_hyphens=False)
        return [piece for block in blocks for piece in wrapper.wrap(block)] or [""]


def _words(text: str) -> str:
    """Return a text's words alone, which are the same however it is quoted or indented."""
    return "".join(f" {word}" for word in re.findall(r"\w+", text))


def excerpts_of(session: Session, runs: Sequence[Run]) -> list[str]:
    """Return for each run on this session its first findings, with the steps around them."""
    passages = passages_of(session, Views(session)) if any(run.findings for run in runs) else []
    excerpts = []
    for run in runs:
        shown = findings_of([run])[:_FINDINGS_IN_AN_EXCERPT]
        lines = [f"! {finding.words}" for finding in shown if finding.step is None]
        if steps := {finding.step for finding in shown if finding.step}:
            text = ConversationText(passages, session.agent_id, shown)
            lines += text.lines(places_around(passages, steps))
        if rest := len(run.findings) - len(shown) + run.findings_omitted:
            lines.append(f"… {counted(rest, 'more finding')} not shown")
        excerpts.append("\n".join(lines))
    return excerpts
