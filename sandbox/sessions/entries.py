"""What the readers of logs and the parser of messages find, and how it becomes a session.

A log tells one fact over several lines, so its reader collects entries that it can still amend,
and has them written as events when the session is asked for.
"""

from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from operator import attrgetter
from typing import Any

from sandbox.sessions.fields import Fields
from sandbox.sessions.model import WAITED_MS, Event, Session, milliseconds_between
from sandbox.sessions.payloads import Usage
from sandbox.sessions.transcript import Occurrence, Transcript
from sandbox.sessions.unrecorded import WHOLE_VIEWS
from sandbox.sessions.waiting import Waiting

_NO_FLAG = (
    "This form of log has no flag for a tool's failure. Have the tool return a JSON object with"
    " `error` when it fails and `success` true when it works, or send traces."
)
DEEPEST_SUB_AGENT = 50
_MEND_THE_LINE = "A line of its log could not be read. Mend that line, or give a whole copy."


@dataclass(slots=True, kw_only=True, eq=False)
class _Entry:
    ts: str | None = None
    source: Fields = field(default_factory=dict)


@dataclass(slots=True, eq=False)
class Said(_Entry):
    """A message of the user's, or the task that a sub-agent was given."""

    text: str


@dataclass(slots=True, eq=False)
class Context(_Entry):
    """Words of neither the user nor the model. They are kept in the source of the agent's start."""


@dataclass(slots=True, eq=False)
class Gap(Context):
    """Something that the log does not show: the facts that it affects, and how to record it."""

    how: str
    facts: tuple[str, ...] = WHOLE_VIEWS


@dataclass(slots=True, eq=False)
class LostLine(Context):
    """The place of a line that could not be read."""


@dataclass(slots=True, eq=False)
class Pause(Context):
    """A time without work that ends at `ts`. It begins with the event before, or else `since`."""

    since: str | None = None


@dataclass(slots=True, eq=False)
class Reply(_Entry):
    """One call of a model."""

    texts: list[str] = field(default_factory=list)
    model: str | None = None
    usage: Usage = field(default_factory=Usage)
    stop_reason: str | None = None
    calls_tools: bool = False
    incomplete: bool = False  # The model may have said something that the log does not show.

    @property
    def text(self) -> str | None:
        """Join the texts. Empty text beside tool calls is no text."""
        texts = [text for text in self.texts if text.strip() or not self.calls_tools]
        return "\n".join(texts) if texts else None


@dataclass(slots=True, eq=False)
class Call(_Entry):
    """A call of a tool."""

    name: str | None
    id: str | None
    arguments: Any = None


@dataclass(slots=True, eq=False)
class ResultEntry(_Entry):
    """A tool's answer. A missing name or id is taken from the call that it answers."""

    name: str | None
    id: str | None
    output: Any = None
    error: str | None = None
    duration_ms: float | None = None
    can_flag_failure: bool = True
    shows_output: bool = True


@dataclass(slots=True, eq=False)
class ErrorEntry(_Entry):
    """A failure that is not a tool's."""

    kind: str | None
    message: str | None


@dataclass(slots=True, eq=False)
class Agent(_Entry):
    """An agent with all that it did. Among the entries of another, it is a sub-agent."""

    name: str
    entries: list["Entry"] = field(default_factory=list)
    outcome: str | None = None
    ended_at: str | None = None
    totals: Usage | None = None  # the whole session's, where the log states them
    how_to_flag: str | None = None  # how to record tools' failures, if the usual advice is wrong

    @property
    def is_empty(self) -> bool:
        """Tell whether nothing was said or done."""
        return all(isinstance(entry, Context) for entry in self.entries)


type Entry = Said | Context | Reply | Call | ResultEntry | ErrorEntry | Agent


def session_of(
    lead: Agent, session_id: object, environment: object = "", attributes: Fields | None = None
) -> Session:
    """Write an agent's entries as a session. Raises BadSession past a session's limits."""
    # A lone time among steps without any says when the session was, but not how long it took.
    timed = len(set(_times(lead))) > 1 or all(
        entry.ts for entry in lead.entries if isinstance(entry, Said | Reply)
    )
    transcript = Transcript()
    for entry in entries_within(lead):
        if isinstance(entry, Gap):
            transcript.lacks(*entry.facts, how=entry.how)
        elif isinstance(entry, LostLine):
            transcript.lacks(*WHOLE_VIEWS, how=_MEND_THE_LINE)
    transcript.lacks(*_lost_with_own_lines(lead), how=_MEND_THE_LINE)
    transcript.advise("failed", how=lead.how_to_flag or _NO_FLAG)
    _write(transcript, lead, None, timed)
    session = transcript.session(session_id, lead.name, environment, attributes)
    if timed:
        _mark_waits(session.events, [entry for entry in lead.entries if isinstance(entry, Pause)])
    return session


def entries_within(agent: Agent) -> Iterator[Entry]:
    """Give an agent's entries, and those of its sub-agents in their places."""
    for entry in agent.entries:
        if isinstance(entry, Agent):
            yield from entries_within(entry)
        else:
            yield entry


