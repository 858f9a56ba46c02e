"""Writes numbers for people, so that rounding never says something untrue."""

import math
from collections.abc import Iterable

from authoring.verdicts.numbers import counted as counted
from authoring.verdicts.numbers import number as number
from authoring.verdicts.numbers import written


def amount(value: float, unit: str = "", marks: Iterable[float] = ()) -> str:
    """Write a number with its unit. A ratio has none."""
    return f"{number(value, marks)} {'' if unit == 'ratio' else unit}".strip()


def share(value: float, marks: Iterable[float] = ()) -> str:
    """Write a share of 1 in per cent. It is never rounded to none, to all or across a mark."""
    return written(settled(value * 100), 3, [100, *(settled(m * 100) for m in marks)]) + "%"


def percent(part: int, whole: int) -> str:
    """Write a part of a whole in per cent, as in "99.7%" for 300 of 301."""
    return share(part / whole)


def settled(value: float) -> float:
    """Drop the noise that sums of floats leave, by which the mean of many 0.8s is below 0.8."""
    return value if abs(value) >= 1e11 else float(f"{value:.12g}")


def is_at(value: float, threshold: float) -> bool:
    """Tell whether a value differs from a threshold by no more than a mean's rounding error."""
    return math.isclose(value, threshold, rel_tol=1e-12)


def told_apart(value: float, threshold: float) -> str:
    """Write a value with few digits, but never so few that it crosses or meets the threshold."""
    return number(threshold if is_at(value, threshold) else value, [threshold])
