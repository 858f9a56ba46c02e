import io
import zipfile
from dataclasses import replace
from itertools import count
from random import Random

import pytest

from authoring.verdicts.agreement.estimates import draws_flagged
from authoring.verdicts.agreement.held_out import is_held_out
from fleet.core.filters.fields import Filter
from fleet.ingest.reviews import PERMISSIONS, Seen
from fleet.records.feedback import Drawn, NewFeedback
from fleet.records.reviews import Reviewer
from fleet.results.agreements import Question
from fleet.results.conversation.reading import ExcerptRequest
from fleet.results.conversation.service import content_of
from fleet.store.feedback import reviews
from tests.support.common import cli, document, event, flat
from tests.support.local import EVERYTHING, refusal

PASSES = "EvalResult(Score(1, passed=not session.session_id.startswith('f')))"


class Desk:
    """Does what one open page of review does."""

    def __init__(self, local, **settings):
        self.local, self.reviews = local, local.services.reviews
        self.reviewer = Reviewer("check", **settings)
        self.draws = local.do(self.reviews.begin, self.reviewer)
        self.draws.random = Random(1)

    def agreement(self):
        return self.local.do(self.local.services.agreements.of, Question("check", "review"))

    def draw(self, groups=None):
        groups = groups or self.agreement().groups
        self.shown = self.local.do(self.reviews.draw, self.draws, groups)
        if self.shown:
            self.look()
        return self.shown and self.shown.session_id

    def look(self):
        content = content_of(self.local.do(self.reviews.session, self.shown))
        self.seen = Seen(content, read(self.local, self.shown.session_id).revision)

    def answer(self, is_good=True, *more):
        arguments = self.reviewer, self.shown, self.seen, is_good, *more
        return self.local.do(self.reviews.answer, *arguments)

    def undo(self, answer):
        self.local.do(self.reviews.undo, self.reviewer, answer)


def scored(local, *names, code=PASSES):
    local.deploy("check", code)
    for name in names:
        local.submit(document(name, event("human_input", response="Hi"), event("agent_end")))
    local.work()


def read(local, session_id, **wanted):
    return local.do(local.services.conversations.read, session_id, ExcerptRequest(**wanted))


def stored(local):
    return local.do(local.services.feedback.page, Filter(), [], EVERYTHING).items


def test_two_reviewers_never_share_a_session_even_with_one_key_and_a_restart(local):
    scored(local, "f1", "p1", "p2")
    first = Desk(local)
    given = [first.draw()]
    local.restart()
    second = Desk(local)
    given.append(second.draw())
    second.answer()
    first.answer()
    given.append(first.draw())
    assert sorted(given) == ["f1", "p1", "p2"]
    assert second.draw() is None


def test_a_lease_runs_out_unless_it_is_renewed_and_ends_with_its_page(local):
    scored(local, "f1")
    first, second = Desk(local), Desk(local)
    first.draw()
    local.work(after=100)
    local.do(first.reviews.renew, first.reviewer)
    local.work(after=100)
    assert second.draw() is None
    local.work(after=30)
    assert second.draw() == "f1"
    local.call(first.reviews.leave(first.reviewer))
    assert first.draw() is None
    local.call(second.reviews.leave(second.reviewer))
    assert first.draw() == "f1"


def test_a_second_opinion_is_on_anothers_review_until_it_is_decided(local):
    scored(local, "f1")
    ann, bob, cy, di = (Desk(local, author=name, second_opinions=True) for name in "abcd")
    assert bob.draw() is None
    first = Desk(local, author="a")
    first.draw()
    first.answer(True)
    assert (ann.draw(), bob.draw(), cy.draw()) == (None, "f1", None)
    bob.answer(False)
    assert cy.draw() == "f1"
    cy.answer(False)
    assert di.draw() is None
    assert {each.drawn for each in stored(local)} == {Drawn("check", "1", True)}


def test_a_second_opinion_does_not_make_volunteered_feedback_a_random_sample(local):
    scored(local, "f1")
    local.do(local.services.feedback.add, [NewFeedback("f1", "review", False, author="user")])
    desk = Desk(local, second_opinions=True)
    desk.draw()
    desk.answer(False)
    assert desk.agreement().volunteered == 1


def test_draws_follow_the_estimates_and_shuffle_each_side_once(local, monkeypatch):
    scored(local, *(f"f{n}" for n in range(5)), *(f"p{n}" for n in range(6)))
    shuffles, shuffled = [], reviews.shuffled
    monkeypatch.setattr(reviews, "shuffled", lambda *a: shuffles.append(a) or shuffled(*a))
    desk, same_chance = Desk(local), Random(1)
    for _ in range(5):
        groups = desk.agreement().groups
        is_flagged = desk.draw(groups).startswith("f")
        assert is_flagged == draws_flagged(groups, same_chance)
        desk.answer(not is_flagged)
    assert len(shuffles) == 2
    assert desk.agreement().recall == 1


def test_a_rescored_session_keeps_how_it_was_drawn_and_shows_its_new_verdict(local):
    scored(local, "f1")
    desk = Desk(local)
    desk.draw()
    local.deploy("check", "EvalResult(Score(1, passed=True))", version="2")
    local.re_evaluate("f1")
    local.work()
    assert desk.answer().run.eval_version == "2"
    assert stored(local)[0].drawn == Drawn("check", "1", True)


