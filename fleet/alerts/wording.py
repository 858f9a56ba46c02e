"""Puts messages into sentences, for Slack, the command and the pages."""

from collections.abc import Sequence

from authoring.verdicts.counts import Counts
from fleet.alerts.rules import Change, LinkedCause, Reading, State, Statistic
from fleet.records.evaluations import Evaluation
from sandbox.figures import counted, exactly, told_apart
from sandbox.runs.run import Run

_VERBS = {
    "alert.firing": "is firing",
    "alert.resolved": "has resolved",
    "alert.blind": "is blind",
    "alert.seeing": "is no longer blind, and is not firing",
}
_STATES = {
    "ok": "is fine",
    "firing": "is still firing",
    "blind": "is still blind",
    "too_few_sessions": "has too few sessions",
}
_SHOWN_SCORES = 20


def change_in_words(change: Change) -> str:
    """Say what became of an alert, and on what grounds."""
    verb = _VERBS[change.type] if change.type else _STATES[change.state]
    found = reading_in_words(change.key, change.statistic, change.threshold, change.reading)
    return (
        f"{change.name} {verb}. In the last {counted(change.window_minutes, 'minute')}, {found}."
        f" It fires {change.direction} {exactly(change.threshold)}.{_caveats(change)}"
        f"{causes_in_words(change.reading.causes, of_one_session=False)}"
    )


def causes_in_words(causes: Sequence[LinkedCause], *, of_one_session: bool) -> str:
    """Return a sentence to add to a message, or nothing if there are no causes."""
    named = []
    for each in causes:
        size = (each.count, "finding") if of_one_session else (each.sessions, "session")
        named.append(f"{category_in_words(each)} ({each.eval_key}, {counted(*size)})")
    gap = "\n" if of_one_session else " "
    return f"{gap}The commonest causes: {'; '.join(named)}." if named else ""


def category_in_words(cause: LinkedCause) -> str:
    """Return a cause's category without the line breaks that it may hold."""
    return " ".join(cause.category.split())


def unscored_in_words(reading: Reading) -> str:
    """List the counts of runs without a score that are not zero, as in "6 failed, 2 unseen"."""
    return Counts(0, reading.failed, reading.unseen, reading.skipped, reading.out_of_scope).words


def obstacle_in_words(state: State, threshold: float, reading: Reading) -> str:
    """Say why an alert is blind, or what holds it although its value is fine. It may be empty."""
    unknown = Counts(failed=reading.failed, unseen=reading.unseen).words
    runs = f"{reading.failed + reading.unseen:,} of {counted(reading.in_scope, 'run')}"
    cause = f"{runs} in scope gave no score ({unknown})"
    if state == "blind":
        return f"It can fire but cannot resolve, because {cause}."
    if reading.held and reading.worst_value is not None:
        worst = told_apart(reading.worst_value, threshold)
        return f"It cannot resolve, because {cause}: at their worst, the value would be {worst}."
    return ""


def reading_in_words(key: str, statistic: Statistic, threshold: float, reading: Reading) -> str:
    """Say what a check found, as a clause."""
    sessions = counted(reading.count, "session")
    if statistic == "count" or reading.value is None:
        return f"{sessions} had a score for {key}"
    value = told_apart(reading.value, threshold)
    if statistic == "failure_rate":
        return f"{key} failed on {reading.failed:,} of {sessions}, a rate of {value}"
    return f"the mean of {key} was {f'{value} {reading.unit}'.strip()} over {sessions}"


def _caveats(change: Change) -> str:
    reading, caveats = change.reading, ""
    if obstacle := obstacle_in_words(change.state, change.threshold, reading):
        caveats += f" {obstacle}"
    if (unscored := unscored_in_words(reading)) and not obstacle:
        caveats += f" Runs without a score: {unscored}."
    if reading.left_out:
        scores = counted(reading.left_out, "score")
        caveats += f" Left out: {scores} whose kind or unit may no longer be in use."
    if reading.version_changed:
        caveats += f" The eval's version changed in the window ({', '.join(reading.versions)})."
    elif reading.versions:
        caveats += " The eval's version did not change."
    return caveats


def run_in_words(run: Run) -> str:
    """Say which results of a run did not pass, and why."""
    faults = [
        f"{result.result_key}: {result.reasoning or result.shown}"
        for result in run.results
        if result.bool_value is False
    ]
    return "\n".join([f"Session {run.session_id} did not pass {run.eval_key}.", *faults])


def evaluation_in_words(evaluation: Evaluation) -> str:
    """List an evaluation's scores, and the runs that failed."""
    lines = [f"{run.eval_key}: the run failed" for run in evaluation.runs if run.failed]
    lines += [f"{name}: {result.shown}" for name, result in evaluation.named_results.items()]
    if len(lines) > _SHOWN_SCORES:
        lines[_SHOWN_SCORES:] = [f"and {len(lines) - _SHOWN_SCORES} more"]
    return "\n".join([f"Session {evaluation.session_id} was evaluated.", *lines])
