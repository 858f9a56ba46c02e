"""Whatever is wrong with a trace, its readers raise nothing but BadSession."""

import json
import random
from contextlib import suppress
from pathlib import Path

import pytest

from sandbox.sessions.model import Session
from sandbox.sessions.parse import BadSession
from sandbox.sessions.payloads import decoded
from sandbox.sessions.spans.exports.langfuse import LangfuseReader
from sandbox.sessions.spans.exports.traces import TraceReader
from sandbox.sessions.views.items import VIEWS
from sandbox.sessions.views.views import Views
from tests.support import trace_writers
from tests.support.conversations import Conversation, Reply, Tool, Turn

TOOL = Tool("c1", "refund", {"order": "A1"}, "No", True, 3, 4)
REPLIES = Reply(None, (TOOL,), 9, 1, 2, False, 1, 2), Reply("Sorry", (), 9, 1, 2, True, 5, 6)
CONVERSATION = Conversation((Turn("Refund A1", 0, REPLIES),))
WRONG = [None, True, -1, 10**30, 1.5, float("nan"), "", "x", "\ud800", "²", [], [[]], [1], {}]
WRONG += [{"type": []}, [{"role": {}}], {"role": "tool", "content": [1]}, "0001-01-01T00:00+10:00"]


def damaged(value, chance, rate):
    """Replace some values with others, also inside JSON text."""
    if chance.random() < rate:
        return chance.choice(WRONG)
    if isinstance(value, dict):
        return {key: damaged(item, chance, rate) for key, item in value.items()}
    if isinstance(value, list):
        return [damaged(item, chance, rate) for item in value]
    inner = decoded(value)
    return value if inner is value else json.dumps(damaged(inner, chance, rate * 3))


@pytest.mark.parametrize("name", ["otlp_genai", "otlp_openinference", "jaeger", "langfuse"])
def test_values_of_the_wrong_type(name):
    whole = json.loads(getattr(trace_writers, f"write_{name}")(CONVERSATION))
    chance, sessions = random.Random(1), 0
    for _ in range(300):
        reader = LangfuseReader() if name == "langfuse" else TraceReader()
        value = damaged(whole[0] if name == "langfuse" else whole, chance, 0.02)
        reader.recognises(value)
        with suppress(BadSession):
            reader.add(value, Path("trace.json"))
        for each in reader.gathered():
            if isinstance(each.session, Session):
                sessions += 1
                views = Views(Session.from_json(each.session.to_json()))
                for view in VIEWS:
                    getattr(views, view)
    assert sessions > 50
