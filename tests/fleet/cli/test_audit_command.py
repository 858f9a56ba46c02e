"""Reading the audit trail with the command and over HTTP."""

import csv
import json

import pytest

from tests.support.commands import Process
from tests.support.common import an_eval, cli, document

FORMULA = "=1+1"


@pytest.fixture
def tenant(sqlite_tenant):
    """A key named like a formula has deployed an eval, and has shown and deleted a session."""
    secret = sqlite_tenant.client.create_key(
        FORMULA, ["evals:write", "events:read", "events:delete"]
    ).secret
    sqlite_tenant.client.submit(document("a,b", attributes={"user_id": "u7"}), wait=True)
    with sqlite_tenant.server.client(secret) as client:
        client.deploy(an_eval())
        client.export("a,b")
        client.delete_session("a,b")
    return sqlite_tenant


def test_the_command_and_http_say_who_exported_and_deleted_a_session(tenant):
    lines = cli("audit", "--session", "a,b", "--since", "1h", "--json", env=tenant.env).stdout
    printed = [json.loads(line) for line in lines.splitlines()]
    assert [(each["actor"], each["action"]) for each in printed] == [
        (FORMULA, "session.delete"),
        (FORMULA, "session.export"),
    ]
    answer = tenant.http.get("/v1/audit", params={"session_id": "a,b", "ts_from": "1h"}).json()
    assert answer == {"entries": printed, "next_cursor": None}
    table = cli("audit", "--attribute", "user_id=u7", env=tenant.env).stdout.splitlines()
    assert len(table) == 2 and "session.delete" in table[1]


def test_csv_holds_no_formula(tenant):
    lines = cli("audit", "--action", "eval", "--csv", env=tenant.env).stdout
    [row] = csv.DictReader(lines.removeprefix("\ufeff").splitlines())
    assert (row["actor"], row["target"]) == (f"'{FORMULA}", "check@1")
    assert json.loads(row["details"])["checksum"].startswith("sha256:")


def test_versions_are_listed_with_who_deployed_them(tenant):
    assert tenant.client.get_eval("check").deployed_by == FORMULA
    assert FORMULA in cli("evals", "list", env=tenant.env).stdout
    assert f"by {FORMULA}," in cli("evals", "show", "check", env=tenant.env).stdout


@pytest.mark.parametrize(
    "arguments, message",
    [(["--action", "eval.deplo"], "eval.deploy"), (["--session", ""], "a filter is empty")],
)
def test_a_filter_that_would_mislead_is_refused(sqlite_tenant, arguments, message):
    done = cli("audit", *arguments, env=sqlite_tenant.env)
    assert done.returncode == 2 and message in done.stderr


def test_postgresql_starts_and_deletes_after_its_secret_key_is_taken_away(tmp_path, postgres):
    flags = "--database-url", postgres.new_database()
    for session_id, env in ("s1", {}), ("s2", {"EVALFLEET_SECRET_KEY": ""}):
        with Process(tmp_path, *flags, env=env) as server, server.client() as client:
            client.submit(document(session_id))
            client.delete_session(session_id)
            targets = [each.target for each in client.list_audit_entries(action="session")]
    assert targets[0] == "(no hash)" and targets[1].startswith("#")
