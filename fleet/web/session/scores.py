"""A session's scores, why it lacks others, and its evaluations."""

from collections.abc import Callable, Sequence
from functools import partial

from fleet.records.evaluations import Evaluation
from fleet.results.explain import EvalExplanation, Explanation
from fleet.web import addresses
from fleet.web.widgets import elements, outcomes
from fleet.web.widgets.elements import box, text
from fleet.web.widgets.finding_lists import draw_findings, omitted_words
from sandbox.figures import counted
from sandbox.runs.run import Run

# The details of these states end with advice to backfill or to re-evaluate.
_CURABLE = ("deployed_later", "disabled", "not_sampled")


def draw_scores(
    explanation: Explanation,
    latest_id: str | None,
    may_trigger: bool,
    open_findings: Callable[[str], object],
) -> None:
    """Draw each eval's current run, the failed ones first, and then why others have none.

    A click on the result of a run that has findings gives its eval's key to `open_findings`.
    """
    session, verdicts = explanation.session, explanation.verdicts
    ran = [each.run for each in verdicts if each.run and _has_outcome(each.run)]
    if ran:
        with box("card stack scores"):
            with box("line justify-between"):
                text("Scores", tag="h2")
                if failed := sum(run.failed for run in ran):
                    elements.tag(f"{counted(failed, 'run')} failed", "red")
            if session.awaits_end or session.due_at:
                text("These are from before the session's latest events.", "amber small")
            for run in sorted(ran, key=lambda run: (not run.failed, not run.not_passed)):
                _run(
                    run,
                    partial(open_findings, run.eval_key),
                    is_earlier=run.evaluation_id != latest_id,
                )
    unscored = [each for each in verdicts if each.state not in ("scored", "failed")]
    if not (unscored or explanation.notes):
        return
    can_score = may_trigger and not (session.expired or session.fault)
    with box("card stack"):
        is_stale = any(each.run and _has_outcome(each.run) for each in unscored)
        has_old = is_stale or (ran and not unscored)
        text("Why there is no new score" if has_old else "Why there is no score", tag="h2")
        for verdict in unscored:
            with box("stack tight"):
                with box("line"):
                    text(verdict.eval_key, "mono prose")
                    outcomes.status(verdict.state)
                reason = elements.sentence(reason_for(verdict, can_score))
                elements.message(reason, "muted small prose")
        for note in explanation.notes:
            text(note, "muted small")


def reason_for(verdict: EvalExplanation, can_score: bool) -> str:
    """Say why there is no score, with advice only for a reader who can follow it."""
    detail = verdict.detail.partition("\n")[0]
    if verdict.state in _CURABLE and not can_score:
        return detail.partition("; ")[0]
    return detail


def draw_history(evaluations: Sequence[Evaluation], has_more: bool) -> None:
    """Draw a line for each evaluation, the newest first, which opens to show its runs."""
    with box("card stack tight history"):
        text(f"The latest {len(evaluations)} evaluations" if has_more else "Evaluations", tag="h2")
        for evaluation in evaluations:
            _evaluation(evaluation, is_latest=evaluation is evaluations[0])


def _evaluation(evaluation: Evaluation, *, is_latest: bool) -> None:
    def fill() -> None:
        if not runs.default_slot.children:
            with runs:
                for run in evaluation.runs:
                    _run(run, None, is_earlier=False)

    with box("", "details").on("toggle", fill, []):
        with box("", "summary"):
            text("Latest evaluation" if is_latest else "Earlier evaluation", tag="span")
            elements.moment(evaluation.completed_at or evaluation.created_at, "muted small")
            if failed := sum(run.failed for run in evaluation.runs):
                elements.tag(f"{failed:,} of {len(evaluation.runs):,} failed", "red")
            if not evaluation.finished:
                outcomes.status("running")
        runs = box("stack")


def _has_outcome(run: Run) -> bool:
    return run.status == "succeeded" or run.failed


def _run(run: Run, open_findings: Callable[[], object] | None, *, is_earlier: bool) -> None:
    with box("result stack tight"):
        with box("line tight"):
            with box("prose"):
                address = addresses.eval_address(run.eval_key) if run.origin == "managed" else ""
                elements.link(run.eval_key, address)
                text(f"@{run.eval_version}", "muted small", "span")
            if run.origin != "managed":
                elements.tag("customer").props["title"] = "From your own worker or service"
        if not run.results:
            with box("line tight"):
                outcomes.status(run.status)
                text(run.reason_code or run.error_code or "", "muted small prose")
        for result in run.results:
            name = "" if result.result_key == run.eval_key else result.result_key
            if run.findings and open_findings:
                with box("to-findings", "button").on("click", open_findings):
                    outcomes.result(result, name)
                    if result is run.results[0]:
                        found = len(run.findings) + run.findings_omitted
                        text(counted(found, "finding"), "text-button", "span")
            else:
                outcomes.result(result, name)
            if result.description:
                text(result.description, "muted small prose")
            if result.reasoning:
                text(result.reasoning, "small prose")
        if run.summary:
            text(run.summary, "small prose")
        if run.error_message:
            text(run.error_message, "red", "pre")
        if run.findings and not open_findings:
            text("Steps are numbered as they were in this evaluation.", "muted small")
            draw_findings(run.findings)
            if run.findings_omitted:
                text(omitted_words(run.findings_omitted), "muted small")
        if is_earlier:
            text("From an earlier evaluation", "muted small")
