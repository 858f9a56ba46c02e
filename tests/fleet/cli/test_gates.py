import json
import re

import pytest

from tests.support.common import cli, document, event, json_lines, write_eval, write_lines

TENTHS = "EvalResult(score=Score(session.event_count / 10))"


def sessions(path, *sizes, **more):
    return write_lines(path, [document(f"s{n}", *[event("e")] * n, **more) for n in sizes])


@pytest.fixture
def new(tmp_path):
    return "--sessions", sessions(tmp_path / "new.jsonl", 4, 6)


def test_require(tmp_path, new):
    path = write_eval(tmp_path, TENTHS)
    done = cli("run", path, *new, "--require", "check>=0.5", "--fail-on-not-passed", "--json")
    warning, verdict = done.stderr.splitlines()
    assert (done.returncode, len(json_lines(done)), "could not have" in warning) == (0, 2, True)
    assert verdict == "gate passed: check>=0.5: the mean from check@1 is 0.5 (2 of 2 sessions)"
    done = cli("run", path, *new, "--require", "check>0", "--require", "chekc>0")
    assert (done.returncode, "did you mean `check`?" in done.stderr) == (1, True)
    done = cli("run", path, *new, "--sessions", tmp_path / "absent", "--require", "check>0")
    assert (done.returncode, "gate passed" in done.stderr) == (2, False)


def test_baseline(tmp_path, new):
    old = "--baseline", sessions(tmp_path / "old.jsonl", 5, 6, 7, agent_id="other")
    command = "run", write_eval(tmp_path, TENTHS), *new, *old, "--json", "--max-drop"
    done = cli(*command, "0.05")
    assert (done.returncode, len(json_lines(done))) == (1, 2)
    assert "from 0.6 (3 of 3 sessions) to 0.5 (2 of 2 sessions)" in done.stderr
    assert "the means are of different agents" in done.stderr
    assert cli(*command, "0.1").returncode == 0


def test_gates_that_could_mislead_are_bad_usage(tmp_path, new):
    path = write_eval(tmp_path)
    assert cli("run", path, *new, "--max-drop", "0.1").returncode == 2
    assert cli("run", path, *new, "--baseline", new[1], "--max-drop", "nan").returncode == 2
    assert cli("run", path, *new, "--require", "check").returncode == 2
    (tmp_path / "copy.toml").write_text(path.read_text())
    assert "would pool" in cli("run", tmp_path, *new, "--require", "check>0").stderr


def test_compare_gates_on_the_sessions_that_both_scored(tmp_path):
    given = "--sessions", sessions(tmp_path / "s.jsonl", 1, 4, 8)

    def compared(code, condition, max_drop):
        old = write_eval(tmp_path, TENTHS, key="old", condition="session.event_count > 1")
        new = write_eval(tmp_path, code, key="new", condition=condition)
        return cli("compare", old, new, *given, "--max-drop", max_drop)

    halved = TENTHS.replace("10", "20")
    done = compared(halved, "session.event_count == 4", 0.2)
    assert (done.returncode, "from 0.4 (1 of 3 sessions; 2 skipped) to 0.2" in done.stderr) == (
        0,
        True,
    )
    assert done.stdout.splitlines()[:3] == [
        "the new version skips 1 of the 2 sessions that the old one scored",
        "2 of 2 sessions changed",
        "looked at 3: 1 skipped by both versions, 2 compared",
    ]
    assert compared(halved, "True", 0.2).returncode == 1
    done = compared(TENTHS, "session.event_count == 1", 1)
    assert (done.returncode, "scored by both" in done.stderr) == (1, True)


SOLVED = 'EvalResult(assertions={"solved": session.outcome == "success"})'
OUTCOMES = {"+": {"outcome": "success"}, "-": {"outcome": "failure"}, "?": {}}


def solved(folder, scope="True"):
    condition = f'{scope} and ConditionResult(session.outcome is not None, "not_recorded_outcome")'
    return write_eval(folder, SOLVED, key="solved", result="assertion", condition=condition)


def trials(path, tasks):
    """Each task has a sign for each trial: solved, not solved, or without an outcome."""
    documents = []
    for task, signs in tasks.items():
        name = "".join(filter(str.isprintable, str(task)))
        for n, sign in enumerate(signs, 1):
            end = event("agent_end", **OUTCOMES[sign])
            documents.append(document(f"{name}-{n}", end, attributes={"task": task}))
    return write_lines(path, documents)


