"""The commands say why a run was skipped, and how to record what it needed."""

import pytest

from tests.support.common import (
    NO_DELETE,
    SWITCH,
    an_eval,
    cli,
    document,
    json_lines,
    without_content,
    write_eval,
    write_lines,
)

SAID_ONCE = (
    f"2 runs were skipped. The session's source does not show every call of a tool. {SWITCH}"
)


@pytest.fixture
def sessions(tmp_path):
    some = [without_content("a"), without_content("b"), document("whole")]
    return write_lines(tmp_path / "sessions.jsonl", some)


def test_run_says_each_message_once_and_has_it_in_json(tmp_path, sessions):
    done = cli("run", write_eval(tmp_path, NO_DELETE), "--sessions", sessions, "--json")
    assert done.stderr.splitlines() == [SAID_ONCE]
    assert [SWITCH in (run["summary"] or "") for run in json_lines(done)] == [True, True, False]


def test_try_says_each_message_once(tmp_path, sessions):
    done = cli("try", write_eval(tmp_path, NO_DELETE), "--sessions", sessions)
    assert done.stderr.splitlines().count(SAID_ONCE) == 1


def test_junit_has_the_message_of_an_unexpected_skip(tmp_path, sessions):
    path = write_eval(tmp_path, NO_DELETE)
    path.write_text(f'{path.read_text()}\n[[tests]]\nsessions = "{sessions.name}"\nexpect = 1\n')
    assert cli("test", path, "--junit", tmp_path / "report.xml").returncode == 1
    assert SWITCH in (tmp_path / "report.xml").read_text()


def test_profile_says_what_is_unrecorded(sessions):
    lines = [" ".join(line.split()) for line in cli("profile", sessions).stdout.splitlines()]
    assert "tool_calls 2 of 3" in lines
    assert "lookup 2 unrecorded 0%" in lines
    assert sum(line.endswith(SWITCH) for line in lines) == 1


def test_submit_results_and_explain_give_the_message(sqlite_tenant, sessions):
    env = sqlite_tenant.env
    sqlite_tenant.client.deploy(an_eval(code=NO_DELETE))
    assert SAID_ONCE in cli("submit", "--wait", sessions, env=env).stderr.splitlines()
    assert cli("results", env=env).stderr.splitlines() == [SAID_ONCE]
    assert SWITCH in cli("explain", "a", env=env).stdout
