"""A conversation in no format at all, for tests that write it in each one.

Every turn has one message of the user's and at least one call of the model. Each call but the last
of a turn asks for tools; the last one has text and asks for none. Times are milliseconds after
START, and rise strictly: the user speaks, the model is asked and responds, its tools run in turn.
"""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import count

from hypothesis import strategies as st

START = datetime(2026, 5, 10, 12, tzinfo=UTC)


def moment(milliseconds):
    return START + timedelta(milliseconds=milliseconds)


@dataclass(frozen=True)
class Tool:
    id: str
    name: str
    arguments: dict
    output: str  # for one that failed, the error's text
    failed: bool
    started: int
    ended: int


@dataclass(frozen=True)
class Reply:
    text: str | None
    tools: tuple[Tool, ...]
    input_tokens: int  # the cached ones included
    cached_tokens: int
    output_tokens: int
    cut_off: bool
    started: int
    ended: int


@dataclass(frozen=True)
class Turn:
    user: str
    at: int
    replies: tuple[Reply, ...]


@dataclass(frozen=True)
class Conversation:
    turns: tuple[Turn, ...]
    session_id: str = "talk-1"
    agent_id: str = "support"
    environment: str = "production"
    model: str = "small-model"
    release: str = "1.4.0"

    @property
    def replies(self):
        return [reply for turn in self.turns for reply in turn.replies]

    @property
    def tools(self):
        return [tool for reply in self.replies for tool in reply.tools]


# Few, so that the same words come twice; and awkward, so that nothing is mistaken for structure.
TEXTS = st.sampled_from(["Yes", "Refund A1", 'Say "no".\nThen stop', "é 🙂", "42", "Error: none"])
ARGUMENTS = st.sampled_from([{}, {"order": "A1"}, {"n": 2, "deep": {"list": [1, "é", None]}}])


@st.composite
def conversations(draw, pause=250):
    """With a `pause` of 0, each thing begins at the very moment at which the one before ends."""
    now, numbers = 0, count(1)

    def times(length=250):
        nonlocal now
        start, now = now, now + length + pause
        return start, start + length

    def tool():
        name = draw(st.sampled_from(["get_order", "refund"]))
        facts = draw(ARGUMENTS), draw(TEXTS), draw(st.booleans())
        return Tool(f"call_{next(numbers)}", name, *facts, *times())

    def reply(last):
        own_times = times()
        text = draw(TEXTS if last else st.none() | TEXTS)
        tools = () if last else tuple(tool() for _ in range(draw(st.integers(1, 2))))
        fresh, cached = draw(st.integers(1, 900)), draw(st.sampled_from([0, 4000]))
        counts = fresh + cached, cached, draw(st.integers(1, 90))
        return Reply(text, tools, *counts, last and draw(st.booleans()), *own_times)

    def turn():
        user, at, calls = draw(TEXTS), times(0)[0], draw(st.integers(1, 3))
        return Turn(user, at, tuple(reply(last=n == calls - 1) for n in range(calls)))

    return Conversation(tuple(turn() for _ in range(draw(st.integers(1, 3)))))
