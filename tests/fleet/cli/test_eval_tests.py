import tomllib
from xml.etree import ElementTree

import pytest

from tests.support.common import cli, document, event, json_lines, write_eval, write_lines

THIRDS = """EvalResult(
    score=Score(session.event_count / 3, passed=session.event_count > 1),
    reasoning=session.events[0].payload.get("text"),
)"""


def with_tests(path, *tests):
    tables = [f'\n[[tests]]\nsessions = "data/s.jsonl"\n{test}\n' for test in tests]
    path.write_text(path.read_text() + "".join(tables))
    return path


@pytest.fixture(autouse=True)
def _sessions(tmp_path):
    (tmp_path / "data").mkdir()
    odd = event("e", text="<b>&\uffff\x9b")
    sessions = [document(f"s{n}", *[odd] * n) for n in range(1, 5)]
    write_lines(tmp_path / "data/s.jsonl", sessions)


def test_each_kind_of_expectation_passes_and_misses(tmp_path):
    wanted = [
        ("s3", "1", "passed"),
        ("s3", "true", "passed"),
        ("s1", "false", "passed"),
        ("s1", "0.333333333333", "passed"),
        ("s2", '"skipped"', "passed"),
        ("s1", "0.33", "missed"),
        ("s1", "true", "missed"),
        ("s1", '"skipped"', "missed"),
        ("s2", "false", "missed"),
        ("s4", "false", "missed"),
        ("s4", '"skipped"', "missed"),
    ]
    path = write_eval(tmp_path, THIRDS, condition="session.event_count != 2")
    with_tests(path, *(f'session = "{name}"\nexpect = {value}' for name, value, _ in wanted))
    done = cli("test", path, "--json", "--junit", report := tmp_path / "out/junit.xml")
    assert [row["verdict"] for row in json_lines(done)] == [verdict for *_, verdict in wanted]
    assert (done.returncode, done.stderr) == (1, "5 passed, 6 missed, in 1 eval\n")
    root = ElementTree.parse(report).getroot()
    assert (root.get("tests"), root.get("failures"), root.get("errors")) == ("11", "6", "0")
    assert root.find(".//failure").text == (
        "expected 0.33, but it gave 0.3333333333333333: <b>&\\uffff\\x9b"
    )


def test_a_test_covers_every_session_and_a_bool_is_no_number(tmp_path):
    path = with_tests(write_eval(tmp_path, key="score"), "expect = 1")
    done = cli("test", path)
    assert (done.returncode, done.stdout) == (0, f"{path}: 4 passed\n")
    with_tests(path, 'session = "s1"\nexpect = true')
    code = "EvalResult(assertions={'check': True})"
    with_tests(write_eval(tmp_path, code, result="assertion"), 'session = "s1"\nexpect = 1')
    shown = cli("test", tmp_path).stdout
    assert "it gave true and no number" in shown
    assert f"{path}:10: test 2 on s1: expected true, but it gave 1 and no verdict" in shown


def test_nothing_passes_on_nothing(tmp_path):
    untested = write_eval(tmp_path, key="untested")
    assert cli("test", untested).returncode == 1
    write_eval(tmp_path, "nonsense(", key="refused")
    (tmp_path / "empty.json").write_text("[]")
    path = with_tests(write_eval(tmp_path), 'session = "s11"\nexpect = 1')
    more = [f'[[tests]]\nsessions = "{name}.json"\nexpect = 1\n' for name in ("empty", "absent")]
    path.write_text(path.read_text() + "".join(more))
    done = cli("test", tmp_path, "--junit", report := tmp_path / "junit.xml")
    assert (done.returncode, "did you mean `s1`?" in done.stdout) == (2, True)
    root = ElementTree.parse(report).getroot()
    assert [root.get(name) for name in ("tests", "errors", "skipped")] == ["5", "4", "1"]


def test_check_refuses_a_field_that_a_test_swallowed(tmp_path):
    path = with_tests(write_eval(tmp_path), "expect = 1", "expect = 1\ncondition = 'False'")
    done = cli("check", path)
    assert done.returncode == 1
    assert done.stdout.startswith(f"{path}:10:1: error: test 2: `condition` is a field of the eval")


def test_format_and_fix_keep_the_tests(tmp_path):
    path = with_tests(write_eval(tmp_path, "Score( 1 )"), "expect = 1  # always")
    tests = tomllib.loads(path.read_text())["tests"]
    assert cli("format", path).returncode == 0
    assert cli("fix", path, "--sessions", tmp_path / "data").returncode == 0
    after = tomllib.loads(path.read_text())
    assert (after["code"], after["tests"]) == ("EvalResult(score=Score(1))", tests)
    assert "# always" in path.read_text()
