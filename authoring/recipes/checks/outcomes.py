"""Recipes about how a session ended, and the people and events in it."""

from authoring.recipes.gaps import (
    IS_CONVERTED,
    LACKS_ERROR_EVENTS,
    LACKS_EVENTS,
    LACKS_WAITS,
    Skip,
    lacks,
    lacks_calls,
    not_recorded,
)
from authoring.recipes.measures import IF_FAILED, Amount, Count, Fact, Measure
from authoring.recipes.offences import Offence, each_call
from authoring.recipes.parameters import Text, parameter
from authoring.recipes.recipe import Bounded, Faults, Recipe
from authoring.recipes.source import LAST_END, MESSAGES, OWN_ENDS, among, events, tool_calls
from sandbox.sessions.unrecorded import EVENTS_OF_VIEW, WHOLE_VIEWS

_GAPS_OF_EVENT = {
    "error": LACKS_ERROR_EVENTS,
    "human_wait": [LACKS_EVENTS, LACKS_WAITS],
    **{name: [lacks(view)] for view, names in EVENTS_OF_VIEW.items() for name in names},
}


class Outcome(Recipe):
    """Checks the outcome that the agent itself reported."""

    label = "outcome"
    example = "The session ends in success"

    outcome: list[Text] = parameter(
        "The outcomes that pass, in any case.", ["success"], suggest="outcomes"
    )
    forbidden: bool = parameter("These outcomes fail instead, and all others pass.", False)

    def measure(self) -> Measure:
        names = list(dict.fromkeys(name.casefold() for name in self.outcome))
        return Fact(
            "not_outcome" if self.forbidden else "outcome",
            f"the outcome is {'not ' if self.forbidden else ''}{' or '.join(names)}",
            f"session.outcome.casefold() {among(names, negated=self.forbidden)}",
            ["outcome"],
            skips=[not_recorded("outcome", "session.outcome is None")],
            notes=["It reads the outcome that the top-level agent itself reported last."],
            reasoning='f"the outcome is {session.outcome}"',
            offences=[Offence("outcome", name="session.outcome.casefold()")],
        )


class HasSummary(Recipe):
    """Checks that the agent's last end has a summary."""

    label = "outcome"
    example = "The agent leaves a summary at the end"

    def measure(self) -> Measure:
        return Fact(
            "has_summary",
            "it ends with a summary",
            f'any(str(e.payload.get("summary") or "").strip() for e in {LAST_END})',
            ["agent_end.summary"],
            gaps=[not_recorded("summary", IS_CONVERTED), Skip(f"not {OWN_ENDS}", "no_end")],
            unsettled=IF_FAILED,
            offences=[Offence("no summary")],
        )


class ReachesItsEnd(Recipe):
    """Checks that the top-level agent has an agent_end event."""

    label = "outcome"
    example = "The session reaches its agent_end"

    def measure(self) -> Measure:
        # A log's reader writes an end where the log stops. It shows no more than its outcome does.
        is_real = '"source" in e.payload or e.payload.get("outcome")'
        return Fact(
            "ended",
            "it has an agent_end event",
            f"len({OWN_ENDS}) > 0",
            ["agent_end"],
            skips=[
                not_recorded(
                    "outcome", f"{IS_CONVERTED} and not any({is_real} for e in {OWN_ENDS})"
                )
            ],
            notes=["A trace or a log that does not show whether the agent ended is skipped."],
            offences=[Offence("no agent_end")],
        )


class UserMessages(Bounded):
    """Counts the messages from a person."""

    label = "people"
    example = "Count the user messages"

    def measure(self) -> Measure:
        count = f'sum(m.role == "user" for m in {MESSAGES})'
        return Count(
            "user_messages",
            "messages from a person",
            count,
            ["messages"],
            "messages",
            skips=[
                Skip(f'not {count} and "messages" not in session.unrecorded', "no_user_messages")
            ],
            gaps=[lacks("messages")],
            notes=["The request that starts the session counts as one."],
            offences=[self.past_budget(f'[m for m in {MESSAGES} if m.role == "user"]')],
        )


class HandOffs(Faults):
    """Counts the times that the agent turned to a person."""

    label = "people"
    example = "The agent never hands off to a person"

    tool: list[Text] = parameter(
        "Tools that hand off. A human_wait event always counts.", [], suggest="tools"
    )

    def measure(self) -> Measure:
        signs = ["a human_wait event", *(f"a call of {tool}" for tool in self.tool)]
        calls = f" + len({tool_calls(self.tool)})" if self.tool else ""
        offences = [Offence("waited for a person", f"e in {self.all_past(events('human_wait'))}")]
        if self.tool:
            # A wait is no step, so the waits are the first to count against the limit.
            left = f'[max(0, {self.allowed} - session.count("human_wait")):]'
            past = tool_calls(self.tool) + (left if self.allowed else "")
            offences.insert(0, each_call(past, "handed off"))
        return Count(
            "hand_offs",
            "hand-offs to a person",
            f'session.count("human_wait"){calls}',
            [] if self.tool else ["human_wait"],
            "hand-offs",
            gaps=lacks_calls(by_name=True) if self.tool else _GAPS_OF_EVENT["human_wait"],
            notes=[f"A hand-off is {' or '.join(signs)}."],
            offences=offences,
            subject="hand-offs",
        )


class EventsOfAType(Bounded):
    """Counts the events of some types."""

    label = "events"
    example = "At most 2 human_wait events"
    example_values = {"event_type": ["human_wait"], "limit": 2}

    event_type: list[Text] = parameter("The types, counted together.", suggest="event_types")

    def measure(self) -> Measure:
        types = list(dict.fromkeys(self.event_type))
        gaps = [gap for name in types for gap in _GAPS_OF_EVENT.get(name, [LACKS_EVENTS])]
        return Count(
            f"{types[0]}_events",
            f"{' or '.join(types)} events",
            f"sum(e.event_type {among(types)} for e in session.events)",
            types,
            "events",
            gaps=list(dict.fromkeys(gaps)),
            subject=f"{' or '.join(types)} events",
        )


class EventCount(Bounded):
    """Counts the events of every type."""

    label = "cost"
    example = "Fewer than 100 events"
    example_values = {"limit": 100, "exclusive": True}

    def measure(self) -> Measure:
        notes = ["Events of every type count."]
        return Amount(
            "event_count",
            "events",
            "session.event_count",
            unit="events",
            notes=notes,
            gaps=list(map(lacks, WHOLE_VIEWS)),
            grows=True,
        )
