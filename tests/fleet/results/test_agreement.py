"""An eval's current verdicts against feedback, beside everything else that changes a session."""

from pytest import approx

from authoring.verdicts.agreement import words
from fleet.core.filters.fields import Filter
from fleet.core.limits import FILTER_VALUES
from fleet.records.feedback import Drawn, NewFeedback
from fleet.results.agreements import Question
from tests.support.common import document, flat, without_content
from tests.support.local import refusal


def flags_below(bound):
    return f"EvalResult(score=Score(1, passed=session.attributes['n'] >= {bound}))"


def score(local, numbers, version="1", bound=2):
    local.deploy("check", flags_below(bound), version)
    for n in numbers:
        local.submit(document(f"s{n}", attributes={"n": n}))
    local.work()


def say(local, n, value, drawn=None, author=""):
    drawn = drawn and Drawn("check", *drawn)
    item = NewFeedback(f"s{n}", "verdict", value, author=author, drawn=drawn)
    local.do(local.services.feedback.add, [item])


def ask(local, key="check", bad=(), **among):
    return local.do(local.services.agreements.of, Question(key, "verdict", Filter(**among), bad))


def groups(found):
    return sorted((each.flagged, each.sessions, each.bad, each.good) for each in found.groups)


def test_volunteered_feedback_is_weighted_by_the_current_verdict(local):
    score(local, range(8))
    for n, value in (0, False), (2, False), (3, True), (4, True):
        say(local, n, value)
    found = ask(local)
    assert groups(found) == [(False, 6, 1, 2), (True, 2, 1, 0)]
    assert (found.recall, found.failure_rate) == approx((0.5, 0.5))
    assert "no random sample" in words.warnings(found)[0]
    assert groups(ask(local, session_ids=["s0", "s5"])) == [(False, 1, 0, 0), (True, 1, 1, 0)]


def test_drawn_reviews_keep_their_groups_through_a_backfill_and_a_roll_back(local):
    score(local, range(8))
    for n, value in (0, False), (1, False), (2, True), (7, True):
        say(local, n, value, ("1", n < 2))
    before = ask(local)
    local.deploy("check", flags_below(6), "2")
    local.backfill("check", rescore=True)
    local.work()
    found = ask(local)
    assert groups(found) == [(False, 2, 0, 1), (True, 2, 2, 0), (True, 4, 0, 1)]
    assert (found.precision, found.volunteered) == (approx(1 / 3), 0)  # The plain ratio is 2/3.
    say(local, 3, False, ("2", True))
    assert ask(local).precision == approx(2 / 3)
    local.do(local.services.feedback.withdraw, "s3", "verdict")
    local.switch("check", "1", enabled=True)
    local.backfill("check", rescore=True)
    local.work()
    assert ask(local) == before


def test_reviews_that_were_drawn_for_another_eval_are_weighted_by_its_verdicts(local):
    local.deploy("other", "EvalResult(score=Score(1, passed=session.attributes['n'] != 9))")
    score(local, range(10))
    say(local, 9, True, ("1", False))
    say(local, 0, False, ("1", True))
    say(local, 1, False, ("1", True))
    say(local, 2, True, ("1", False))
    found = ask(local, "other")
    assert groups(found) == [(False, 2, 2, 0), (False, 7, 0, 1), (True, 1, 0, 1)]
    assert (found.failure_rate, found.volunteered) == (approx(0.2), 0)  # By its own verdicts, 0.6.


def test_a_review_that_is_sent_again_keeps_how_it_was_drawn(local):
    score(local, range(8))
    reviews = (0, False), (1, False), (2, True), (7, True)
    for n, value in reviews:
        say(local, n, value, ("1", n < 2))
    local.deploy("check", flags_below(6), "2")
    local.backfill("check", rescore=True)
    local.work()
    before = ask(local)
    for n, value in reviews:  # An import of what `feedback list --csv` wrote does this.
        say(local, n, value)
    assert ask(local) == before


def test_an_old_versions_reviews_say_nothing_about_sessions_that_it_never_scored(local):
    score(local, range(4))
    say(local, 0, False, ("1", True))
    say(local, 3, True, ("1", False))
    score(local, range(4, 8), "2", bound=6)
    found = ask(local)
    assert (found.precision, found.recall, found.versions) == (None, None, ["1", "2"])
    assert "say nothing about 2 flagged sessions" in " ".join(words.summary(found))
    assert ask(local, versions=[("check", "1")]).recall == 1


def test_a_late_event_changes_the_verdict_but_not_the_reviews_weight(local):
    local.deploy("check", "EvalResult(score=Score(1, passed=session.count('error') == 0))")
    local.send(*(flat("agent_end", 1, f"s{n}") for n in range(4)))
    local.work(after=600)
    say(local, 0, False, ("1", False))
    say(local, 1, True, ("1", False))
    local.send(flat("error", 0, "s0"))
    local.work(after=600)
    assert groups(ask(local)) == [(False, 3, 0, 1), (True, 1, 1, 0)]


def test_only_this_organisations_stored_sessions_count(local, new_local):
    other = new_local()
    for each in local, other:
        score(each, range(3))
    say(other, 0, True, ("1", True))
    for n in 1, 2, 99:
        say(local, n, False)
    local.delete("s2")
    assert groups(ask(local)) == [(True, 2, 1, 0)]
    assert groups(ask(other)) == [(False, 1, 0, 0), (True, 2, 0, 1)]


def test_a_tie_is_left_out_and_a_dispute_is_shown(local):
    score(local, range(3))
    for n, said in (0, [True, False]), (2, [False, False, True]):
        for author, value in zip("abc", said, strict=False):
            say(local, n, value, author=author)
    found = ask(local)
    assert (found.ties, found.disputed, found.reviewed) == (1, 2, 1)
    assert [(d.session_id, d.kind, d.disputed) for d in found.disagreements] == [
        ("s2", "missed", True)
    ]
    assert ask(local, feedback_from=["someone else"]).known == 0


def test_a_run_with_no_verdict_is_not_passed(local):
    local.submit(document("s0"))
    local.work()
    text = '"bool_value":true'
    share = "1 / session.attributes.get('n', len(session.tool_calls))"
    local.deploy("check", f"EvalResult(score=Score({share}), reasoning='{text}')")
    for n, session in enumerate([document("s1", attributes={"n": 1}), document("s2")], 1):
        local.submit(session)
        say(local, n, False)
    local.submit(without_content("s3"))
    local.work()
    found = ask(local)
    assert (found.not_run, found.no_verdict, found.counts.failed, found.counts.unseen) == (1,) * 4
    assert (found.groups, found.missed, found.recall) == ([], 0, None)


def test_values_that_are_not_plain_need_naming(local):
    score(local, [0])
    say(local, 0, 2.0)
    with refusal("unclear_values"):
        ask(local)
    assert ask(local, bad=["<3"]).caught == 1
    with refusal("eval_not_found"):
        ask(local, "chekc")


def test_too_many_values_are_refused_before_anything_is_read(local):
    values = [str(n) for n in range(FILTER_VALUES + 1)]
    with refusal("eval_not_found"):
        ask(local, "unknown", values[1:])
    with refusal("invalid_filter"):
        ask(local, "unknown", values)