def test_an_eval_without_verdicts_is_reviewed_for_its_thresholds(local):
    scored(local, "s1", code="EvalResult(Score(1))")
    desk = Desk(local)
    desk.draw()
    desk.answer(False)
    assert stored(local)[0].drawn == Drawn("check", "1", None)
    assert desk.agreement().failure_rate == 1


def test_undo_restores_what_was_there_and_keeps_the_session_from_others(local):
    scored(local, "f1")
    desk = Desk(local)
    desk.draw()
    desk.undo(desk.answer())
    assert stored(local) == []
    assert Desk(local).draw() is None
    local.do(local.services.feedback.add, [NewFeedback("f1", "review", False, "Rude", 1)])
    before = stored(local)
    desk.undo(desk.answer(True, "Fine"))
    assert stored(local) == before


def test_undo_leaves_a_later_change_which_keeps_how_the_session_was_drawn(local):
    scored(local, "f1")
    desk = Desk(local)
    desk.draw()
    answer = desk.answer(True)
    local.do(desk.reviews.give, NewFeedback("f1", "review", False), desk.seen.revision)
    with refusal("feedback_changed"):
        desk.undo(answer)
    assert [(e.value, e.drawn) for e in stored(local)] == [(False, Drawn("check", "1", True))]


def test_a_skipped_session_goes_to_others_and_is_then_not_taken_back(local):
    scored(local, "f1")
    desk = Desk(local)
    desk.draw()
    skipped = desk.shown
    local.do(desk.reviews.skip, desk.draws, skipped)
    assert (desk.draw(), Desk(local).draw()) == (None, "f1")
    with refusal("session_taken"):
        local.do(desk.reviews.undo_skip, desk.draws, skipped)


def test_late_events_must_be_seen_and_a_step_waits_until_they_are_scored(local):
    scored(local, "s1")
    desk = Desk(local)
    desk.draw()
    first = desk.seen.revision
    local.send(flat("human_input", 5, response="And another thing"))
    with refusal("session_changed"):
        desk.answer()
    desk.look()
    with refusal("steps_unsettled"):
        desk.answer(False, "Here", 2)
    local.send(flat("agent_end", 6))
    local.work(after=60)
    desk.look()
    desk.answer(False, "Here", 2)
    assert stored(local)[0].session_revision == desk.seen.revision != first
    local.do(desk.reviews.give, NewFeedback("s1", "review", True, step=1), first)
    assert stored(local)[0].session_revision == first


def test_a_session_deleted_on_screen_takes_no_answer_even_if_it_comes_again(local):
    scored(local, "f1")
    desk = Desk(local)
    desk.draw()
    local.delete("f1")
    local.submit(document("f1", event("agent_end", "2099-01-01T00:00:00Z")))
    with refusal("session_not_found"):
        desk.answer()
    assert stored(local) == []


def test_another_organisation_has_its_own_sessions_leases_and_reviews(local, new_local):
    other = new_local()
    scored(local, "f1", "f2")
    scored(other, "f1")
    desk, theirs = Desk(local), Desk(other)
    desk.draw()
    desk.answer()
    desk.draw()
    assert (theirs.draw(), theirs.draw()) == ("f1", None)
    with refusal("session_not_found"):
        other.do(theirs.reviews.answer, theirs.reviewer, desk.shown, desk.seen, True)


def test_review_needs_each_permission_a_known_eval_and_a_name_of_bools(local):
    scored(local, "f1")
    begin = local.services.reviews.begin
    for lacking in PERMISSIONS:
        caller = replace(local.caller, permissions=local.caller.permissions - {lacking})
        with refusal("missing_permission"):
            local.call(begin(caller, Reviewer("check")))
    with refusal("eval_not_found"):
        local.do(begin, Reviewer("other"))
    local.do(local.services.feedback.add, [NewFeedback("f1", "stars", 4.0)])
    with refusal("unclear_values"):
        local.do(begin, Reviewer("check", "stars"))


def test_a_reviewer_reads_neither_the_outcome_nor_recorded_judgements(local):
    events = event("user_feedback", thumb="down"), event("retrieval", hits=2)
    local.submit(document("s1", *events, event("agent_end", outcome="failure")))
    assert read(local, "s1", search="failure").matches
    blind = read(local, "s1", blind=True, search="failure")
    assert [each.passage.name for each in blind.passages] == ["retrieval", "outcome hidden"]
    assert not (blind.failures or blind.matches)


@pytest.mark.parametrize("new_local", ["sqlite"], indirect=True)
def test_a_disagreement_becomes_a_test_that_misses_unless_it_is_held_out(local, tmp_path):
    tuning, held = (
        next(f"f{n}" for n in count() if is_held_out(f"f{n}") == wanted) for wanted in (False, True)
    )
    scored(local, tuning, held)
    as_test = local.services.reviews.as_test
    with refusal("held_out"):
        local.do(as_test, "check", held, is_good=True)
    made = local.do(as_test, "check", tuning, is_good=True)
    zipfile.ZipFile(io.BytesIO(made.content)).extractall(tmp_path / "unpacked")
    done = cli("test", tmp_path / "unpacked")
    assert done.returncode == 1
    assert "expected true, but it gave false" in done.stdout
