"""Members, roles and people's keys, once the provider has vouched for someone."""

import uuid
from dataclasses import replace
from datetime import timedelta

import pytest

from fleet.core import clock, limits
from fleet.core.access import OPERATOR, PERMISSIONS, ROLES
from fleet.records.accounts import Identity
from fleet.store.tables import audit_entries
from tests.support.common import cli, json_lines
from tests.support.local import EVERYTHING, refusal


def someone(*groups):
    name = uuid.uuid4().hex
    return Identity(name, f"{name}@example.com", list(groups))


def a_group():
    return f"group {uuid.uuid4().hex}"


def sign_in(local, who):
    sign_ins = local.services.sign_ins
    pending = local.call(sign_ins.admit(who))
    return local.call(sign_ins.enter(pending, local.caller.organisation))


def caller_of(local, token):
    return local.call(local.services.sign_ins.caller(token))


def member(local, role, *groups):
    """Adds someone by address and signs them in."""
    who = someone(*groups)
    local.do(local.services.members.add, role, email=who.email)
    return who, sign_in(local, who)


def make_key(local, maker, name, *permissions):
    new = local.call(local.services.keys.create(maker, name, permissions))
    return local.call(local.services.keys.authenticate(f"Bearer {new.secret}"))


def active_keys(local):
    listed = local.do(local.services.keys.page, EVERYTHING).items
    return {key.name for key in listed if key.state == "active"} - {"first key"}


def test_each_role_adds_to_the_one_before():
    assert ROLES["viewer"] == {"evaluations:read", "events:read", "dashboards:read", "alerts:read"}
    assert ROLES["reviewer"] == ROLES["viewer"] | {"feedback:write"}
    writing = "evals:write evaluations:trigger alerts:write dashboards:write dashboards:delete"
    assert ROLES["author"] == ROLES["reviewer"] | set(writing.split())
    assert ROLES["admin"] == set(PERMISSIONS)


def test_nobody_but_a_member_gets_in(local, new_local):
    who, sign_ins = someone(a_group()), local.services.sign_ins
    local.do(local.services.members.add, "admin", group=who.email)
    local.do(local.services.members.add, "admin", group=who.groups[0].upper())
    with refusal("not_a_member"):
        local.call(sign_ins.admit(who))
    other = new_local()
    other.do(other.services.members.add, "admin", email=who.email)
    pending = local.call(sign_ins.admit(who))
    for organisation in local.caller.organisation, "nowhere":
        with refusal("not_a_member"):
            local.call(sign_ins.enter(pending, organisation))


def test_a_person_has_the_highest_of_their_roles(local):
    low, high = a_group(), a_group()
    local.do(local.services.members.add, "viewer", group=low)
    local.do(local.services.members.add, "author", group=high)
    who, token = member(local, "reviewer", low, high)
    caller = caller_of(local, token)
    assert (caller.name, caller.permissions) == (who.email, ROLES["author"])
    change = local.do(local.services.members.set_role, "viewer", email=who.email)
    assert change.warnings == [f"{who.email} still has the role author through the group {high}"]


def test_an_id_follows_the_account_and_not_the_address(local):
    who, token = member(local, "viewer")
    first = caller_of(local, token).id
    renamed = replace(who, email=someone().email)
    local.do(local.services.members.add, "viewer", email=renamed.email)
    assert caller_of(local, sign_in(local, renamed)).id == first
    assert caller_of(local, sign_in(local, replace(who, subject=uuid.uuid4().hex))).id != first


def test_another_organisation_can_only_add_a_choice(local, new_local, monkeypatch):
    monkeypatch.setattr(limits, "SIGN_INS", 1)
    who, token = member(local, "author")
    other = new_local()
    other.do(other.services.members.add, "admin", email=who.email)
    choices = local.call(
        local.services.sign_ins.choices(local.call(local.services.sign_ins.admit(who)))
    )
    assert [(each.organisation, each.role, each.is_new) for each in choices] == [
        (local.caller.organisation, "author", False),
        (other.caller.organisation, "admin", True),
    ]
    assert caller_of(other, sign_in(other, who)).id != caller_of(local, token).id
    other.do(other.services.members.remove, email=who.email)
    assert caller_of(local, token).role == "author"


