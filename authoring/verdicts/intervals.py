"""95% confidence intervals of a mean, and of the difference between two means."""

import math

from sandbox.runs.result_kinds import KINDS

type Interval = tuple[float, float]

Z = 1.959964
_STUDENT = 12.7062, 4.3027, 3.1824, 2.7764, 2.5706  # for one to five degrees of freedom


def interval(kind: str, count: int, mean: float, variance: float) -> Interval | None:
    """Return the interval for the mean of `count` results, or None if nothing can be said.

    `variance` is that of the values themselves. Passes and failures get Wilson's interval, which
    stays honest when all of them agree; so do scores that are all equal, or all 0 or 1. The rest
    get Student's.
    """
    is_bounded = KINDS[kind].is_bounded
    if is_bounded and (variance < 1e-18 or math.isclose(variance, mean * (1 - mean))):
        return wilson(count, mean)
    if count < 2 or not math.isfinite(variance):
        return None
    margin = student(count - 1) * math.sqrt(variance / (count - 1))
    if not is_bounded:
        return mean - margin, mean + margin
    return max(0.0, mean - margin), min(1.0, mean + margin)


def unpaired_interval(
    old_mean: float, old: Interval | None, new_mean: float, new: Interval | None
) -> Interval | None:
    """Return the interval for the new mean minus the old, from the interval of each.

    This is Newcombe's method, for two sets of sessions that have nothing to do with each other.
    """
    if old is None or new is None:
        return None
    below = math.hypot(new_mean - new[0], old[1] - old_mean)
    above = math.hypot(new[1] - new_mean, old_mean - old[0])
    return new_mean - old_mean - below, new_mean - old_mean + above


def wilson(count: float, share: float) -> Interval:
    """Return Wilson's interval for a share of `count` trials."""
    pull = Z**2 / count
    centre = (share + pull / 2) / (1 + pull)
    margin = Z * math.sqrt(max(0.0, share * (1 - share) + pull / 4) / count) / (1 + pull)
    return max(0.0, min(share, centre - margin)), min(1.0, max(share, centre + margin))


def student(freedom: int) -> float:
    """Return the 97.5th percentile of Student's t. The series is right to within 0.1%."""
    if freedom <= len(_STUDENT):
        return _STUDENT[freedom - 1]
    return Z + 2.37227 / freedom + 2.82250 / freedom**2 + 2.55585 / freedom**3
