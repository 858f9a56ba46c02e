from datetime import UTC, datetime, timedelta

from fleet.core import clock
from tests.support.common import cli, json_lines
from tests.support.local import EVERYTHING, refusal


def make(local, maker=None, days=None):
    ends = None if days is None else clock.now() + timedelta(days=days)
    return local.call(
        local.services.keys.create(maker or local.caller, "k", ["keys:write"], "", ends)
    )


def use(local, new):
    return local.call(local.services.keys.authenticate(f"Bearer {new.secret}"))


def newest(local):
    return local.do(local.services.keys.page, EVERYTHING).items[0]


def test_a_key_expires_and_its_sign_ins_with_it(local):
    new = make(local, days=1)
    token = local.call(local.services.sign_ins.begin(new.secret))
    assert local.call(local.services.sign_ins.caller(token)) == use(local, new)
    clock.offset += timedelta(days=1)
    with refusal("expired_key"):
        use(local, new)
    with refusal("signed_out"):
        local.call(local.services.sign_ins.caller(token))
    assert newest(local).state == "expired"


def test_a_key_cannot_make_one_that_outlives_it(local):
    parent = make(local, days=30)
    maker = use(local, parent)
    assert make(local, maker).key.expires_at == parent.key.expires_at
    assert make(local, maker, days=29).key.expires_at < parent.key.expires_at
    with refusal("outlives_its_maker"):
        make(local, maker, days=31)
    with refusal("invalid_expiry"):
        make(local, days=-1)


def test_the_last_use_is_stored_in_the_background_and_at_most_once_a_minute(local, monkeypatch):
    new, writes, write = make(local), [], local.database.write
    monkeypatch.setattr(local.database, "write", lambda *given: writes.append(1) or write(*given))
    assert newest(local).last_used_at is None
    use(local, new)
    first = newest(local).last_used_at
    assert first and not writes
    for _ in range(3):
        local.call(local.services.keys.record_uses())
        use(local, new)
    assert len(writes) == 1
    clock.offset += timedelta(minutes=1)
    use(local, new)
    local.chores()
    local.restart()
    assert newest(local).last_used_at >= first + timedelta(minutes=1)


def test_the_command_makes_a_key_that_expires_and_lists_its_last_use(sqlite_tenant):
    create = "keys", "create", "ci", "--permission", "events:read", "--expires"
    assert "expires at" in cli(*create, "30d", env=sqlite_tenant.env).stderr
    for wrong in "30", "", "9999999999d", "2020-01-01":
        assert cli(*create, wrong, env=sqlite_tenant.env).returncode == 2
    made, first = json_lines(cli("keys", "list", "--json", env=sqlite_tenant.env))
    assert (datetime.fromisoformat(made["expires_at"]) - datetime.now(UTC)).days == 29
    assert (made["last_used_at"], made["made_by"]) == (None, "first key")
    assert first["last_used_at"] and not first["expires_at"]
    assert "last used" in cli("keys", "list", env=sqlite_tenant.env).stdout.lower()