def test_the_summary_as_markdown_names_tasks_and_unseen_sessions(tmp_path):
    solved(tmp_path)
    old = {"refund": "+++", "rebook": "+++", "cancel": "++-", "upgrade": "+--"}
    trials(tmp_path / "main.jsonl", old)
    trials(tmp_path / "branch.jsonl", old | {"refund": "+--", "rebook": "++?", "upgrade": "++-"})
    command = "run solved.toml --sessions branch.jsonl --baseline main.jsonl --pair-by task"
    flags = "--max-drop 0.05 --summary comment.md --isolation session"
    assert cli(*command.split(), *flags.split(), cwd=tmp_path).returncode == 1
    assert (tmp_path / "comment.md").read_text().splitlines() == [
        "### evalfleet: 1 of 1 gate failed",
        "",
        "| Key | Sessions | Mean (95% interval) | Baseline | Difference (95% interval) |",
        "| --- | --- | --- | --- | --- |",
        "| `solved` | 11 scored, 1 unseen | 0.6364 (0.2737 to 0.8904) | 0.75 (12 scored)"
        " | -0.08333 (-1 to 1) |",
        "",
        "`solved` over 4 tasks: pass^1 0.6667, pass^2 0.4167",
        "",
        "**Gate failed:** `solved@1`: the mean goes from 0.75 (12 of 12 sessions) to 0.6364 (11 of"
        " 12 sessions; 1 unseen); the difference over 4 tasks is -0.08333 (95% interval -1 to 1);"
        " that drop is within chance; it may drop by 0.05; with the unseen at their worst the"
        " difference is -0.1667.",
        "",
        "- Worse tasks: `refund`",
        "- Better tasks: `upgrade`",
        "- Unseen: `rebook-3`",
        "",
        "To accept this: `--max-unseen 0.0834 --max-drop 0.0834`",
    ]


def test_the_summary_as_json_counts_a_missing_task_as_unseen(tmp_path):
    old = trials(tmp_path / "old.jsonl", {7: "++", "b": "--", "gone": "+"})
    new = trials(tmp_path / "new.jsonl", {7: "+-", "b": "++"})
    summary = tmp_path / "reports/summary.json"
    flags = "--baseline", old, "--pair-by", "task", "--summary", summary, "--json"
    done = cli("run", solved(tmp_path), "--sessions", new, *flags)
    assert (done.returncode, len(json_lines(done))) == (1, 4)
    found = json.loads(summary.read_text())
    expected = {"scored": 4, "unseen": 1, "mean": 0.75, "pass_k": {"1": 0.75, "2": 0.5}}
    expected |= {"baseline_mean": 0.6, "difference": 0.25, "better": ["b"], "worse": ["7"]}
    assert {name: found["keys"]["solved"][name] for name in expected} == expected
    [gate] = found["gates"]
    assert (gate["state"], gate["accepted_with"]) == ("failed", "--max-unseen 0.2")


def test_sessions_of_other_agents_are_not_held_against_a_gate(tmp_path):
    ours = document("ours", event("agent_end", outcome="success"))
    others = [document(f"s{n}", agent_id="other") for n in range(3)]
    given = "--sessions", write_lines(tmp_path / "s.jsonl", [ours, *others])
    path = solved(tmp_path, "session.agent_id == 'agent'")
    done = cli("run", path, *given, "--require", "solved>=1", "--fail-on-not-passed")
    assert (done.returncode, "1 of 4 sessions; 3 out of scope" in done.stderr) == (0, True)
    assert "OUT OF SCOPE" in done.stdout


def test_a_further_key_is_required_of_an_eval_that_saw_nothing(tmp_path, new):
    code = "EvalResult(Score(1), metrics={'cost': 1})"
    write_eval(tmp_path, code)
    write_eval(tmp_path, code, key="blind", condition="ConditionResult(False, 'not_recorded')")
    done = cli("run", tmp_path, *new, "--require", "cost<2")
    assert (done.returncode, "blind@1 scored nothing (2 unseen" in done.stderr) == (1, True)


def test_names_stay_text_in_markdown_and_on_the_terminal(tmp_path):
    name = "`@all` <b>\x1b[2J\ngate passed"
    old, new = (trials(tmp_path / f"{n}.jsonl", {name: each}) for n, each in enumerate(["+", "-?"]))
    flags = "--baseline", old, "--pair-by", "task", "--summary", tmp_path / "s.md"
    done = cli("run", solved(tmp_path), "--sessions", new, *flags)
    assert not re.search("\x1b|\ngate passed", done.stdout + done.stderr)
    lines = (tmp_path / "s.md").read_text().splitlines()
    assert "- Worse tasks: `` `@all` <b>\\x1b[2J\\ngate passed ``" in lines


def test_an_attribute_that_no_session_has_is_bad_usage(tmp_path):
    given = "--sessions", trials(tmp_path / "s.jsonl", {"a": "+"})
    done = cli("run", solved(tmp_path), *given, "--pair-by", "tsak")
    assert (done.returncode, "did you mean `task`?" in done.stderr) == (2, True)


@pytest.mark.parametrize("name", ["summary.txt", "sessions.json"])
def test_a_summary_of_no_known_format_or_over_an_input_is_refused(tmp_path, name):
    given = "--sessions", tmp_path / "sessions.json"
    done = cli("run", solved(tmp_path), *given, "--summary", tmp_path / name)
    assert (done.returncode, "--summary" in done.stderr) == (2, True)
