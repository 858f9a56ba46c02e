"""A dashboard that features feedback, which belongs to no eval."""

from datetime import timedelta

from fleet.results.dashboards import View
from fleet.results.links import Period
from tests.support.feedback import give
from tests.support.findings import FINDS, with_findings
from tests.support.local import MAY


def board_of(local, *keys):
    period = Period(since=MAY, until=MAY + timedelta(days=30))
    return local.do(local.services.boards.board, View(name="a", featured_keys=list(keys)), period)


def test_featured_feedback_hides_no_causes(local):
    local.deploy("finds", FINDS), local.deploy()
    local.submit(with_findings("s1", "x"))
    local.work()
    give(local, False)
    [row] = board_of(local, "feedback.thumb").causes.rows
    assert row.whole.cause.category == "x"
    narrowed = board_of(local, "feedback.thumb", "count").causes
    assert (narrowed.rows, narrowed.evals) == ([], ["count"])


def test_a_card_of_feedback_has_nothing_of_an_eval_called_feedback(local):
    for version, code in ("1", "EvalResult(Score(1))"), (
        "2",
        "EvalResult(Score(session.events[9]))",
    ):
        local.deploy("feedback", code, version)
        local.submit(with_findings(f"s{version}"))
        local.work()
    give(local, False), give(local, "slow", name="why")
    own, thumb, why = board_of(local, "feedback", "feedback.thumb", "feedback.why").trends
    assert own.changes and own.card.failed.number == 1
    assert (thumb.changes, thumb.card.mean, why.card.failed.number) == ([], 0, 0)
