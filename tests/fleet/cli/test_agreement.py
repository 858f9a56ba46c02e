"""`agreement`, `compare --against` and the held-out fifth, from files and with a server."""

import json
import re

import pytest

from authoring.verdicts.agreement.held_out import is_held_out
from evalfleet.v1.authoring_pb2 import SessionPick
from tests.support.common import an_eval, cli, document, event, write_eval, write_lines

HELD_OUT = next(f"s{n}" for n in range(99) if is_held_out(f"s{n}"))
TUNING = next(f"s{n}" for n in range(99) if not is_held_out(f"s{n}"))
SESSIONS = [document(f"s{n}", attributes={"n": n, "good": n % 3 > 0}) for n in range(20)]


def flags_below(bound):
    return f"EvalResult(score=Score(1, passed=session.attributes['n'] >= {bound}))"


@pytest.fixture
def on_files(tmp_path):
    sessions = write_lines(tmp_path / "sessions.jsonl", SESSIONS)
    return write_eval(tmp_path, flags_below(5)), "--sessions", sessions


def test_files_the_command_and_the_route_give_the_same_answer(on_files, sqlite_tenant):
    tenant = sqlite_tenant
    tenant.client.deploy(an_eval("check", flags_below(5)))
    for session in SESSIONS:
        tenant.client.submit(session, wait=True)
    asked = {"eval_key": "check", "against": "good"}
    unknown = cli("agreement", "check", "--against", "good", "--json", env=tenant.env)
    assert json.loads(unknown.stdout)["recall_interval"] is None
    said = [
        {"session_id": each["session_id"], "name": "good", "value": each["attributes"]["good"]}
        for each in SESSIONS
    ]
    tenant.http.post("/v1/feedback", json=said).raise_for_status()
    local = json.loads(cli("agreement", *on_files, "--against", "good", "--json").stdout)
    remote = cli("agreement", "check", "--against", "good", "--json", env=tenant.env)
    assert json.loads(remote.stdout) == tenant.http.get("/v1/agreement", params=asked).json()
    assert json.loads(remote.stdout) | {"volunteered": 0, "warnings": []} == local
    assert [local[n] for n in ("caught", "missed", "false_alarms", "both_passed")] == [2, 5, 3, 10]
    assert "no random sample" in remote.stderr


@pytest.mark.parametrize(
    ("options", "code", "words"),
    [
        (["good", "--require", "precision>=0.4"], 0, "gate passed"),
        (["good", "--require", "recall>=0.8"], 1, "gate failed: recall>=0.8: recall is 0.2857"),
        (["good", "--require", "recal>=0.8"], 2, "the figures are"),
        (["god"], 2, "did you mean"),
        (["n"], 2, "--bad"),
        (["n", "--bad", "<5"], 0, "reads `n` itself"),
        (["good", "--failed", "check"], 2, "does not apply to files"),
    ],
)
def test_the_exit_code_and_its_reason(on_files, options, code, words):
    done = cli("agreement", *on_files, "--isolation", "session", "--against", *options)
    assert (done.returncode, words in done.stderr) == (code, True), done.stderr


@pytest.mark.parametrize(
    ("against", "counts"), [("outcome", [1, 1, 0, 0]), ("session.outcome", [0, 0, 2, 2])]
)
def test_an_attribute_called_outcome_keeps_its_meaning(tmp_path, against, counts):
    claimed, judged = event("agent_end", outcome="success"), {"outcome": "failure"}
    sessions = [
        document(f"s{n}", claimed, attributes={"n": n} | (judged if n % 2 else {}))
        for n in range(4)
    ]
    path = write_eval(tmp_path, flags_below(2))
    options = "--sessions", write_lines(tmp_path / "s.jsonl", sessions), "--against", against
    found = json.loads(cli("agreement", path, *options, "--json").stdout)
    assert [found[n] for n in ("caught", "missed", "false_alarms", "both_passed")] == counts
    never = write_eval(tmp_path, flags_below(0), key="never")
    compared = json.loads(cli("compare", never, path, *options, "--json").stdout)["agreement"]
    assert (compared["now_right"], compared["now_wrong"]) == (counts[0], counts[2])


@pytest.mark.parametrize(("name", "kind"), [("label", bool), ("correct", int), ("good", float)])
def test_plain_labels_need_no_option(tmp_path, name, kind):
    sessions = [document(f"s{n}", attributes={"n": n, name: kind(n > 2)}) for n in range(4)]
    options = "--sessions", write_lines(tmp_path / "s.jsonl", sessions), "--against", name
    done = cli("agreement", write_eval(tmp_path, flags_below(2)), *options, "--json")
    found = json.loads(done.stdout)
    assert [found[n] for n in ("caught", "missed", "false_alarms", "both_passed")] == [2, 1, 0, 1]


