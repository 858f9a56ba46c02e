import os
import subprocess
import sys

from examples.launch import COMMAND
from tests.support.common import cli, document, event, flat, json_lines, write_eval, write_lines


def test_check_points_into_the_file(tmp_path):
    path = write_eval(tmp_path, "EvalResult(\n    score=Score(session.event_cuont))\n")
    done = cli("check", path)
    assert done.returncode == 1
    assert done.stdout.splitlines() == [
        f"{path}:6:25: error: unknown attribute `event_cuont`; did you mean `event_count`?",
        "        score=Score(session.event_cuont))",
        " " * 28 + "^",
    ]


def test_a_warning_is_counted_and_fails_only_a_strict_check(tmp_path):
    path = write_eval(tmp_path, "Score(1)")
    done = cli("check", path)
    assert (done.returncode, done.stdout.splitlines()[-1]) == (
        0,
        f"{path}: accepted, with 1 warning",
    )
    assert cli("check", path, "--strict").returncode == 1
    assert cli("check", write_eval(tmp_path), "--strict").returncode == 0


def test_check_gives_a_json_line_for_every_file(tmp_path):
    write_eval(tmp_path, key="good")
    (tmp_path / "torn.toml").write_text('key = "a"\ncode = [')
    done = cli("check", tmp_path, "--json")
    good, torn = json_lines(done)
    assert done.returncode == 2
    assert list(good) == ["path", "eval_key", "ok", "portable", "problems"]
    assert (good["ok"], torn["ok"]) == (True, False)
    assert list(torn["problems"][0]) == ["severity", "field", "line", "column", "code", "message"]


def test_run_names_an_unreadable_line_and_runs_the_others(tmp_path):
    sessions = write_lines(tmp_path / "s.jsonl", [document("a"), {"events": []}, document("b")])
    done = cli("run", write_eval(tmp_path), "--sessions", sessions, "--json")
    assert (done.returncode, done.stderr) == (2, f"{sessions}:2: session_id is missing\n")
    rows = json_lines(done)
    assert [(row["session_id"], row["status"], row["origin"]) for row in rows] == [
        ("a", "succeeded", None),
        ("b", "succeeded", None),
    ]


def test_run_as_a_gate(tmp_path):
    sessions = "--sessions", write_lines(tmp_path / "s.jsonl", [document()])
    strict = write_eval(tmp_path, "EvalResult(score=Score(0.2, passed=False))", key="strict")
    broken = write_eval(tmp_path, "EvalResult(score=Score(1 / 0))", key="broken")
    assert cli("run", strict, *sessions).returncode == 0
    assert cli("run", strict, *sessions, "--fail-on-not-passed").returncode == 1
    assert cli("run", broken, *sessions).returncode == 1


def test_users_text_stays_text(tmp_path):
    text = "[red]x[/red] \x1b[2J\x9b1m\u202e"
    sessions = write_lines(tmp_path / "s.jsonl", [document("[b]\x9b", event("e", text=text))])
    code = "EvalResult(score=Score(1), reasoning=session.events[0].payload['text'])"
    shown = cli("run", write_eval(tmp_path, code), "--sessions", sessions).stdout
    assert "[red]x[/red]" in shown and "[b]\\x9b" in shown
    assert shown.replace("\n", "").isprintable()


def test_run_does_not_load_the_server(tmp_path):
    sessions = write_lines(tmp_path / "s.jsonl", [document()])
    env = os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}
    imports = cli("run", write_eval(tmp_path), "--sessions", sessions, env=env).stderr.split()
    assert "nsjail" in imports
    assert not {"grpc", "sqlalchemy", "fastapi", "black"} & set(imports)


def test_a_closed_pipe_ends_it_quietly(tmp_path):
    sessions = write_lines(tmp_path / "s.jsonl", [document(f"s{n}") for n in range(200)])
    command = f"{COMMAND} run {write_eval(tmp_path)} --sessions {sessions} --json | head -1"
    done = subprocess.run(command, shell=True, capture_output=True, text=True)
    assert (len(done.stdout.splitlines()), done.stderr) == (1, "")


def test_help_lists_the_commands():
    assert {"doctor", "serve", "backfill"} <= set(cli("--help").stdout.split())


def test_run_warns_of_what_no_session_had(tmp_path):
    sessions = write_lines(tmp_path / "s.jsonl", [document("a", event("tool_use")), document("b")])
    counts = 'session.count("tool_uses") + session.count("tool_use") + len(session.tool_calls)'
    write_eval(tmp_path, f"EvalResult(Score(0 * ({counts} + len(session.messages))))", key="reads")
    write_eval(tmp_path, key="picky", condition="ConditionResult(False, 'never')")
    done = cli("run", tmp_path, "--sessions", sessions, "--json")
    assert (done.returncode, done.stderr.splitlines()) == (
        0,
        [
            "warning: picky@1 skipped every session, so it scored nothing (never)",
            "warning: reads@1 reads `tool_uses` events, and no session had one;"
            " did you mean `tool_use`?",
            "warning: reads@1 reads `session.messages`, and no session had recorded any",
        ],
    )


def test_run_says_how_many_repeated_events_it_dropped(tmp_path):
    sessions = write_lines(tmp_path / "s.jsonl", [flat("a", 1), flat("b", 2)] * 2)
    count = write_eval(tmp_path, "EvalResult(Score(session.event_count / 10))")
    done = cli("run", count, "--sessions", sessions, "--json")
    assert json_lines(done)[0]["results"][0]["numeric_value"] == 0.2
    assert (done.returncode, done.stderr.startswith("dropped 2 duplicate events")) == (0, True)


def test_it_runs_on_a_python_without_memfd_create():
    script = "import os; vars(os).pop('memfd_create', None)"
    script += "; from fleet.cli.main import main; main()"
    done = subprocess.run([sys.executable, "-c", script, "doctor"], capture_output=True, text=True)
    assert (done.returncode, done.stdout.count("jail    ok")) == (0, 2)


def test_a_view_that_is_only_tested_for_none_needs_no_session_to_have_it(tmp_path):
    sessions = "--sessions", write_lines(tmp_path / "s.jsonl", [document()])
    asks = "EvalResult(score=Score(int(session.outcome is None)))"
    reads = "EvalResult(score=Score(int(session.outcome is None or session.outcome == 'success')))"
    warning = "reads `session.outcome`"
    assert warning not in cli("run", write_eval(tmp_path, asks), *sessions).stderr
    assert warning in cli("run", write_eval(tmp_path, reads), *sessions).stderr
