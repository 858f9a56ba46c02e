"""Describes deployed evals, and those that customers' workers have registered."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple

from sandbox.evals.eval import Eval


@dataclass(frozen=True)
class EvalVersion:
    """A deployed version, and where it stands."""

    row: int
    eval: Eval
    enabled: bool
    portable: bool
    deployed_at: datetime
    updated_at: datetime
    described_at: datetime
    deployed_by: str  # It is empty for a version from before that was recorded.


@dataclass(frozen=True)
class KeyState:
    """An eval key, by its version that is live or else was live last."""

    key: str
    version: str
    enabled: bool
    first_deployed_at: datetime
    sample: float | None


class LiveVersion(NamedTuple):
    """An enabled version, and the share of sessions that it scores."""

    row: int
    sample: float


@dataclass(frozen=True)
class WorkerCatalog:
    """Lists the evals of one release of a worker. Its releases share a `source`."""

    revision: str
    source: str
    definitions: list[dict[str, Any]]
    seen_at: datetime
