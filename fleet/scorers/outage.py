"""Tracks whether an outside evaluator is down for every session, and paces the calls to it."""

from datetime import datetime, timedelta

from fleet.core.clock import now
from fleet.scorers.attempts import backoff

_LONGEST_PAUSE_SECONDS = 10
_LONGEST_ASKED_SECONDS = 60  # Past this, `Retry-After` holds back only the job that was told it.


class Outage:
    """Holds what one process has seen. A restarted process learns it again from its first calls."""

    def __init__(self, retry_seconds: float) -> None:
        self.answered_at: datetime | None = None
        self.last_down_at: datetime | None = None
        self._retry_seconds = retry_seconds
        self._probes = 0
        self._next_probe_at: datetime | None = None
        self._last_failed_job: int | None = None

    @property
    def is_on(self) -> bool:
        """Tell whether the evaluator was found to be down, and has not answered since."""
        return self._next_probe_at is not None

    def seconds_to_probe(self) -> float:
        """Return how long no call is to be made."""
        return max(0, (self._next_probe_at - now()).total_seconds()) if self._next_probe_at else 0

    def note_answer(self) -> None:
        """Record that the evaluator has answered about some session."""
        self.answered_at = now()
        self._probes, self._next_probe_at, self._last_failed_job = 0, None, None

    def note_fault(self, job_row: int) -> bool:
        """Record a failed call, and tell whether another job's has failed with no answer since."""
        earlier, self._last_failed_job = self._last_failed_job, job_row
        return earlier not in (None, job_row)

    def note_down(self, retry_after: float) -> None:
        """Put the next call off. Calls that were under way together lengthen the pause once."""
        self.last_down_at = now()
        if not self.seconds_to_probe():
            self._probes += 1
        pause = min(backoff(self._retry_seconds, self._probes), _LONGEST_PAUSE_SECONDS)
        seconds = max(pause, min(retry_after, _LONGEST_ASKED_SECONDS), self.seconds_to_probe())
        self._next_probe_at = now() + timedelta(seconds=seconds)