def test_a_choice_is_made_once_and_in_time(local):
    who, _ = member(local, "viewer")
    sign_ins, organisation = local.services.sign_ins, local.caller.organisation
    used, late = (local.call(sign_ins.admit(who)) for _ in range(2))
    with refusal("signed_out"):
        caller_of(local, used)
    local.call(sign_ins.enter(used, organisation))
    with refusal("sign_in_expired"):
        local.call(sign_ins.enter(used, organisation))
    clock.offset += timedelta(minutes=15)
    with refusal("sign_in_expired"):
        local.call(sign_ins.enter(late, organisation))


def test_a_sign_in_lasts_twelve_hours(local):
    _, token = member(local, "viewer")
    clock.offset += timedelta(hours=11, minutes=59)
    assert caller_of(local, token).role == "viewer"
    clock.offset += timedelta(minutes=1)
    with refusal("signed_out"):
        caller_of(local, token)


@pytest.mark.parametrize("kind", ["email", "group"])
def test_removal_ends_sign_ins_and_keys_except_those_that_send(local, kind):
    who = someone(a_group())
    named = {"email": who.email} if kind == "email" else {"group": who.groups[0]}
    local.do(local.services.members.add, "admin", **named)
    token = sign_in(local, who)
    parent = make_key(local, caller_of(local, token), "parent", *PERMISSIONS)
    child = make_key(local, parent, "child", "keys:write", "events:read", "events:write")
    make_key(local, child, "grandchild", "events:read", "events:write")
    make_key(local, child, "agent", "events:write")
    make_key(local, parent, "product", "events:write", "feedback:write")
    make_key(local, caller_of(local, member(local, "admin")[1]), "colleague's", "events:read")
    local.do(local.services.keys.revoke, child.id)

    change = local.do(local.services.members.remove, **named)
    assert [key.name for key in change.revoked_keys] == ["parent", "grandchild"]
    assert active_keys(local) == {"agent", "product", "colleague's"}
    local.do(local.services.members.add, "admin", **named)
    with refusal("signed_out"):
        caller_of(local, token)


def test_removing_an_address_does_not_trust_its_old_groups(local):
    who = someone(a_group())
    local.do(local.services.members.add, "admin", group=who.groups[0])
    token = sign_in(local, who)
    make_key(local, caller_of(local, token), "theirs", "events:read")
    [warning] = local.do(local.services.members.remove, email=who.email).warnings
    assert "can sign in again" in warning
    assert active_keys(local) == set()
    with refusal("signed_out"):
        caller_of(local, token)


def test_a_demotion_applies_at_once_and_revokes_the_keys_above_the_new_role(local):
    who, token = member(local, "admin")
    for permission in "events:read", "events:write", "evals:write", "keys:write":
        make_key(local, caller_of(local, token), permission, permission)
    local.do(local.services.members.set_role, "viewer", email=who.email)
    assert caller_of(local, token).permissions == ROLES["viewer"]
    assert active_keys(local) == {"events:read", "events:write"}


def test_a_group_lost_at_the_provider_counts_from_the_next_sign_in_even_a_refused_one(local):
    who = someone(a_group())
    local.do(local.services.members.add, "admin", group=who.groups[0])
    token = sign_in(local, who)
    make_key(local, caller_of(local, token), "theirs", "events:read")
    with refusal("not_a_member"):
        sign_in(local, replace(who, groups=[]))
    assert active_keys(local) == set()
    with refusal("signed_out"):
        caller_of(local, token)


def test_a_request_under_way_during_a_removal_leaves_nothing_behind(local):
    who, token = member(local, "admin")
    person = caller_of(local, token)
    key = make_key(local, person, "theirs", *PERMISSIONS)
    local.do(local.services.members.remove, email=who.email)
    for caller, reason in (person, "signed_out"), (key, "unknown_key"):
        with refusal(reason):
            make_key(local, caller, "late", "events:read")
        with refusal(reason):
            local.call(local.services.members.add(caller, "admin", email=who.email))


