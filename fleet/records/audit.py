"""Describes the audit trail's entries, and what may stand in them."""

import hmac
import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, get_args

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


def differences(before: Mapping[str, Any], after: Mapping[str, Any]) -> dict[str, Any]:
    """Return the old and the new value of each field that has changed."""
    return {
        name: {"from": before.get(name), "to": after.get(name)}
        for name in {**before, **after}
        if before.get(name) != after.get(name)
    }
