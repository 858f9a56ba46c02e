"""Writes the numbers in verdicts, so that rounding never says something untrue."""

from collections.abc import Iterable
from decimal import Decimal


def number(value: float, marks: Iterable[float] = ()) -> str:
    """Write four digits, or as many more as keep a value on its own side of 1 and of each mark."""
    whole_digits = len(f"{abs(value):.0f}") if abs(value) < 1e15 else 0
    return written(value, max(4, whole_digits), [1, *marks])


def written(value: float, fewest: int, marks: list[float]) -> str:
    """Write the `fewest` digits, or as many more as keep a value on its side of each mark."""

    def sides(each: float) -> list[tuple[bool, bool]]:
        return [(each < mark, each > mark) for mark in marks]

    if not value:
        return "0"
    roundings = (f"{value:.{digits}g}" for digits in range(fewest, 17))
    digits = next((each for each in roundings if sides(float(each)) == sides(value)), repr(value))
    return f"{Decimal(digits):,f}" if 1e-6 <= abs(value) < 1e15 else digits


def counted(count: int, noun: str) -> str:
    """Return a number with its noun, as in "1 run" or "1,200 runs"."""
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"


def signed(value: float, marks: Iterable[float] = ()) -> str:
    """Write a difference, with a plus sign if it is a rise."""
    return ("+" if value > 0 else "") + number(value, marks)


def from_to(interval: tuple[float, float]) -> str:
    """Write an interval."""
    return " to ".join(map(number, interval))
