"""What the audit trail records, what it leaves out, and how it is searched."""

import hashlib
from dataclasses import replace
from datetime import timedelta

import pytest
import sqlalchemy as sa

from fleet.alerts.destinations import Target
from fleet.alerts.rules import Rule
from fleet.core import clock
from fleet.core.access import OPERATOR
from fleet.core.encryption import SecretKeys
from fleet.core.paging import PageRequest
from fleet.records.audit import NO_HASH, EntryFilter
from fleet.records.feedback import NewFeedback
from fleet.results.dashboards import View
from fleet.store import tables
from fleet.store.accounts import audit, own_keys
from tests.support.common import document, fields, flat
from tests.support.local import COUNT, EVERYTHING, refusal
from tests.support.stored_rows import tables_that_hold

OLD, NEW = "o" * 32, "n" * 32
HOST = "127.0.0.1:9"  # Nothing is sent there.


def search(local, **wanted):
    return local.do(local.services.audit.page, EntryFilter(**wanted), EVERYTHING)


def entries(local, **wanted):
    """The oldest first, without those of making the organisation."""
    return [each for each in search(local, **wanted).items[::-1] if each.actor != "operator"]


def actions(local, **wanted):
    return [each.action for each in entries(local, **wanted)]


def trail(local):
    query = tables.audit_entries.select().filter_by(organisation=local.caller.organisation)
    return str(local.read(lambda conn: conn.execute(query).all()))


def rule(**more):
    return Rule(name="drop", key="quality", **{"below": 0.5} | more)


def hook(local, path="one", **more):
    local.restart(destination_hosts=HOST)
    return Target(name="hook", kind="webhook", url=f"http://{HOST}/{path}", **more)


@pytest.fixture
def use_keys(local, monkeypatch):
    def use(listed):
        monkeypatch.setattr(local.database, "secret_keys", keys := SecretKeys(listed))
        local.call(local.database.write(own_keys.rotate, keys))

    return use


def test_each_change_of_an_eval_has_its_own_action(local):
    local.deploy()
    local.deploy(version="2")
    local.switch("count", "1", enabled=True)
    local.switch("count", enabled=False)
    local.switch("count", "2", enabled=True)
    local.switch("count", labels=["a"])
    local.deploy(version="2", sample=0.5)
    found = entries(local)
    assert [(each.action, each.target) for each in found] == [
        ("eval.deploy", "count@1"),
        ("eval.deploy", "count@2"),
        ("eval.roll_back", "count@1"),
        ("eval.disable", "count@1"),
        ("eval.enable", "count@2"),
        ("eval.edit", "count@2"),
        ("eval.edit", "count@2"),
    ]
    assert [each.details.get("replaced_version") for each in found[:3]] == [None, "1", "2"]
    assert [each.details for each in found[-2:]] == [
        {"labels": {"from": [], "to": ["a"]}},
        {"sample": {"from": 1, "to": 0.5}},
    ]
    assert {(each.actor, each.actor_id) for each in found} == {("local", "local-id")}


def test_a_version_keeps_who_first_deployed_it(local):
    local.deploy()
    local.caller = replace(local.caller, name="someone else")
    assert local.deploy().version.deployed_by == "local"
    assert local.deploy(version="2").version.deployed_by == "someone else"


def test_calls_that_change_nothing_are_not_recorded(local):
    target, services = hook(local), local.services
    local.deploy()
    local.do(services.destinations.create, target)
    local.do(services.alerts.create, rule())
    board = local.do(services.dashboards.save, View(name="Ops"))
    key_id = local.do(services.keys.create, "agent", ["events:write"]).key.key_id
    local.do(services.keys.revoke, key_id)
    local.do(services.backfills.cancel, backfill_id := local.backfill())
    before = entries(local)
    assert [each.action for each in before[-2:]] == ["backfill.start", "backfill.cancel"]

    local.deploy()
    local.switch("count", enabled=True, labels=[], sample=1)
    local.do(services.destinations.replace, "hook", target)
    local.do(services.alerts.replace, "drop", rule())
    local.do(services.dashboards.save, board.view, board.dashboard_id)
    local.do(services.keys.revoke, key_id)
    local.do(services.backfills.cancel, backfill_id)
    local.do(services.feedback.withdraw, "s1", "thumb")
    assert entries(local) == before


def test_refused_calls_are_not_recorded(local):
    for call in local.delete, local.export, local.re_evaluate:
        with refusal("session_not_found"):
            call()
    with refusal("unknown_destination"):
        local.do(local.services.alerts.create, rule(destinations=["nowhere"]))
    assert entries(local) == []


