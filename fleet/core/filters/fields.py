"""Declares the filter and its fields."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from fleet.core.attributes import Pairs

ANY_EVAL = "*"
STATUSES = ("done", "error", "timeout")
# Sessions are grouped by these columns under these names, and by an attribute under any other.
GROUP_COLUMNS = {"agent": "agent_id", "agent_id": "agent_id", "environment": "environment"}


@dataclass(frozen=True)
class ScoreFilter:
    """A score's name, and the inclusive bounds that it must lie within.

    With a `kind`, only results of that kind and of that `unit` match.
    """

    name: str
    low: float | None = None
    high: float | None = None
    kind: str = ""
    unit: str = ""


@dataclass(frozen=True)
class Filter:
    """Every field that is set must hold. In a list of names any one will do."""

    session_ids: Sequence[str] = ()
    agent_id: str = ""
    environments: Sequence[str] = ()
    status: str = ""
    since: datetime | None = None
    until: datetime | None = None
    score_filters: Sequence[ScoreFilter] = ()  # all of these
    failed: Sequence[str] = ()  # evals whose run failed or timed out
    not_passed: Sequence[str] = ()  # evals with a result that did not pass
    attributes: Pairs = ()  # Each name must have one of its values.
    latest_per_session: bool = False
    by_session_end: bool = False  # for the window and the timeline, in place of completion
    id_part: str = ""  # text within the session's id, in any case
    skipped: Sequence[str] = ()  # evals whose run was skipped, and is in scope and not unseen
    unseen: Sequence[str] = ()  # evals whose run needed something that was not recorded
    versions: Pairs = ()  # Each of these evals must have run in this version.
    lacks: Sequence[str] = ()  # The session has no value to be grouped by under any of these names.
    only_completed: bool = False  # as in an aggregate, which leaves out what is still being scored
    # A listing of sessions goes by their current scores, unless this lets any evaluation match.
    any_evaluation: bool = False

    @property
    def evals_by_standing(self) -> tuple[Sequence[str], ...]:
        """Return the lists of evals whose runs must have gone a certain way."""
        return self.failed, self.not_passed, self.skipped, self.unseen

    @property
    def tests_runs(self) -> bool:
        """Tell whether it asks anything of runs or their results."""
        return any((self.score_filters, self.versions, *self.evals_by_standing))
