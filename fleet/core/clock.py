"""The time of day, always in UTC."""

from datetime import UTC, datetime, timedelta

# Every rule that depends on the time asks `now`, so a test can move this instead of waiting.
offset = timedelta()


def now() -> datetime:
    """Return the current time."""
    return datetime.now(UTC) + offset


EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
MICROSECOND = timedelta(microseconds=1)
HOUR = timedelta(hours=1)