def test_nobody_grants_or_takes_more_than_they_have(local):
    members, (admin, _) = local.services.members, member(local, "admin")
    narrow = make_key(local, local.caller, "narrow", "members:write", *ROLES["viewer"])
    local.call(members.add(narrow, "viewer", email="a@example.com"))
    for call in (
        members.add(narrow, "reviewer", email="b@example.com"),
        members.set_role(narrow, "admin", email="a@example.com"),
        members.set_role(narrow, "viewer", email=admin.email),
        members.remove(narrow, email=admin.email),
        members.add(caller_of(local, member(local, "author")[1]), "viewer", group="staff"),
    ):
        with refusal("missing_permission"):
            local.call(call)
    with refusal("operator_only"):
        local.do(members.add, "viewer", email="b@example.com", organisation="default")


def test_a_wrong_member_is_refused_with_its_cause(local, monkeypatch):
    add = local.services.members.add
    monkeypatch.setattr(limits, "MEMBERS", 1)
    local.do(add, "viewer", email=" Ann@Example.com ")
    assert local.do(add, "viewer", email="ann@example.com").member.name == "ann@example.com"
    for reason, role, named in (
        ("member_exists", "admin", {"email": "ANN@example.com"}),
        ("invalid_role", "owner", {"email": "b@example.com"}),
        ("invalid_member", "viewer", {}),
        ("invalid_member", "viewer", {"email": "b@example.com", "group": "staff"}),
        ("invalid_member", "viewer", {"email": "Bo <b@example.com>"}),
        ("invalid_member", "viewer", {"email": "*@example.com"}),
        ("invalid_member", "viewer", {"group": "a\0b"}),
        ("too_many_members", "viewer", {"group": "staff"}),
    ):
        with refusal(reason):
            local.do(add, role, **named)
    with refusal("member_not_found"):
        local.do(local.services.members.remove, email="b@example.com")


def test_changes_and_sign_ins_are_in_the_trail_under_who_made_them(local):
    who, members, organisation = someone(), local.services.members, local.caller.organisation
    local.call(members.add(OPERATOR, "admin", email=who.email, organisation=organisation))
    make_key(local, caller_of(local, sign_in(local, who)), "theirs", "events:read")
    local.do(members.set_role, "author", email=who.email)
    local.do(members.remove, email=who.email)
    query = audit_entries.select().filter_by(organisation=organisation).order_by("id")
    entries = local.read(lambda conn: conn.execute(query).all())
    assert [(each.actor, each.action) for each in entries[2:]] == [
        ("operator", "member.add"),
        (who.email, "sign_in"),
        (who.email, "key.create"),
        ("local", "member.edit"),
        ("local", "member.remove"),
        ("local", "key.revoke"),
    ]


def test_the_command_manages_members(sqlite_tenant):
    def members(*arguments):
        return cli("members", *arguments, env=sqlite_tenant.env)

    assert "EVALFLEET_OIDC_ISSUER" in members("add", "Ann@example.com", "--role", "author").stderr
    members("add", "--group", "staff", "--role", "viewer")
    members("set-role", "--group", "staff", "--role", "reviewer")
    assert members("remove", "ann@example.com").stdout == "removed ann@example.com\n"
    assert members("remove", "ann@example.com").returncode == 2
    [left] = json_lines(members("list", "--json"))
    assert (left["kind"], left["name"], left["role"]) == ("group", "staff", "reviewer")


def test_a_viewer_reads_keys_members_and_masking_but_only_their_own_organisations(local):
    who, token = member(local, "viewer")
    viewer, services = caller_of(local, token), local.services
    local.do(services.masking.set, ["email"])
    [key] = local.call(services.keys.page(viewer, EVERYTHING)).items
    assert key.name == "first key"
    assert [each.name for each in local.call(services.members.all(viewer)).members] == [who.email]
    assert local.call(services.masking.get(viewer)).kinds == ("email",)
    reader = make_key(local, local.caller, "reader", *ROLES["viewer"])
    for reason, call in [
        ("missing_permission", services.keys.page(viewer, EVERYTHING, "default")),
        ("missing_permission", services.members.all(viewer, "default")),
        ("missing_permission", services.keys.revoke(viewer, key.key_id)),
        ("missing_permission", services.members.remove(viewer, email=who.email)),
        ("missing_permission", services.masking.set(viewer)),
        ("missing_permission", services.keys.page(reader, EVERYTHING)),
    ]:
        with refusal(reason):
            local.call(call)
