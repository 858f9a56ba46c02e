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
    "audit:read",
    "masking:write",
]
PERMISSIONS: tuple[Permission, ...] = get_args(Permission)
DEFAULT_ORGANISATION = "default"


@dataclass(frozen=True)
class Caller:
    """Whoever holds a key that the server knows. Names may repeat, and ids never do."""

    organisation: str
    permissions: frozenset[str]
    id: str
    name: str
    is_operator: bool = False

    def require(self, *needed: Permission) -> str:
        """Return the organisation to act in, or refuse a caller who lacks any of these."""
        if missing := [name for name in needed if name not in self.permissions]:
            raise Forbidden("missing_permission", f"this key lacks {' and '.join(missing)}")
        return self.organisation

    def require_operator(self) -> None:
        """Refuse anyone but the operator."""
        if not self.is_operator:
            raise Forbidden("operator_only", "only the operator's key may do this")


OPERATOR = Caller(
    DEFAULT_ORGANISATION, frozenset(PERMISSIONS), "operator", "operator", is_operator=True
)
