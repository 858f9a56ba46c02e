"""What is erased here is withdrawn from Phoenix and Langfuse."""

import pytest

from fleet.alerts import delivery
from fleet.core import limits
from fleet.store.sessions import erasure
from tests.fleet.alerts.test_delivery import tables_of
from tests.fleet.ingest.test_spans import PATIENCE, QUIET, STAND_IN, chat, root
from tests.support.common import flat
from tests.support.scripted import Reply


@pytest.fixture
def langfuse(watched):
    """The scores that the receiver holds, as (session, value) by their ids."""
    held = {}

    def script(request):
        if request.method == "POST":
            held[request.json["id"]] = request.json["sessionId"], request.json["value"]
            return Reply()
        return Reply(status=200 if held.pop(request.path.rpartition("/")[2], None) else 404)

    watched.destination(kind="langfuse", api_key="sk", public_key="pk")
    watched.script = script
    return held


def test_a_deleted_sessions_score_is_withdrawn_and_its_id_forgotten(watched, langfuse):
    watched.add(1, session_id="forget-me")
    watched.add(1, session_id="stays")
    watched.deliver()
    watched.local.delete("forget-me")
    watched.deliver()
    assert list(langfuse.values()) == [("stays", 1)]
    assert tables_of(watched.local, "forget-me") == set()


def test_a_score_that_is_on_its_way_is_withdrawn_after_it_arrives(watched, langfuse):
    store = watched.script

    def delete_meanwhile(request):
        watched.script = store
        watched.local.delete()
        watched.local.call(watched.local.database.write(delivery._take, row))
        return store(request)

    watched.add(1)
    [row] = watched.local.read(delivery.outbox.destinations_with_due)
    watched.script = delete_meanwhile
    assert [each.method for each in watched.deliver()] == ["POST", "DELETE"]
    assert langfuse == {}


def test_a_withdrawal_that_was_waiting_outlives_the_session(watched, langfuse):
    watched.add(1, session_id="a")
    watched.deliver()
    watched.add(None, session_id="a")
    watched.local.delete("a")
    watched.deliver()
    assert langfuse == {}


def test_a_score_that_retention_took_here_is_still_withdrawn(watched, langfuse, monkeypatch):
    monkeypatch.setattr(limits, "FINISHED_MESSAGES", 0)
    watched.add(1)
    watched.deliver()
    watched.local.restart(result_retention_days=1)
    watched.local.work(after=2 * 86_400)
    watched.local.delete()
    watched.deliver()
    assert langfuse == {}


def test_a_late_withdrawal_spares_the_score_of_a_new_session_with_that_id(watched, langfuse):
    store = watched.script
    watched.add(1, session_id="a")
    watched.local.delete("a")
    watched.script = lambda _: Reply(status=400)
    watched.deliver()
    watched.script = store
    watched.add(0.5, session_id="a", minutes_ago=-1)
    watched.deliver()
    watched.deliver(after=60)
    assert list(langfuse.values()) == [("a", 0.5)]


def test_a_withdrawal_that_is_given_up_forgets_the_id(watched, langfuse):
    watched.add(1, session_id="forget-me")
    watched.local.delete("forget-me")
    watched.script = lambda _: Reply(status=410)
    watched.deliver()
    assert watched.listed().given_up == 1
    assert tables_of(watched.local, "forget-me") == set()


def test_a_full_outbox_gives_up_no_withdrawal(watched, langfuse, monkeypatch):
    watched.add(1, 1, 1)
    watched.deliver()
    monkeypatch.setattr(limits, "WAITING_MESSAGES", 1)
    for name in "s1", "s2", "s3":
        watched.local.delete(name)
    watched.local.chores()
    watched.deliver()
    assert langfuse == {}


def test_a_phoenix_without_the_session_has_nothing_to_withdraw(watched):
    watched.destination(kind="phoenix")
    watched.add(1)
    watched.local.delete()
    watched.script = lambda _: Reply(status=404)
    watched.deliver()
    assert [each.state for each in watched.deliveries()] == ["delivered"]


def test_erasing_a_session_without_a_revision_empties_no_cache(watched, langfuse):
    local, name = watched.local, watched.local.caller.organisation
    local.send(flat("agent_start", session_id="stand-in"))
    assert local.call(local.database.write(erasure.erase, name, "stand-in"))
    assert local.read(erasure.count, name) == 0
    assert tables_of(local, "stand-in") == set()


def test_a_stand_ins_score_is_withdrawn_when_its_trace_names_a_session(watched, langfuse):
    local = watched.local
    local.deploy()
    local.send_spans(chat())
    local.work(PATIENCE)
    watched.deliver()
    assert [name for name, _ in langfuse.values()] == [STAND_IN]
    local.send_spans(root())
    local.work(QUIET)
    local.work(QUIET)
    watched.deliver()
    assert [name for name, _ in langfuse.values()] == ["s1"]
