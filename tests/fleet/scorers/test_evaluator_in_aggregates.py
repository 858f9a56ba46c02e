from fleet.results.agreements import Question
from fleet.results.dashboards import View
from fleet.results.links import Period
from tests.fleet.scorers.conftest import SCORED
from tests.support.feedback import give
from tests.support.local import MAY
from tests.support.scripted import Reply


def test_an_outside_evaluators_failures_stand_beside_the_mean_of_its_key(local, outside):
    outside.script = lambda r: SCORED if r.json["session_id"] == "s1" else Reply(status=400)
    outside.submit("s1", "s2", "s3")
    outside.work(3)
    view = View(name="a", featured_keys=["tone"], group_by="agent")
    board = local.do(local.services.boards.board, view, Period(0, MAY))
    for card in board.trends[0].card, board.columns[0].cards[0]:
        assert (card.stats.count, card.stats.failed, card.failed.number) == (1, 2, 2)
        assert sorted(local.sessions(**vars(card.failed.behind))) == ["s2", "s3"]


def test_an_outside_evaluators_failures_count_in_the_agreement_of_its_key(local, outside):
    outside.script = lambda r: SCORED if r.json["session_id"] == "s1" else Reply(status=400)
    outside.submit("s1", "s2", "s3")
    outside.work(3)
    give(local, False, "s2")
    found = local.do(local.services.agreements.of, Question("tone", "thumb"))
    assert (found.counts.scored, found.counts.failed, found.not_run) == (1, 2, 0)
    assert [(each.session_id, each.kind) for each in found.left_out] == [("s2", "failed")]
