"""Which passage comes next, among those with a match, a failure or a finding."""

from collections.abc import Mapping, Sequence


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