def take_totals(lead: Agent, stated: Usage, how: str) -> None:
    """Take the totals that a log states for the session, unless its own calls add up to more.

    If they add up to less, some calls are not in the log, and `how` says how to record them.
    """
    counts = [entry.usage for entry in entries_within(lead) if isinstance(entry, Reply)]
    inputs = [usage.input_tokens for usage in counts]
    shown_input = sum(filter(None, inputs))
    shown_output = sum(usage.output_tokens or 0 for usage in counts)
    if stated.input_tokens is None or stated.input_tokens < shown_input:
        return
    if stated.output_tokens is not None and stated.output_tokens < shown_output:
        return
    lead.totals = stated
    if stated.input_tokens > shown_input and None not in inputs:
        lead.entries.append(Gap(how, ("model_calls",)))


def _lost_with_own_lines(lead: Agent) -> list[str]:
    """Return what a lost line takes with it only if it was the top-level agent's."""
    lost = [place for place, entry in enumerate(lead.entries) if isinstance(entry, LostLine)]
    if not lost:
        return []
    # The final reply is safe if a model call that began after the loss has text.
    later = lead.entries[lost[-1] :]
    asked = next(
        (n for n, entry in enumerate(later) if isinstance(entry, Said | ResultEntry)), None
    )
    if asked and any(isinstance(entry, Reply) and entry.text for entry in later[asked:]):
        return ["turns"]
    return ["turns", "final_reply"]


def _mark_waits(events: list[Event], pauses: list[Pause]) -> None:
    """Write the length of each pause into the first event after it."""
    for pause in pauses:
        if pause.ts and 0 < (place := bisect_left(events, pause.ts, key=attrgetter("ts"))) < len(
            events
        ):
            began = min(max(events[place - 1].ts, pause.since or ""), pause.ts)
            payload = events[place].payload
            waited_ms = milliseconds_between(began, pause.ts)
            payload[WAITED_MS] = max(waited_ms, payload.get(WAITED_MS, 0))


def _times(agent: Agent) -> Iterator[str]:
    yield from filter(None, (agent.ts, agent.ended_at))
    for entry in agent.entries:
        if isinstance(entry, Agent):
            yield from _times(entry)
        elif entry.ts and not isinstance(entry, Context):
            yield entry.ts


def _write(transcript: Transcript, agent: Agent, outer: Agent | None, timed: bool) -> None:
    parent = (outer.name or "agent") if outer else None

    def step(ts: str | None, source: Fields | None = None) -> Occurrence:
        return Occurrence(ts if timed else None, agent.name, source, id(agent) if outer else None)

    entries = [entry for entry in agent.entries if not isinstance(entry, Context)]
    context = [entry.source for entry in agent.entries if isinstance(entry, Context)]
    context = list(filter(None, context))
    goal = entries[0] if entries and isinstance(entries[0], Said) else None
    if goal:
        del entries[0]
    if parent:
        # What a sub-agent is told comes from another agent, so it is no input of a human's.
        context += [{"text": entry.text} for entry in entries if isinstance(entry, Said)]
        entries = [entry for entry in entries if not isinstance(entry, Said)]
    source = agent.source | (goal.source if goal else {})
    if context:
        source["context"] = context
    times = list(_times(agent))
    start = replace(step(min(times, default=None), source), outer_task=id(outer))
    transcript.start(start, goal.text if goal else None, parent)
    waiting = Waiting[Call]()
    last_reply = None  # A result with neither id nor name answers the next of its calls.
    for entry in entries:
        here = step(entry.ts, entry.source)
        match entry:
            case Said():
                transcript.user_said(here, entry.text)
            case Reply():
                last_reply = entry
                transcript.model_call(
                    here,
                    text=entry.text,
                    model=entry.model,
                    usage=entry.usage,
                    stop_reason=entry.stop_reason,
                    incomplete=entry.incomplete,
                )
            case Call():
                waiting.add(entry, [("id", entry.id), ("name", entry.name), last_reply])
                transcript.tool_use(here, entry.name, entry.id, entry.arguments)
            case ResultEntry():
                key = ("id", entry.id) if entry.id else ("name", entry.name)
                call = waiting.take([key if entry.id or entry.name else last_reply]) or entry
                if call.ts and entry.ts and entry.ts < call.ts:
                    here = step(None, entry.source)  # The clock was set back in between.
                shown = {"failed": entry.can_flag_failure, "output": entry.shows_output}
                transcript.tool_result(
                    here,
                    call.name or entry.name,
                    call.id,
                    entry.output,
                    error=entry.error,
                    duration_ms=entry.duration_ms,
                    unrecorded=[fact for fact, is_shown in shown.items() if not is_shown],
                )
            case ErrorEntry():
                transcript.error(here, entry.kind, entry.message)
            case Agent():
                _write(transcript, entry, agent, timed)
    transcript.end(step(max(times, default=None)), agent.outcome, agent.totals)
