"""What is stored, what replaces it, and when it goes."""

import json
from datetime import timedelta

import pytest

from fleet.core import clock, limits
from fleet.core.filters.fields import Filter
from tests.support.common import document, event
from tests.support.feedback import caller_named, give, listed, listed_scores, said
from tests.support.local import refusal
from tests.support.stored_rows import tables_that_hold

DAY = 86_400
GOOD = {"session_id": "s1", "name": "thumb", "value": True}


def post(local, body):
    return local.do(local.services.feedback.add_json, json.dumps(body).encode())


def test_true_is_a_bool_and_one_a_number(local):
    values = [True, 1, "1", False, 0]
    assert post(local, [GOOD | {"value": v, "name": f"n{n}"} for n, v in enumerate(values)]) == 5
    assert [repr(each.value) for each in listed(local)] == ["True", "1.0", "'1'", "False", "0.0"]


def test_a_bad_item_is_named_and_nothing_is_stored(local):
    faults = [{"value": v} for v in (None, "", [], {}, float("nan"), 10**400, "a\nb", "x" * 201)]
    faults += [{"name": v} for v in (None, 7, "a,b", " a", "x" * 101, "\0")]
    faults += [{"step": v} for v in (0, True, 1.5, "2", 2**31)]
    faults += [{"note": v} for v in (5, "\ud800", "x" * 4001)]
    faults += [{"session_id": None}, {"session_id": "\n"}, {"author": []}, {"comment": "x"}]
    for fault in faults:
        with refusal("invalid_feedback") as caught:
            post(local, [GOOD, GOOD | fault])
        assert "item 2: " in str(caught.value) and next(iter(fault)) in str(caught.value)
    assert said(local) == []


def test_too_many_items_are_refused(local, monkeypatch):
    monkeypatch.setattr(limits, "FEEDBACK_AT_ONCE", 2)
    with refusal("too_much_feedback"):
        post(local, [GOOD] * 3)


def test_only_the_same_caller_and_author_replace(local):
    give(local, True, note="first")
    give(local, False, author="local")
    give(local, True, author="ann")
    give(local, False, author="ann", by="app")
    assert [(f.caller_name, f.author, f.value, f.note) for f in listed(local)] == [
        ("local", "local", False, ""),
        ("local", "ann", True, ""),
        ("app", "ann", False, ""),
    ]


def test_a_caller_withdraws_only_its_own(local):
    give(local, True, author="ann")
    give(local, False, author="ann", by="app")
    local.do(local.services.feedback.withdraw, "s1", "thumb", "ann")
    assert said(local) == [("s1", False)]


def test_it_starts_no_scoring_and_is_not_in_the_session(local):
    local.deploy()
    local.submit(document())
    local.work()
    before = local.export(), len(local.evaluations()), local.sessions()["s1"].session
    give(local, False, note="awful")
    local.work(400)
    assert (local.export(), len(local.evaluations()), local.sessions()["s1"].session) == before


def test_it_waits_thirty_days_for_its_session(local):
    give(local, True, "comes")
    give(local, True, "never")
    local.work(29 * DAY)
    assert [each.waiting for each in listed(local)] == [True, True]
    local.submit(document("comes"))
    local.work(2 * DAY)
    assert said(local) == [("comes", True)]
    assert listed_scores(local) == {"comes": {"feedback.thumb": 1}}


def test_past_the_limit_the_longest_waiting_expires(local, new_local, monkeypatch):
    neighbour = new_local()
    give(neighbour, True)
    for name in "stored", "a", "b", "c":
        give(local, True, name)
    local.submit(document("stored"))
    monkeypatch.setattr(limits, "WAITING_FEEDBACK", 2)
    local.work()
    assert [name for name, _ in said(local)] == ["stored", "b", "c"]
    assert said(neighbour) == [("s1", True)]


@pytest.mark.parametrize("has_come", [True, False])
def test_it_goes_with_its_session_and_is_dropped_afterwards(local, new_local, has_come):
    neighbour, private = new_local(), f"private to {local.caller.organisation}"
    give(neighbour, True)
    give(local, False, note=private)
    if has_come:
        local.submit(document())
    local.delete()
    give(local, False, note=private)
    assert local.read(tables_that_hold, private) == set()
    assert said(neighbour) == [("s1", True)]


def test_a_conversation_that_goes_on_after_its_deletion_takes_new_feedback(local):
    local.submit(document())
    give(local, False, author="before")
    local.delete()
    local.submit(document("s1", event("agent_end", (clock.now() + timedelta(hours=1)).isoformat())))
    give(local, True)
    assert said(local) == [("s1", True)]


def test_the_retention_of_results_takes_it(local):
    local.restart(result_retention_days=2)
    local.submit(document())
    give(local, False, author="old")
    local.work(DAY)
    give(local, True, author="new")
    local.work(1.5 * DAY)
    assert listed_scores(local) == {"s1": {"feedback.thumb": 1}}


def test_a_writer_learns_nothing(local):
    for name in "stored", "deleted":
        local.submit(document(name))
    local.delete("deleted")
    writer, service = caller_named(local, "app", "feedback:write"), local.services.feedback
    for name in "stored", "deleted", "unknown":
        body = json.dumps(GOOD | {"session_id": name, "step": 999}).encode()
        assert local.call(service.add_json(writer, body)) == 1
        assert local.call(service.withdraw(writer, name, "thumb")) is None
    with refusal("missing_permission"):
        local.call(service.page(writer, Filter(), (), None))


def test_whose_feedback_counts_is_not_enough_to_delete_by(local):
    with refusal("invalid_filter"):
        local.do(local.services.deleter.matches, Filter(feedback_from=["app"]))
