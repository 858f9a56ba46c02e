"""Works out a rule's value and state from what its window holds, for checks and previews alike."""

from dataclasses import dataclass

from authoring.verdicts.counts import Counts, mean_at_worst
from fleet.alerts.rules import MessageType, Rule, State
from sandbox.runs.result_kinds import KINDS

_BLIND = 0.5  # A rule is blind if a larger share of the runs gave no score.


@dataclass(frozen=True)
class Window:
    """What a window holds. `kind`, `mean` and `size` are of the scores that a mean may join.

    If the key is feedback's, `with_feedback` counts the sessions that have a value in any range.
    """

    runs: Counts
    scores: int
    kind: str = ""
    mean: float | None = None
    size: int = 0
    with_feedback: int | None = None


@dataclass(frozen=True)
class Verdict:
    """What a rule makes of a window. It is `held` if only runs without a score keep it firing."""

    value: float | None
    count: int
    worst_value: float | None
    state: State
    firing: bool
    held: bool


def judge(rule: Rule, window: Window, was_firing: bool) -> Verdict:
    """Judge a window. A rule fires on what was seen, and resolves only on what it is sure of."""
    value, count, worst_value = _measure(rule, window)
    runs = window.runs
    # A failure rate is there to see failures, so they do not blind it.
    is_blind = (
        runs.share(runs.unseen if rule.statistic == "failure_rate" else runs.unknown) > _BLIND
    )
    state: State
    held = False
    if value is None or _has_too_few(rule, window, count):
        state, firing = "too_few_sessions", was_firing
    elif rule.is_past(value):
        state, firing = "firing", True
    else:
        may_be_past = worst_value is not None and rule.is_past(worst_value)
        firing = held = was_firing and (is_blind or may_be_past)
        state = "firing" if firing else "ok"
    return Verdict(value, count, worst_value, "blind" if is_blind else state, firing, held)


def blindness(runs: Counts) -> tuple[bool, int]:
    """Rank one eval's runs by how far those without a score keep a rule from resolving."""
    return runs.share(runs.unknown) > _BLIND, runs.unknown


def _has_too_few(rule: Rule, window: Window, count: int) -> bool:
    if rule.statistic != "count":
        return count < rule.min_sessions
    # A count is there to notice that there are none, but no feedback is not good feedback.
    heard = window.with_feedback
    return heard is not None and rule.direction == "above" and heard < rule.min_sessions


def _measure(rule: Rule, window: Window) -> tuple[float | None, int, float | None]:
    """Return the value, the sessions that it rests on, and its worst if that can be known."""
    runs, fires_above = window.runs, rule.direction == "above"
    if rule.statistic == "failure_rate":
        ran = runs.scored + runs.failed
        return runs.failed / ran if ran else None, ran, None
    if rule.statistic == "count":
        most = float(window.scores + runs.unknown) if fires_above and runs.unknown else None
        return float(window.scores), window.scores, most
    worst = KINDS[window.kind].worst(must_stay_low=fires_above)
    if window.mean is None or worst is None or not runs.unknown:
        return window.mean, window.size, None
    return window.mean, window.size, mean_at_worst(window.mean, window.size, runs.unknown, worst)


def messages_for(verdict: Verdict, was_firing: bool, was_blind: bool) -> list[MessageType]:
    """Name the messages that a verdict gives rise to, in the order in which they are sent."""
    messages: list[MessageType] = []
    if verdict.state == "blind" and not was_blind:
        messages.append("alert.blind")
    if verdict.firing != was_firing:
        messages.append("alert.firing" if verdict.firing else "alert.resolved")
    elif verdict.state == "ok" and was_blind:
        messages.append("alert.seeing")
    return messages
