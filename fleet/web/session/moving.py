"""Which passage comes next among those with a match, a failure or a finding, and which this is."""

from collections.abc import Mapping, Sequence

from fleet.results.conversation.reading import Excerpt
from sandbox.figures import counted


def next_match(
    matches: Mapping[int, int], current: int | None, within: int, direction: int
) -> tuple[int, int] | None:
    """Return the passage of the next or the previous match, and the match's number within it."""
    if current is not None and current in matches and 0 <= within + direction < matches[current]:
        return current, within + direction
    if (passage := next_among(list(matches), current, direction)) is None:
        return None
    return passage, 0 if direction > 0 else matches[passage] - 1


def next_among(numbers: Sequence[int], current: int | None, direction: int) -> int | None:
    """Return the number after or before the current one. Past either end it goes round."""
    ordered = numbers[::direction]
    onward = (n for n in ordered if current is None or (n - current) * direction > 0)
    return next(onward, ordered[0] if ordered else None)


def match_words(matches: Mapping[int, int], current: int | None, within: int, noun: str) -> str:
    """Say which match the reader is at, or else in how many passages there are some."""
    if current is None or current not in matches:
        return f"Found in {counted(len(matches), noun)}" if matches else "No match"
    before = sum(count for passage, count in matches.items() if passage < current)
    return f"Match {before + within + 1:,} of {sum(matches.values()):,}"


def failure_words(reading: Excerpt, current: int | None) -> str:
    """Say which failure the reader is at, or else how many there are."""
    failures = reading.failures
    if current is not None and current in failures:
        return f"Failure {failures.index(current) + 1:,} of {len(failures):,}"
    failed = counted(len(failures), "failure") if failures else "No failure recorded"
    if reading.totals is None:
        return f"{failed} in this portion" if reading.passage_count else ""
    return failed
