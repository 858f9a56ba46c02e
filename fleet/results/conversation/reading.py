"""One session's passages and totals, and the range of them that a reader asks for."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice
from typing import Any

from authoring.profiles.gaps import gaps_in, in_sentences
from authoring.trials.found_steps import fingerprint_of
from fleet.results.conversation.readable import exact, readable
from sandbox.sessions.model import Session
from sandbox.sessions.views.passages import Passage, Role, passages_of, raw_passages
from sandbox.sessions.views.views import Views

_LISTED_ATTRIBUTES = 50
_JUDGEMENT = re.compile(
    "feedback|eval(?<!retrieval)|score|reward|rating(?<!erating)|grade(?<!upgrade)|judge|verdict"
    "|thumb|review(?<!preview)|outcome",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class ExcerptRequest:
    """Which passages to read, and what to look for in all of them.

    `raw` asks for a passage for each event. `portion` is for a session that cannot be read whole.
    `sought` is a passage's number and that of a match within it, which is to be brought into view.
    `blind` is for a reviewer, and leaves out what the session records of how well it went.
    """

    first: int = 0
    count: int = 100
    search: str = ""
    raw: bool = False
    portion: str = ""
    sought: tuple[int, int] | None = None
    with_fingerprint: bool = False
    blind: bool = False

    @property
    def pattern(self) -> re.Pattern[str] | None:
        """Return what matches the searched text, in any letter case."""
        return re.compile(re.escape(self.search), re.IGNORECASE) if self.search else None


@dataclass(frozen=True)
class PassageText:
    """A piece of a passage as whole text, and where the sought match or else the first stands."""

    role: Role
    text: str
    found_at: int | None = None
    is_sought: bool = False


@dataclass(frozen=True)
class ShownPassage:
    """A passage with its number, from 0, and with its parts written out."""

    number: int
    passage: Passage
    parts: list[PassageText]


@dataclass(frozen=True)
class Tokens:
    """A sum of token counts, and how many model calls had a count to add to it."""

    total: int | None
    calls: int


@dataclass(frozen=True)
class Totals:
    """The figures of a whole session, as its views give them to an eval.

    The count of a view in `unrecorded` is of the part that is shown. `gaps` says in sentences what
    the source lacks.
    """

    timed: bool
    outcome: str | None
    duration_ms: float | None
    active_ms: float | None
    messages: int
    model_calls: int
    tool_calls: int
    failed_tool_calls: int
    unanswered_tool_calls: int
    tool_calls_lacking_failed: int
    input_tokens: Tokens
    output_tokens: Tokens
    attributes: list[tuple[str, str]]
    unrecorded: tuple[str, ...]
    gaps: list[str]


@dataclass(frozen=True)
class Excerpt:
    """Some passages, with the numbers of all that failed, and how often each has the searched text.

    `totals` is None if only a portion of the session could be read; no step has a number then.
    `passage_of_step` is for the conversation, even if raw events were asked for. `revision` is
    empty unless the session has just the content of that revision.
    """

    passages: list[ShownPassage] = field(default_factory=list)
    passage_count: int = 0
    failures: Sequence[int] = ()
    matches: Mapping[int, int] = field(default_factory=dict)
    agent_id: str = ""
    totals: Totals | None = None
    next_portion: str = ""
    passage_of_step: Mapping[int, int] = field(default_factory=dict)
    revision: str = ""
    fingerprint: str = ""


class Conversation:
    """Works out a session's passages once. That is slow for a long session, so use a thread."""

    def __init__(
        self, session: Session, revision: str = "", *, is_whole: bool = True, next_portion: str = ""
    ) -> None:
        self._session, self._revision = session, revision
        self._next_portion = next_portion
        self._views = Views(session)
        self._passages = passages_of(session, self._views)
        if not is_whole:  # Counted within a portion, the numbers would not be those that evals see.
            self._passages = [replace(passage, step=None) for passage in self._passages]
        self._passage_of_step = _passage_of_step(self._passages)
        self._totals = _totals_of(session, self._views) if is_whole else None
        self._last_search: tuple[object, dict[int, int]] = None, {}

    def read(self, wanted: ExcerptRequest) -> Excerpt:
        """Return the wanted passages, or the last ones if there are not so many."""
        passages = self._raw_passages if wanted.raw else self._passages
        passage_of_step = self._passage_of_step
        if wanted.blind:
            passages = self._blind_passages
            passage_of_step = _passage_of_step(passages)
        first = (
            wanted.first if wanted.first < len(passages) else max(0, len(passages) - wanted.count)
        )
        shown = [
            ShownPassage(number, passage, _parts_of(number, passage, wanted))
            for number, passage in enumerate(passages[first : first + wanted.count], first)
        ]
        failures = [number for number, passage in enumerate(passages) if passage.failed]
        matches = self._matches(passages, wanted)
        return Excerpt(
            passages=shown,
            passage_count=len(passages),
            failures=failures,
            matches=matches,
            agent_id=self._session.agent_id,
            totals=self._totals,
            next_portion=self._next_portion,
            passage_of_step=passage_of_step,
            revision=self._revision,
            fingerprint=fingerprint_of(self._session) if wanted.with_fingerprint else "",
        )

    @cached_property
    def _raw_passages(self) -> list[Passage]:
        return raw_passages(self._session, self._views, self._passages)

    @cached_property
    def _blind_passages(self) -> list[Passage]:
        """Hide the outcome, and the events of a sender's own whose names tell of a judgement."""
        return [
            replace(each, name="outcome hidden", failed=False) if each.kind == "end" else each
            for each in self._passages
            if not (each.kind == "event" and _JUDGEMENT.search(each.name or ""))
        ]

    def _matches(self, passages: list[Passage], wanted: ExcerptRequest) -> dict[int, int]:
        if not (pattern := wanted.pattern):
            return {}
        searched, found = self._last_search
        if searched != (asked := (wanted.search, wanted.raw, wanted.blind)):
            write = exact if wanted.raw else readable
            found = {}
            for number, passage in enumerate(passages):
                count = sum(pattern.subn("", write(value))[1] for _, value in passage.parts)
                names = passage.name or "", passage.agent_id if passage.within else ""
                if count or any(map(pattern.search, names)):
                    found[number] = max(1, count)
            self._last_search = asked, found
        return found


