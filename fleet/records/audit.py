"""Describes the audit trail's entries, and what may stand in them."""

import hmac
import json
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal, get_args

from fleet.core.attributes import Pairs
from fleet.core.filters.fields import FIELDS
from fleet.core.filters.surfaces import name_on

Action = Literal[
    "eval.deploy",
    "eval.enable",
    "eval.disable",
    "eval.roll_back",
    "eval.edit",
    "backfill.start",
    "backfill.cancel",
    "session.re_evaluate",
    "session.export",
    "session.delete",
    "feedback.withdraw",
    "alert.create",
    "alert.edit",
    "alert.delete",
    "destination.create",
    "destination.edit",
    "destination.test",
    "destination.delete",
    "dashboard.create",
    "dashboard.edit",
    "dashboard.delete",
    "key.create",
    "key.revoke",
    "member.add",
    "member.edit",
    "member.remove",
    "masking.set",
    "organisation.create",
    "sign_in",
]
ACTIONS: tuple[Action, ...] = get_args(Action)
NO_HASH = "(no hash)"
# Any other field of a filter may quote a session, and so may one that is added later.
_PLAIN_FIELDS = """agent_ids environments lacks models tools since until status score_filters
    versions not_passed failed skipped unseen feedback_from""".split()
_HIDDEN_FIELDS = {name_on("message", name) for name in FIELDS if name not in _PLAIN_FIELDS}


@dataclass(frozen=True)
class Entry:
    """Says who did what. `session_id` is given only while the target is a stored session."""

    time: datetime
    actor: str
    actor_id: str
    action: str
    target: str
    details: dict[str, Any]
    session_id: str


@dataclass(frozen=True)
class EntryFilter:
    """Says which entries match. Every field that is set must hold."""

    actor: str = ""  # a name or an id
    action: str = ""  # such as eval.deploy, or eval for all of its kind
    target: str = ""
    session_id: str = ""
    attributes: Pairs = ()  # It is the deletion of a session that had all of these.
    since: datetime | None = None
    until: datetime | None = None


@dataclass(frozen=True, repr=False)
class Hasher:
    """Hides values under an organisation's key. Without the key, nothing is kept of them."""

    key: bytes | None

    def of(self, *parts: str) -> str:
        """Return the keyed hash of a value, which is given with the name of what it is."""
        if self.key is None:
            return NO_HASH
        return "#" + hmac.new(self.key, json.dumps(parts).encode(), "sha256").hexdigest()[:32]

    def session(self, session_id: str) -> str:
        """Return what stands for a session's id."""
        return self.of("session", session_id)

    def attribute(self, name: str, value: str) -> str:
        """Return what stands for an attribute with its value."""
        return self.of("attribute", name, value)

    def settings(self, fields: Mapping[str, Any]) -> dict[str, Any]:
        """Return those fields of an alert, a dashboard or a backfill that are set, for an entry."""
        return {
            name: self.of("filter", name, json.dumps(value)) if name in _HIDDEN_FIELDS else value
            for name, value in fields.items()
            if value not in (None, "", [], {})
        }

    def changed_settings(
        self, before: Mapping[str, Any], after: Mapping[str, Any]
    ) -> dict[str, Any]:
        """Return the same for the fields that have changed, each with its old and new value."""
        old, new = self.settings(before), self.settings(after)
        changed = differences(before, after)
        return {name: {"from": old.get(name), "to": new.get(name)} for name in changed}


def differences(before: Mapping[str, Any], after: Mapping[str, Any]) -> dict[str, Any]:
    """Return the old and the new value of each field that has changed."""
    return {
        name: {"from": before.get(name), "to": after.get(name)}
        for name in {**before, **after}
        if before.get(name) != after.get(name)
    }


def details_in_words(details: Mapping[str, Any]) -> str:
    """Write an entry's details for a person."""
    return "; ".join(f"{name}: {_value_in_words(value)}" for name, value in details.items())


def _value_in_words(value: Any) -> str:
    if isinstance(value, dict) and value.keys() == {"from", "to"}:
        return f"{_value_in_words(value['from'])} → {_value_in_words(value['to'])}"
    if value is None or value == []:
        return "(none)"
    if isinstance(value, list):
        return ", ".join(map(_value_in_words, value))
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
