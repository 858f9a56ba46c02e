"""Who is calling, and what they may do."""

from dataclasses import dataclass
from typing import Literal, get_args

from fleet.core.errors import Forbidden

Permission = Literal[
    "evaluations:read",
    "evaluations:trigger",
    "evaluations:run",
    "evaluations:score",
    "events:read",
    "events:write",
    "events:delete",
    "feedback:write",
    "evals:write",
    "dashboards:read",
    "dashboards:write",
    "dashboards:delete",
    "alerts:read",
    "alerts:write",
    "keys:write",
    "members:write",
    "audit:read",
    "masking:write",
]
PERMISSIONS: tuple[Permission, ...] = get_args(Permission)
DEFAULT_ORGANISATION = "default"

_VIEWER = frozenset[str](name for name in PERMISSIONS if name.endswith(":read")) - {"audit:read"}
_REVIEWER = _VIEWER | {"feedback:write"}
_AUTHOR = _REVIEWER | {
    "evals:write",
    "evaluations:trigger",
    "alerts:write",
    "dashboards:write",
    "dashboards:delete",
}
# What each role of a member allows. Each allows all that the one before it does.
ROLES: dict[str, frozenset[str]] = {
    "viewer": _VIEWER,
    "reviewer": _REVIEWER,
    "author": _AUTHOR,
    "admin": frozenset(PERMISSIONS),
}
# A key with no permission but these can only send, and outlasts the person who made it.
SENDING = frozenset(["events:write", "feedback:write"])


@dataclass(frozen=True)
class Caller:
    """A key that the server knows, or a person. Names may repeat, and ids never do.

    Only a person has a `role`, and their name is their e-mail address.
    """

    organisation: str
    permissions: frozenset[str]
    id: str
    name: str
    is_operator: bool = False
    role: str = ""

    def require(self, *needed: Permission) -> str:
        """Return the organisation to act in, or refuse a caller who lacks any of these."""
        if missing := [name for name in needed if name not in self.permissions]:
            who = f"the role {self.role}" if self.role else "this key"
            raise Forbidden("missing_permission", f"{who} lacks {' and '.join(missing)}")
        return self.organisation

    def require_of_a_key(self, needed: Permission) -> str:
        """Do the same for reading a setting, which a person may do whatever their role."""
        return self.organisation if self.role else self.require(needed)

    def require_operator(self) -> None:
        """Refuse anyone but the operator."""
        if not self.is_operator:
            raise Forbidden("operator_only", "only the operator's key may do this")


OPERATOR = Caller(
    DEFAULT_ORGANISATION, frozenset(PERMISSIONS), "operator", "operator", is_operator=True
)
