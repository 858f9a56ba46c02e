"""Writes numbers for people, so that rounding never says something untrue."""

import math
from collections.abc import Iterable
from decimal import Decimal


def number(value: float, marks: Iterable[float] = (), digits: int = 4) -> str:
    """Write so many digits, or as many more as keep a value on its own side of 1 and of each mark.

    The marks are the thresholds that the reader will compare the value with.
    """
    if not value:
        return "0"
    marks = [1, *marks]

    def sides(each: float) -> list[tuple[bool, bool]]:
        return [(each < mark, each > mark) for mark in marks]

    whole_digits = len(str(int(abs(value)))) if abs(value) < 1e15 else 0
    roundings = (f"{value:.{count}g}" for count in range(max(digits, whole_digits), 17))
    text = next((each for each in roundings if sides(float(each)) == sides(value)), repr(value))
    return f"{Decimal(text):,f}" if 1e-6 <= abs(value) < 1e15 else text


def exactly(value: float) -> str:
    """Write a number that the user chose, such as a threshold, with all its digits."""
    return number(value, [value])


def amount(value: float, unit: str = "", marks: Iterable[float] = ()) -> str:
    """Write a number with its unit. A ratio has none."""
    return f"{number(value, marks)} {'' if unit == 'ratio' else unit}".strip()


def share(value: float, marks: Iterable[float] = ()) -> str:
    """Write a share of 1 in per cent. It is never rounded to none, to all or across a mark."""
    return number(settled(value * 100), [100, *(settled(m * 100) for m in marks)], digits=3) + "%"


def exact_share(value: float) -> str:
    """Write a share that the user chose, such as a sample, with all its digits."""
    return share(value, [value])


def percent(part: int, whole: int) -> str:
    """Write a part of a whole in per cent, as in "99.7%" for 300 of 301."""
    return share(part / whole)


def signed(value: float, marks: Iterable[float] = ()) -> str:
    """Write a difference, with a plus sign if it is a rise."""
    return ("+" if value > 0 else "") + number(value, marks)


def from_to(interval: tuple[float, float]) -> str:
    """Write an interval."""
    return " to ".join(map(number, interval))


def counted(count: int, noun: str) -> str:
    """Return a number with its noun, as in "1 run" or "1,200 runs"."""
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"


def settled(value: float) -> float:
    """Drop the noise that sums of floats leave, by which the mean of many 0.8s is below 0.8."""
    return value if abs(value) >= 1e11 else float(f"{value:.12g}")


def same_number(one: float, other: float) -> bool:
    """Tell whether two numbers differ by no more than floating-point arithmetic can explain."""
    return math.isclose(one, other, rel_tol=1e-12, abs_tol=1e-15)


def told_apart(value: float, threshold: float) -> str:
    """Write a value with few digits, but never so few that it crosses or meets the threshold."""
    return number(threshold if same_number(value, threshold) else value, [threshold])