def test_ingest_and_scoring_are_not_recorded(local):
    local.deploy()
    local.submit(document())
    local.send(flat("agent_end", session_id="s2"))
    local.do(local.services.feedback.add, [NewFeedback("s1", "thumb", True)])
    local.work(60)
    assert (len(local.current()), actions(local)) == (2, ["eval.deploy"])


def test_a_failure_at_the_end_of_a_transaction_leaves_neither_change_nor_entry(local, monkeypatch):
    local.submit(document())
    record, services = audit.record, local.services

    def record_and_fail(*arguments, **options):
        record(*arguments, **options)
        raise OSError("the transaction fails")

    monkeypatch.setattr(audit, "record", record_and_fail)
    for call in local.deploy, local.delete, lambda: local.do(services.alerts.create, rule()):
        with pytest.raises(OSError, match="the transaction fails"):
            call()
    assert entries(local) == []
    assert list(local.sessions()) == ["s1"]
    assert local.do(services.catalog.page, EVERYTHING).items == local.do(services.alerts.all) == []


def test_a_session_does_not_leave_if_that_cannot_be_recorded(local, monkeypatch):
    local.submit(document())
    monkeypatch.setattr(audit, "record", lambda *_, **__: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        local.export()


@pytest.mark.parametrize(
    "change", ["UPDATE audit_entries SET actor = 'x'", "DELETE FROM audit_entries"]
)
def test_the_database_itself_refuses_to_alter_the_trail(local, change):
    with pytest.raises(sa.exc.IntegrityError, match="never changes"):
        local.call(local.database.write(lambda conn: conn.execute(sa.text(change))))


def test_every_way_of_exporting_is_recorded(local):
    local.submit(document())
    local.work()
    local.export()
    local.do(local.services.sessions.export_with_revision, "s1")
    local.do(local.services.authoring.bundle, fields(COUNT, key="count", result="metric"), ["s1"])
    found = [(each.action, each.session_id) for each in entries(local)]
    assert found == [("session.export", "s1")] * 3


def test_a_deleted_session_is_found_by_an_id_that_is_stored_nowhere(local):
    session_id = f"private-{local.caller.organisation}"
    local.deploy()
    for each in session_id, "other":
        local.submit(document(each))
        local.work()
        local.export(each)
    local.re_evaluate(session_id)
    local.do(local.services.feedback.add, [NewFeedback(session_id, "thumb", True)])
    local.do(local.services.feedback.withdraw, session_id, "thumb")
    local.delete(session_id)
    found = entries(local, session_id=session_id)
    assert [each.action for each in found] == [
        "session.export",
        "session.re_evaluate",
        "feedback.withdraw",
        "session.delete",
    ]
    assert session_id not in str(found)
    assert local.read(tables_that_hold, session_id) == set()
    assert hashlib.sha256(session_id.encode()).hexdigest()[:16] not in trail(local)


def test_a_deletion_is_found_by_any_attribute_that_its_session_ever_had(local):
    local.submit(document(attributes={"user_id": "first-user"}))
    local.submit(document(attributes={"user_id": "second-user"}))
    local.submit(document("s2", attributes={"user_id": "third-user"}))
    local.delete("s1")
    local.delete("s2")
    for value in "first-user", "second-user":
        assert entries(local, attributes=[("user_id", value)]) == entries(local, session_id="s1")
    assert entries(local, attributes=[("release", "first-user")]) == []
    assert "-user" not in trail(local)


def test_filters_keep_no_id_or_attribute_value(local):
    services = local.services
    saved = {"session_id": "private", "id_part": "private", "attributes": "user_id:private"}
    local.deploy()
    local.backfill(session_ids=["private"], attributes=[("a", "private")], findings=["private"])
    local.do(services.alerts.create, rule(**saved))
    local.do(services.alerts.replace, "drop", rule(attributes="user_id:private2", below=0.4))
    local.do(services.alerts.delete, "drop")
    board = local.do(services.dashboards.save, View(name="Ops", **saved)).dashboard_id
    local.do(services.dashboards.save, View(name="Ops"), board)
    local.do(services.dashboards.delete, board)
    assert len(entries(local)) == 8 and "private" not in trail(local)
    [edit] = entries(local, action="alert.edit")
    assert edit.details.keys() == {*saved, "below"}
    assert edit.details["below"] == {"from": 0.5, "to": 0.4}


def test_no_secret_is_recorded(local):
    first, second = hook(local, "first-path"), hook(local, "second-path")
    _, signing_secret = local.do(local.services.destinations.create, first)
    local.do(local.services.destinations.replace, "hook", second)
    secret = local.do(local.services.keys.create, "reader", ["events:read"]).secret
    token = local.call(local.services.sign_ins.begin(secret))
    _, edit, made, sign_in = entries(local)
    assert edit.details == {"replaced": ["url"]}
    assert (sign_in.action, sign_in.actor, sign_in.actor_id) == ("sign_in", "reader", made.target)
    assert not [
        each for each in (HOST, "-path", signing_secret, secret, token) if each in trail(local)
    ]


def test_organisations_share_neither_entries_nor_hashes(local, new_local):
    other = new_local()
    for each in local, other:
        each.submit(document())
        each.delete()
    [ours], [theirs] = entries(local, session_id="s1"), entries(other, session_id="s1")
    assert ours.target != theirs.target
    assert entries(local, target=theirs.target) == []
    with refusal("operator_only"):
        local.do(local.services.audit.page, EntryFilter(), EVERYTHING, other.caller.organisation)


def test_what_the_operator_does_is_in_that_organisations_trail(local):
    name, keys = local.caller.organisation, local.services.keys
    key = local.call(keys.create(OPERATOR, "agent", ["events:write"], name)).key
    local.call(keys.revoke(OPERATOR, key.key_id, name))
    page = local.call(local.services.audit.page(OPERATOR, EntryFilter(), EVERYTHING, name))
    assert page == search(local, actor="operator")
    found = [each.action for each in page.items[::-1]]
    assert found == ["organisation.create", "key.create", "key.create", "key.revoke"]


def test_a_reader_who_may_not_list_sessions_is_given_no_id(local):
    local.submit(document())
    local.export()
    local.caller = replace(local.caller, permissions=frozenset({"audit:read"}))
    assert [each.session_id for each in entries(local, session_id="s1")] == [""]


def test_entries_are_found_by_actor_action_and_time(local):
    local.deploy()
    clock.offset += timedelta(hours=1)
    local.caller = replace(local.caller, name="ann", id="ann-id")
    local.switch("count", enabled=False)
    first, second = entries(local)
    assert entries(local, actor="ann") == entries(local, actor="ann-id") == [second]
    assert entries(local, action="eval") == [first, second]
    assert entries(local, action="eval.deploy") == entries(local, until=first.time) == [first]
    assert entries(local, since=second.time) == [second]
    with refusal("invalid_filter"):
        search(local, action="eval.deplo")


def test_pages_go_on_where_the_last_ended(local):
    first = local.do(local.services.audit.page, EntryFilter(), PageRequest(1))
    local.deploy()
    rest = local.do(local.services.audit.page, EntryFilter(), PageRequest.of(9, first.next_token))
    assert [each.action for each in first.items + rest.items] == [
        "key.create",
        "organisation.create",
    ]


def test_after_a_rotation_the_new_key_alone_finds_a_deletion(local, use_keys):
    use_keys(OLD)
    local.submit(document())
    local.delete()
    use_keys(f"{NEW},{OLD}")
    use_keys(NEW)
    assert (actions(local, session_id="s1"), search(local, session_id="s1").warnings) == (
        ["session.delete"],
        [],
    )


def test_the_wrong_key_says_so_and_leaves_the_organisations_key_alone(local, use_keys):
    use_keys(OLD)
    for session_id in "s1", "s2":
        local.submit(document(session_id))
    local.delete("s1")
    use_keys(NEW)
    local.delete("s2")
    assert "another EVALFLEET_SECRET_KEY" in search(local, session_id="s1").warnings[0]
    use_keys(OLD)
    assert actions(local, session_id="s1") == ["session.delete"]


def test_without_a_secret_key_a_deletion_works_and_keeps_no_hash(local, use_keys):
    use_keys("")
    local.submit(document(attributes={"user_id": "u7"}))
    local.export()
    assert actions(local, session_id="s1") == ["session.export"]
    local.delete()
    assert not local.sessions()
    assert [each.target for each in entries(local)] == [NO_HASH] * 2 and "#" not in trail(local)
    found = search(local, session_id="s1")
    assert not found.items and "have no hash" in found.warnings[0]


def test_each_purpose_has_a_key_of_its_own(local):
    def key_for(purpose):
        whose = local.database.secret_keys, local.caller.organisation
        return local.call(local.database.write(own_keys.find_or_make, *whose, purpose))

    assert key_for("audit") == key_for("audit") != key_for("masking")