def test_compare_names_the_better_version_and_no_held_out_session(on_files, tmp_path):
    right = "EvalResult(score=Score(1, passed=session.attributes['n'] % 3 > 0))"
    old, new = write_eval(tmp_path, flags_below(0), key="old"), write_eval(tmp_path, right)
    arguments = "compare", old, new, *on_files[1:], "--against", "good", "--isolation", "session"
    done = cli(*arguments, "--json")
    found = json.loads(done.stdout)["agreement"]
    assert (found["better"], found["could_be_chance"], found["now_right"]) == ("new", False, 7)
    listed = set(re.findall(r'"session_id": "(\w+)"', done.stdout))
    flipped = {f"s{n}" for n in range(0, 20, 3)}
    assert listed == {each for each in flipped if not is_held_out(each)} != flipped
    assert "The new version agrees better: kappa goes from 0 to 1" in cli(*arguments).stdout


def test_compare_gives_the_same_answer_on_a_server_as_on_files(on_files, tmp_path, sqlite_tenant):
    for session in SESSIONS[:7]:
        name, is_good = session["session_id"], session["attributes"]["good"]
        sqlite_tenant.client.submit(session, wait=True)
        sqlite_tenant.client.add_feedback([{"session_id": name, "name": "good", "value": is_good}])
    versions = "compare", on_files[0], write_eval(tmp_path, flags_below(1), key="new")
    named = [word for n in range(6) for word in ("--session", f"s{n}")]
    asked = *versions, "--against", "good", "--json", *named
    local = json.loads(cli(*asked, *on_files[1:], "--isolation", "session").stdout)["agreement"]
    remote = json.loads(cli(*asked, env=sqlite_tenant.env).stdout)["agreement"]
    assert (remote["now_right"], remote["now_wrong"], remote["old"]["scored"]) == (3, 1, 6)
    for each in remote["old"], remote["new"]:
        each.update(volunteered=0, warnings=[])
    assert remote == local


@pytest.mark.parametrize("options", [["--max-drop", "0"], ["--against", ""], ["--bad", "1"]])
def test_compare_refuses_options_that_it_would_have_to_ignore(on_files, options):
    done = cli("compare", on_files[0], on_files[0], *options)
    assert (done.returncode, options[0] in done.stderr) == (2, True)


def test_the_gate_of_compare_names_no_held_out_session(tmp_path):
    sessions = [document(each, attributes={"n": 0, "good": True}) for each in (HELD_OUT, TUNING)]
    old, new = (write_eval(tmp_path, f"EvalResult(Score({n}))", key=f"k{n}") for n in (1, 0))
    options = "--sessions", write_lines(tmp_path / "s.jsonl", sessions), "--against", "good"
    done = cli("compare", old, new, *options, "--max-drop", "0")
    assert done.returncode == 1
    assert re.findall(r"\bs\d+", done.stderr) == [TUNING]


def test_a_held_out_session_is_tried_from_a_file_only_if_named(tmp_path):
    (folder := tmp_path / "sessions").mkdir()
    write_lines(folder / "s.jsonl", [document(HELD_OUT)])
    arguments = "try", write_eval(tmp_path), "--sessions", folder, "--json"
    unnamed = json.loads(cli(*arguments).stdout)
    assert unnamed["runs"] == []
    assert "left out 1 held-out session" in unnamed["notes"][-1]
    assert len(json.loads(cli(*arguments, "--session", HELD_OUT).stdout)["runs"]) == 1


@pytest.mark.parametrize(("others", "tried"), [([], [HELD_OUT]), ([TUNING], [TUNING])])
def test_a_file_names_a_held_out_session_only_by_holding_no_other(tmp_path, others, tried):
    sessions = write_lines(tmp_path / "s.jsonl", map(document, [HELD_OUT, *others]))
    done = cli("try", write_eval(tmp_path), "--sessions", sessions, "--json")
    assert [run["session_id"] for run in json.loads(done.stdout)["runs"]] == tried


def test_a_held_out_session_is_tried_on_a_server_only_if_named(sqlite_tenant):
    client = sqlite_tenant.client
    client.submit(document(HELD_OUT), wait=True)
    assert not client.try_out(an_eval()).runs
    assert len(client.try_out(an_eval(), SessionPick(session_ids=[HELD_OUT])).runs) == 1
