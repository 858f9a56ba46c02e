"""Says in sentences what an agreement means, and what limits it."""

from collections.abc import Iterator

from authoring.verdicts.agreement.estimates import table_of
from authoring.verdicts.agreement.report import Agreement, Figures
from authoring.verdicts.intervals import Interval
from sandbox.figures import counted, number

_WIDE = 0.4  # An interval that is wider than this allows no statement in words.
_SHARES = {
    0.1: "about a tenth",
    0.2: "about a fifth",
    0.25: "about a quarter",
    1 / 3: "about a third",
    0.4: "about two fifths",
    0.5: "about half",
    0.6: "about three fifths",
    2 / 3: "about two thirds",
    0.75: "about three quarters",
    0.8: "about four fifths",
    0.9: "about nine tenths",
    0.02: "almost none",
    0.98: "almost all",
}


def rate(value: float | None, interval: Interval | None = None) -> str:
    """Write a figure with two digits, and its interval if one is given."""
    if value is None:
        return "unknown"
    text, *ends = (number(round(x, 3) or x, digits=2) for x in (value, *(interval or ())))
    text, *ends = ("0" if "e" in each else each for each in (text, *ends))
    return f"{text} ({' to '.join(ends)})" if ends else text


def summary(found: Agreement) -> list[str]:
    """Return how values were read, what the figures mean, and what to do about unknown ones."""
    if not found.known:
        return [f"No session has `{found.against}` yet, so nothing is known. Review some."]
    lines = [found.reading.in_words]
    if found.recall is not None:
        share, doubt = _share(found.recall), _doubt(found.recall_interval)
        among = " on which it gives a verdict" if found.bad_left_out else ""
        lines.append(f"It catches {share} of the bad sessions{among}{doubt}.")
    if found.precision is not None:
        share, doubt = _share(found.precision), _doubt(found.precision_interval)
        lines.append(f"{share.capitalize()} of the sessions that it flags are bad{doubt}.")
    if found.kappa_interval and found.kappa_interval[0] <= 0:
        is_worse = found.kappa_interval[1] < 0
        lines.append(f"It {'agrees less than' if is_worse else 'may be no better than'} chance.")
    if found.failure_rate is not None and found.failure_rate_interval:
        value, low, high = (
            number(100 * each, [100], digits=2) + "%"
            for each in (found.failure_rate, *found.failure_rate_interval)
        )
        lines.append(f"The agent fails in about {value} of the scored sessions ({low} to {high}).")
    return [*lines, *what_is_unknown(found)]


def _share(value: float) -> str:
    if value in (0, 1):
        return "all" if value else "none"
    return _SHARES[min(_SHARES, key=lambda share: abs(share - value))]


def _doubt(interval: Interval | None) -> str:
    is_wide = interval and interval[1] - interval[0] > _WIDE
    return ", but there are too few reviews to be sure" if is_wide else ""


def what_is_unknown(found: Agreement) -> Iterator[str]:
    """Say why a figure is unknown, and what would make it known."""
    if not found.counts.scored:
        yield "It scored none of the sessions, so nothing can be said about it."
        return
    if not found.groups:
        yield (
            "No result says whether it passed, so it flags nothing and passes nothing."
            " Choose a threshold, and give a score `passed=` or add an assertion."
        )
        return
    table = table_of(found.groups)
    for flagged, bad, unknown in (True, table.caught, "precision, "), (False, table.missed, ""):
        if bad is not None:
            continue
        side = [group for group in found.groups if group.flagged == flagged]
        word = "flagged" if flagged else "unflagged"
        waiting = round(sum(group.sessions for group in side if not group.reviews))
        cause = f"No {word} session has been reviewed"
        if any(group.reviews for group in side):
            drawn = "The reviews that were drawn for other versions or evals"
            cause = f"{drawn} say nothing about {waiting:,} {word} sessions"
        yield (
            f"{cause}, so {unknown}recall, kappa and the failure rate are unknown."
            f" Review some of the {counted(waiting, word + ' session')}."
        )
    if not table.flagged:
        yield "It flagged no session, so it has no precision."
    if table.caught == table.missed == 0:
        yield "No reviewed session is bad, so recall is unknown. Review more."


def warnings(found: Agreement) -> list[str]:
    """Return what may make the figures mislead."""
    lines, counts = [*found.source_warnings, *found.reading.warnings], found.counts
    left_out = [counts.left_out] if counts.left_out else []
    if found.no_verdict and found.groups:
        left_out.append(f"{found.no_verdict:,} scored with no verdict")
    if found.not_run:
        left_out.append(f"{found.not_run:,} on which it has not run")
    if left_out:
        lines.append(f"the figures leave out sessions with no verdict: {', '.join(left_out)}")
    if found.bad_left_out:
        bad = counted(found.bad_left_out, "bad session")
        lines.append(f"it gave no verdict on {bad}, which recall does not count as missed")
    if found.disputed:
        tied = f", and {found.ties:,} of those are left out as ties" if found.ties else ""
        lines.append(f"authors disagree about {counted(found.disputed, 'session')}{tied}")
    if found.volunteered:
        lines.append(
            f"the feedback on {counted(found.volunteered, 'session')} was not drawn for review."
            " What users volunteer is no random sample, and the weights cannot correct for that"
        )
    if len(found.versions) > 1:
        lines.append(
            f"the current verdicts come from several versions ({', '.join(found.versions)});"
            " to measure one, backfill with --rescore or filter with --run-by"
        )
    if found.has_mixed_measures:
        lines.append("the results differ in kind or unit, so no thresholds are tried")
    if _does_worse(found.held_out, found.tuning):
        lines.append(
            "it agrees clearly less on the held-out sessions than on the others,"
            " so it may have been tuned to the examples"
        )
    return lines


def _does_worse(held_out: Figures, tuning: Figures) -> bool:
    low, high = held_out.kappa_interval, tuning.kappa_interval
    return bool(low and high and low[1] < high[0])
