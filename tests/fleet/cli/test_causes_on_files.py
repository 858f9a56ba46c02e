"""The causes that `run` and its kin print."""

import json
import shlex

import pytest

from authoring.verdicts import finding_counts
from authoring.verdicts.counted_causes import causes_in
from authoring.verdicts.tallies import Tally
from fleet.cli.output.run_report import findings_in_brief
from sandbox.runs.run import Result, Run, RunFinding
from tests.support.common import cli, json_lines, write_eval, write_lines
from tests.support.findings import FINDS, with_findings


def run_with(*findings, session_id="s", **more):
    found = [RunFinding(*each) for each in findings]
    results = [Result("k", "score", 0)]
    return Run(session_id, "k", "1", "succeeded", results, findings=found, **more)


def tally_of(*runs):
    tally = Tally()
    for run in runs:
        tally.add(run)
    return tally


@pytest.fixture
def given(tmp_path):
    sessions = [with_findings("a", "x", "x"), with_findings("b", "y", "x"), with_findings("c")]
    path = write_lines(tmp_path / "s.jsonl", sessions)
    return write_eval(tmp_path, FINDS), "--sessions", path, "--isolation", "session"


def test_a_cause_counts_a_session_once_and_its_example_has_a_step():
    runs = run_with((None, "x"), (None, "x")), run_with((4, "x"), session_id="t")
    [cause] = causes_in({"k@1": tally_of(*runs)})
    assert (cause.eval_key, cause.sessions, cause.count, cause.example) == ("k", 2, 3, "t step 4")


def test_two_versions_of_a_key_are_not_pooled():
    tallies = dict.fromkeys(["k@1", "k@2"], tally_of(run_with((1, "x"))))
    assert [cause.eval_key for cause in causes_in(tallies)] == ["k@1", "k@2"]


def test_a_category_past_the_limit_is_unknown_and_not_absent(monkeypatch):
    monkeypatch.setattr(finding_counts, "MOST_CATEGORIES", 1)
    old = tally_of(run_with((1, "x"), (1, "y")), run_with((1, "x")))
    assert (old.findings.sessions_with("x"), old.findings.uncounted) == (2, 1)
    [cause] = causes_in({"k@1": tally_of(run_with((1, "y")))}, {"k@1": old})
    assert cause.shift == "unknown → 1 of 1"


def test_a_runs_findings_in_brief():
    many = [(step, "a") for step in (9, 1, 1, 3, 5)]
    run = run_with(*many, (2, "b"), (None, "c"), (1, "d"), findings_omitted=7)
    assert findings_in_brief(run) == (
        "a at steps 1, 3, 5 and 1 more; b at step 2; c; 1 more category; 7 more findings not kept"
    )


def test_the_summaries_have_the_causes_and_json_has_only_runs(given, tmp_path):
    reports = "--summary", tmp_path / "r.md", "--summary", tmp_path / "r.json"
    done = cli("run", *given, *reports, "--json")
    assert [row["session_id"] for row in json_lines(done)] == ["a", "b", "c"]
    assert "| `check` | `x` | 2 of 3 | 3 | `a` |" in (tmp_path / "r.md").read_text()
    causes = json.loads((tmp_path / "r.json").read_text())["findings"]
    assert [(c["category"], c["sessions"], c["count"]) for c in causes] == [
        ("x", 2, 3),
        ("y", 1, 1),
    ]


def test_finding_chooses_sessions_but_never_for_a_gate(given):
    done = cli("run", *given, "--finding", "y", "--json")
    assert [row["session_id"] for row in json_lines(done)] == ["b"]
    assert "kept 1 of 3 sessions" in done.stderr
    assert cli("run", *given, "--finding", "y", "--require", "check>=0").returncode == 2


def test_the_command_that_is_offered_works_for_an_awkward_category(given):
    write_lines(given[2], [with_findings("it's", "late, again")])
    offered = cli("run", *given).stderr.partition("To see the first: evalfleet ")[2]
    done = cli(*shlex.split(offered))
    assert done.returncode == 0 and "! the whole session: late, again (check)" in done.stdout
    assert "kept 1 of 1" in cli("run", *given, "--finding", "late, again").stderr


def test_finding_does_not_hide_a_failed_run(given, tmp_path):
    broken = write_eval(tmp_path, "EvalResult(score=Score(1 / 0))", key="broken")
    done = cli("run", broken, *given[1:], "--finding", "x")
    assert done.returncode == 1 and "3 runs failed" in done.stderr


def test_compare_names_the_findings_that_moved(given, tmp_path):
    old = write_eval(tmp_path, key="old")
    assert "the finding x goes from 0 to 2 sessions" in cli("compare", old, *given).stdout


def test_a_junit_report_names_findings(given, tmp_path):
    path = given[0]
    test = '\n[[tests]]\nsessions = "s.jsonl"\nsession = "b"\nexpect = 0\n'
    path.write_text(path.read_text() + test)
    assert cli("test", path, "--junit", tmp_path / "r.xml").returncode == 0
    assert "<system-out>findings: y; x</system-out>" in (tmp_path / "r.xml").read_text()
