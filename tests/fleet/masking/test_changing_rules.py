"""A change of the rules while sessions and feedback are under way changes no verdict or count."""

import pytest

from fleet.core.encryption import SecretKeys
from tests.support.common import flat
from tests.support.feedback import give, listed
from tests.support.masking import mask
from tests.support.span_reading import chat
from tests.support.trace_writers import span

ANA = "ana@shop.org"
ON, OFF, ALLOWED = {"email": ()}, {}, {"email": (ANA,)}
changes = pytest.mark.parametrize(("before", "after"), [(OFF, ON), (ON, OFF), (ON, ALLOWED)])
SAME = "EvalResult(Score(int(session.attributes['email'] in session.final_reply)))"


def use(local, rules):
    mask(local, *rules, allow=rules.get("email", ()))


def answer_across_a_change(local, before, after):
    use(local, before)
    local.send(*(flat("agent_start", 0, name, attributes={"email": ANA}) for name in ("ana", "bo")))
    use(local, after)
    for name in "ana", "bo":
        said = flat("model_response", 1, name, content=f"Sent to {name}@shop.org.")
        local.send(said, flat("agent_end", 2, name))


@changes
def test_a_value_in_both_forms_is_equal_to_itself_and_to_no_other(local, before, after):
    local.deploy("same", SAME)
    answer_across_a_change(local, before, after)
    local.work(after=10)
    assert local.current() == {"ana": {"same": 1}, "bo": {"same": 0}}
    assert (local.export("ana")["attributes"]["email"] == ANA) == (after != ON)


def test_a_worker_without_the_key_gives_no_verdict_on_such_a_session(local, monkeypatch):
    local.deploy("same", SAME)
    answer_across_a_change(local, OFF, ON)
    monkeypatch.setattr(local.database, "secret_keys", SecretKeys())
    local.run_jobs()
    assert ["EVALFLEET_SECRET_KEY" in job.last_error for job in local.jobs()] == [True, True]
    assert local.current() == {}
    for name in "ana", "bo":
        local.delete(name)


@changes
def test_a_history_in_another_form_adds_no_turn(local, before, after):
    local.deploy("messages", "EvalResult(metrics={'messages': len(session.messages)})")
    said = [f"I am {ANA}", f"Hello {ANA}", "Thanks", "Goodbye"]
    for turn, rules in enumerate((before, after), 1):
        use(local, rules)
        call = {"session.id": "s1"} | chat(said[: 2 * turn - 1], said[2 * turn - 1])
        local.send_spans(span(1, None, (turn * 5000, turn * 5000 + 1000), call, trace=turn))
        before_settling = local.export()
        local.work(after=4000)
    assert before_settling == local.export()
    assert local.current() == {"s1": {"messages": 4}}


@changes
def test_feedback_that_waits_joins_a_session_whose_id_has_another_form(local, before, after):
    use(local, before)
    give(local, True, ANA)
    use(local, after)
    local.send(flat("agent_end", 0, ANA))
    [stored] = local.sessions()
    assert [(each.session_id, each.waiting) for each in listed(local)] == [(stored, False)]
    assert (stored == ANA) == (after != ON)


@changes
def test_feedback_is_listed_by_the_id_that_it_was_sent_with(local, before, after):
    use(local, before)
    give(local, True, ANA)
    use(local, after)
    assert [each.value for each in listed(local, session_ids=[ANA])] == [True]


def test_feedback_that_waits_under_another_form_can_be_withdrawn(local):
    give(local, True, ANA)
    use(local, ON)
    local.do(local.services.feedback.withdraw, ANA, "thumb")
    assert listed(local) == []


@changes
def test_an_author_counts_once(local, before, after):
    for rules, value in (before, True), (after, False):
        use(local, rules)
        give(local, value, author=ANA)
    assert [each.value for each in listed(local)] == [False]
