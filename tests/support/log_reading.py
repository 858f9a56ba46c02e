"""Reads small logs in tests, and damages them."""

import copy
import random
from pathlib import Path

from sandbox.sessions.files.formats import READERS
from sandbox.sessions.parse import BadSession
from sandbox.sessions.views.items import VIEWS
from sandbox.sessions.views.views import Views

LOG = Path("log.jsonl")
_WRONG_VALUES = [None, True, 0, -1, 1e400, 10**30, "", "x", "\ud800", [], [None], [[]], [{}], {}]
_WRONG_VALUES += [{"type": []}, {"type": {}, "role": 1}, [{"type": ["text"]}]]


def feed(reader, values, path=LOG):
    """Add values to a reader, and return the sessions that they hold whole."""
    return [session for value in values for session in reader.add(value, path)]


def sessions(kind, values):
    """Return every session that a new reader makes of one file's values."""
    reader = kind()
    assert next(each for each in READERS if each().recognises(values[0])) is kind
    return feed(reader, values) + [each.session for each in reader.gathered()]


def views(kind, values):
    """Return the views of the only session."""
    [session] = sessions(kind, values)
    assert (session.events[0].event_type, session.events[-1].event_type) == (
        "agent_start",
        "agent_end",
    )
    return Views(session)


def said(found):
    return [(message.role, message.text) for message in found.messages]


def _places(value):
    for key, child in value.items() if isinstance(value, dict) else enumerate(value):
        yield value, key
        if isinstance(child, dict | list):
            yield from _places(child)


def read_damaged(kind, values, rounds=300):
    """Give values the wrong JSON types at random. Anything but BadSession is raised to the test."""
    chance = random.Random(1)
    for _ in range(rounds):
        damaged = copy.deepcopy(values)
        for parent, key in chance.sample(list(_places(damaged)), 3):
            parent[key] = copy.deepcopy(chance.choice(_WRONG_VALUES))
        reader, found = kind(), []
        for value in damaged:
            reader.recognises(value)
            try:
                found += reader.add(value, LOG)
            except BadSession:
                pass
        found += [each.session for each in reader.gathered()]
        list(reader.notes())
        for session in found:
            if not isinstance(session, BadSession):
                session.to_json()
                for name in VIEWS:
                    getattr(Views(session), name)