def _passage_of_step(passages: list[Passage]) -> dict[int, int]:
    return {passage.step: number for number, passage in enumerate(passages) if passage.step}


def events_text(passage: Passage) -> str:
    """Return the events behind a passage as JSON, in order of time."""
    events = sorted(
        passage.events, key=lambda event: (event.ts, event.event_type != "model_request")
    )
    return "\n".join(
        exact({name: value for name, value in event._asdict().items() if value is not None})
        for event in events
    )


def _parts_of(number: int, passage: Passage, wanted: ExcerptRequest) -> list[PassageText]:
    parts, pattern = [], wanted.pattern
    to_pass = wanted.sought[1] if wanted.sought and wanted.sought[0] == number else -1
    for role, value in passage.parts:
        text = exact(value) if wanted.raw else readable(value)
        found = islice(pattern.finditer(text), max(0, to_pass) + 1) if pattern else ()
        starts = [match.start() for match in found]
        if 0 <= to_pass < len(starts):
            parts.append(PassageText(role, text, starts[to_pass], is_sought=True))
        else:
            parts.append(PassageText(role, text, starts[0] if starts else None))
        to_pass -= len(starts)
    return parts


def _totals_of(session: Session, views: Views) -> Totals:
    calls, tools = views.model_calls, views.tool_calls
    return Totals(
        timed=session.timed,
        outcome=views.outcome,
        duration_ms=views.duration_ms,
        active_ms=views.active_ms,
        messages=len(views.messages),
        model_calls=len(calls),
        tool_calls=len(tools),
        failed_tool_calls=sum(call.failed for call in tools),
        unanswered_tool_calls=sum(not (c.answered or "output" in c.unrecorded) for c in tools),
        tool_calls_lacking_failed=sum("failed" in call.unrecorded for call in tools),
        input_tokens=Tokens(views.input_tokens, sum(c.input_tokens is not None for c in calls)),
        output_tokens=Tokens(views.output_tokens, sum(c.output_tokens is not None for c in calls)),
        attributes=_listed(views.attributes),
        unrecorded=views.unrecorded,
        gaps=list(in_sentences(gaps_in(session, views))),
    )


def _listed(attributes: dict[str, Any]) -> list[tuple[str, str]]:
    """Give each of the first attributes a row, and all the others one together."""
    pairs = list(attributes.items())
    rows = [(name, readable(value)) for name, value in pairs[:_LISTED_ATTRIBUTES]]
    if others := dict(pairs[_LISTED_ATTRIBUTES:]):
        rows.append((f"{len(others):,} more", readable(others)))
    return rows
