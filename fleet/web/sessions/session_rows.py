"""The rows of the grid of sessions."""

from collections.abc import Iterable, Sequence

from fleet.core.filters.fields import Filter
from fleet.records.evaluations import Evaluation
from fleet.records.feedback import KEY_PREFIX, Consensus
from fleet.records.listings import ListedSession
from fleet.results.conversation.placing import Focus, focus_for
from fleet.results.links import session_path
from fleet.web.widgets import elements, outcomes
from fleet.web.widgets.elements import box, cell, text
from sandbox import figures

_SHOWN_RESULTS, _SHOWN_ATTRIBUTES = 12, 3


def table(rows: Sequence[ListedSession], wanted: Filter, sorted_by: str) -> None:
    """Draw the rows. The score that they are sorted by has a column of its own."""
    shown = list(dict.fromkeys(["release", *dict(wanted.attributes)]))[:_SHOWN_ATTRIBUTES]
    first = {*(each.name for each in wanted.score_filters), *wanted.not_passed}
    headings = "Session", "Ended", "Events", "Status"
    with elements.table(*headings, *filter(None, [sorted_by]), "Scores"):
        for row in rows:
            with box("", "tr"):
                _facts(row, shown, focus_for(wanted, row.current.runs if row.current else []))
                if sorted_by:
                    with cell(classes="sorted"):
                        if row.current and sorted_by in row.current.named_results:
                            outcomes.result(row.current.named_results[sorted_by])
                        _feedback(each for each in row.feedback if _key_of(each) == sorted_by)
                with cell(classes="wraps"), box("line tight"):
                    if row.current:
                        _scores(row.current, first, sorted_by)
                    others = [each for each in row.feedback if _key_of(each) != sorted_by]
                    _feedback(others[:_SHOWN_RESULTS])


def _facts(row: ListedSession, attributes: list[str], focus: Focus) -> None:
    session = row.session
    with cell(classes="id"):
        link = elements.link(session.session_id, session_path(session.session_id, **focus.query()))
        link.classes("clipped").props["title"] = session.session_id
        pairs = [f"{name} {row.attributes[name]}" for name in attributes if name in row.attributes]
        if about := " · ".join(filter(None, [session.agent_id, session.environment, *pairs])):
            text(about, "clipped muted small").props["title"] = about
    with cell():
        elements.moment(session.ended_at)
    cell(f"{session.event_count:,}", "muted events")
    with cell():
        if not (row.current and row.state == "scored"):
            outcomes.status(row.state)
        elif row.current.status == "done" and any(run.failed for run in row.current.runs):
            elements.tag("partly failed", "amber")
        else:
            outcomes.status(row.current.status)


def _scores(current: Evaluation, first: set[str], left_out: str) -> None:
    """Show the failed runs, and then the results: first those asked for, then those not passed."""
    failed = [run for run in current.runs if run.failed]
    for run in failed[:_SHOWN_RESULTS]:
        shown = elements.tag(f"{run.eval_key} {run.status.replace('_', ' ')}", "red failure")
        shown.props["title"] = (run.error_message or "")[:300].encode(errors="replace").decode()
    if len(failed) > _SHOWN_RESULTS:
        text(f"and {len(failed) - _SHOWN_RESULTS} more failed", "red small")
    results = {name: each for name, each in current.named_results.items() if name != left_out}
    names = sorted(results, key=lambda n: (n not in first, results[n].bool_value is not False, n))
    for name in sorted(names[:_SHOWN_RESULTS]):
        outcomes.result(results[name], name)
    if len(names) > _SHOWN_RESULTS:
        text(f"and {len(names) - _SHOWN_RESULTS} more", "muted small")
    if skipped := [run.eval_key for run in current.runs if run.status == "skipped"]:
        text(f"{len(skipped)} skipped", "muted small").props["title"] = ", ".join(skipped)


def _key_of(said: Consensus) -> str:
    return KEY_PREFIX + said.name if said.has_key else f"{said.name} (feedback)"


def _feedback(found: Iterable[Consensus]) -> None:
    """Show what each name's feedback comes to, and whether its authors differ."""
    for said in found:
        if said.value is None:
            shown, colour = "no verdict", "amber"
        elif isinstance(said.value, bool):
            shown, colour = ("good", "green") if said.value else ("bad", "red")
        elif isinstance(said.value, str):
            shown, colour = said.value, "muted"
        else:
            shown, colour = figures.number(said.value), "muted"
        dispute = f", {said.authors} authors differ" if said.disputed else ""
        elements.tag(f"{_key_of(said)} {shown}{dispute}", colour)
