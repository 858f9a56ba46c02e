"""Describes what an expression in an eval's source stands for in a session."""

from dataclasses import dataclass
from typing import Literal

from authoring.profiles.profile import KeyPath


@dataclass(frozen=True)
class Piece:
    """A piece of a session: an event or a part of one (`types` empty: of any type), or a field.

    With `view` it is an item of that view, or a value within one, and `path` starts at its field.
    """

    kind: Literal["event", "item", "payload", "event_type", "agent_id", "environment", "other"]
    types: frozenset[str] = frozenset()
    path: KeyPath = ()
    view: str = ""


@dataclass(frozen=True)
class Many:
    """A collection drawn from the session, in which `item` describes every element."""

    item: Piece


@dataclass(frozen=True)
class Count:
    """A number that an empty session makes zero."""

    whole: bool


type Meaning = Piece | Many | Count | None
