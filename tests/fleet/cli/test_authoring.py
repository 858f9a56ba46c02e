import pytest

from examples import synthetic
from tests.support.common import cli, document, event, json_lines, write_eval, write_lines


@pytest.fixture
def sessions(tmp_path):
    return "--sessions", write_lines(tmp_path / "s.jsonl", map(synthetic.session, range(6)))


def test_draft_writes_a_formatted_eval_that_runs_and_overwrites_nothing(tmp_path, sessions):
    path = tmp_path / "budget.toml"
    drafted = cli("draft", "at most 6 tool calls", *sessions, "--output", path)
    assert (drafted.returncode, "recipe call_budget" in drafted.stderr) == (0, True)
    assert cli("format", path, "--check").returncode == 0
    [tried] = json_lines(cli("try", path, *sessions, "--session", "synthetic-0001", "--json"))
    assert [run["results"][0]["reasoning"] for run in tried["runs"]] == ["tool calls: 10"]
    assert cli("draft", "count events", *sessions, "--output", path).returncode == 2


def test_draft_declines_with_the_nearest_recipes(sessions):
    done = cli("draft", "were the tool calls wise?", *sessions)
    assert (done.returncode, done.stdout, "call_budget" in done.stderr) == (1, "", True)


def test_fix_format_and_compare(tmp_path, sessions):
    old = write_eval(tmp_path, "EvalResult(score=Score( 0.5 ))", key="old")
    assert cli("format", old, "--check").returncode == 1
    assert cli("format", old).stdout == f"formatted {old}\n"
    new = write_eval(tmp_path, "return 0.75", key="new")
    assert "+EvalResult(score=Score(0.75))" in cli("fix", new, *sessions).stdout
    [found] = json_lines(cli("compare", old, new, *sessions, "--json"))
    assert (found["changed"], found["mean_shift"]) == (6, pytest.approx(0.25))


def test_profile(sessions):
    shown = cli("profile", *sessions).stdout
    assert shown.startswith("6 sessions") and "input.query" in shown and "send_email" in shown


def test_try_finds_the_session_that_calls_the_tool_among_the_latest_300(tmp_path):
    def session(number):
        tool = "refund" if number in (0, 400) else "search"
        ended = f"2026-05-10T{number // 60:02}:{number % 60:02}:00Z"
        return document(f"s{number}", event("tool_use", ended, tool_name=tool))

    sessions = write_lines(tmp_path / "s.jsonl", map(session, range(650)))
    code = "EvalResult(Score(sum(c.name == 'refund' for c in session.tool_calls)))"
    done = cli("try", write_eval(tmp_path, code), "--sessions", sessions)
    assert [line.split()[0] for line in done.stdout.splitlines()[1:3]] == ["s400", "s649"]
    assert "Looked at 10 sessions: 0 skipped; 10 shown." in done.stderr


def test_fix_writes_the_language_above_the_tests(tmp_path, sessions):
    path = write_eval(tmp_path, "import math\ndef evaluate(session):\n    return math.sqrt(0.25)\n")
    path.write_text(path.read_text() + '\n[[tests]]\nsessions = "s.jsonl"\nexpect = 0.5\n')
    assert cli("fix", path, *sessions).returncode == 0
    assert cli("test", path).stdout == f"{path}: 6 passed\n"
