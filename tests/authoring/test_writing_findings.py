"""What the checks, repairs, warnings and tests of an eval make of steps and findings."""

import json
from xml.etree import ElementTree

import pytest

from authoring.profiles.coverage import Coverage, Needs
from authoring.profiles.grounding import profile_warnings
from authoring.repair.repairs import repair
from fleet.web.authoring.vocabulary import editor_vocabulary
from sandbox.evals.files import toml_text
from sandbox.evals.tests import read_tests
from sandbox.language.check import check_eval
from sandbox.sessions.parse import session_from_document
from tests.support.common import cli, document, event, fields


def giving(findings):
    return f"EvalResult(score=Score(1), findings={findings})"


@pytest.mark.parametrize(
    ("findings", "codes"),
    [
        ('[Finding(c.step, "x") for c in session.tool_calls]', ["step_as_number"]),
        ('[Finding(3, "x")]', ["not_a_step"]),
        ('[Finding(e, "x") for e in session.events]', ["not_a_step"]),
        ('[Finding(None, "")]', ["bad_category"]),
        ('Finding(None, "x")', ["bare_finding"]),
        ("[c for c in session.tool_calls]", ["not_a_finding"]),
        ('[Finding(s, "x") for s in session.steps if s.failed]', ["kind_not_tested"]),
        ('[Finding(s, "x", s.text) for s in session.steps]', ["kind_not_tested"]),
        ('[Finding(s, "x") for s in session.steps if s.kind == "tool" and s.failed]', []),
        ('[Finding(s, "x", s.name) for s in session.steps if s in session.tool_calls]', []),
        ('[Finding(s, "x", s.agent_id) for s in session.steps]', []),
    ],
)
def test_likely_faults(checker, findings, codes):
    report = check_eval(fields(code=giving(findings)), checker)
    assert [problem.code for problem in report.problems] == codes


def test_a_lone_finding_at_a_number_is_repaired(profile):
    broken = giving('Finding(session.steps[0].step, "x")')
    assert repair({"code": broken}, None, profile)[0] == {
        "code": giving('[Finding(session.steps[0], "x")]')
    }


@pytest.mark.parametrize(
    ("code", "codes"),
    [
        ('[c.step for c in session.tool_calls if c.kind == "tool"]', []),
        ('[s.text for s in session.steps if s.kind == "user"]', []),
        ('[s for s in session.steps if s.kind == "tool" and s.name == "nope"]', ["unknown_value"]),
        ('session.recorded("steps")', ["passes_unseen"]),
        ('session.steps and session.recorded("tool_calls")', []),
    ],
)
def test_the_profiles_warnings_know_steps(profile, code, codes):
    assert [each.code for each in profile_warnings({"code": code}, profile)] == codes


@pytest.mark.parametrize(("unrecorded", "warnings"), [(["tool_calls"], 0), ([], 1)])
def test_steps_that_were_unrecorded_are_not_called_absent(unrecorded, warnings):
    coverage = Coverage({"check@1": Needs(views=frozenset(["steps"]))})
    start = event("agent_start", unrecorded=unrecorded)
    list(coverage.watch([session_from_document(document("s", start))]))
    assert len(list(coverage.warnings())) == warnings


def test_the_editor_completes_a_steps_fields(profile):
    rules = editor_vocabulary(profile)["members"]["function"]
    [options] = [rule["options"] for rule in rules if rule["after"].startswith("<steps>")]
    assert {"kind", "step", "name", "text"} <= {option["label"] for option in options}


@pytest.mark.parametrize(
    ("findings", "said"),
    [
        ("x", "findings must be a list"),
        ([5], "finding 1: write a category in quotes"),
        (["x", {"step": 1}], "finding 2: `category` is missing"),
        ([{"categry": "x"}], "did you mean `category`"),
        ([{"step": 0, "category": "x"}], "a whole number from 1"),
        ([{"step": True, "category": "x"}], "a whole number from 1"),
        ([""], "category must be text of 1 to 64 bytes"),
    ],
)
def test_a_bad_expectation_of_findings_is_explained(findings, said):
    tests, [problem] = read_tests([{"sessions": "s.json", "findings": findings}])
    assert (tests, said in problem.message) == ([], True), problem.message


def test_a_test_expects_exactly_its_findings(tmp_path):
    calls = [event("tool_use", tool_name="a")] * 2
    (tmp_path / "s.json").write_text(json.dumps(document("s", *calls)))
    (tmp_path / "empty.json").write_text(json.dumps(document("e")))
    code = giving('[Finding(c, "x") for c in session.tool_calls] + [Finding(None, "y")]')
    tests = [
        ("s", '["x", {step = 1, category = "x"}, {step = "session", category = "y"}]'),
        ("s", '[{step = 3, category = "x"}, "x", "y"]'),
        ("s", "[]"),
        ("empty", "[]"),
    ]
    text = toml_text(fields(code=code, condition='session.session_id == "s"'))
    text += "".join(f'[[tests]]\nsessions = "{s}.json"\nfindings = {f}\n' for s, f in tests)
    (tmp_path / "e.toml").write_text(text)
    done = cli("test", tmp_path / "e.toml", "--json", "--junit", tmp_path / "report.xml")
    cases = [json.loads(line) for line in done.stdout.splitlines()]
    assert [case["verdict"] for case in cases] == ["passed", "missed", "missed", "missed"]
    assert cases[1]["message"].splitlines() == [
        'findings expected but not given: [{step = 3, category = "x"}]',
        'findings given but not expected: [{step = 2, category = "x"}]',
    ]
    assert cases[1]["findings"][0] == {"category": "x", "step": 3}
    assert cases[3]["message"].startswith("expected a result, but it was skipped")
    failure = ElementTree.parse(tmp_path / "report.xml").find(".//failure")
    assert (done.returncode, "not given" in failure.get("message")) == (1, True)
