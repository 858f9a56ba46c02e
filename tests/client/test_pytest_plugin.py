"""The fixture `evals`: its verdicts in this process, and its gathering in a pytest of its own."""

import shutil
import subprocess
import sys
import tomllib

import pytest

from evalfleet.testing import Evals
from evalfleet.testing._otlp import CONVERSATION_KEYS
from sandbox.sessions.spans.records import reduce
from tests.client.outside.scripted_agent import chat
from tests.support.common import ROOT, an_eval, without_content, write_eval

HELLO = [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Hello"}]
PASSES = an_eval("passes", "EvalResult(assertions={'passes': True})", result="assertion")
SKIPS = an_eval("skips", condition="session.event_count > 99")
HALF = an_eval("half", "EvalResult(score=Score(0.5))")
COUNTS = an_eval("counts", "EvalResult(metrics={'counts': 3})", result="metric")
RULES = ROOT / "tests/client/outside/refund_rules.toml"


@pytest.fixture
def evals(sqlite_tenant, tmp_path):
    return Evals(sqlite_tenant.client, None, tmp_path)


def failure(evals, *chosen, messages=HELLO, **options):
    with pytest.raises(pytest.fail.Exception) as raised:
        evals.check(*chosen, messages=messages, **options)
    return str(raised.value)


def own_pytest(folder, env, *arguments):
    shutil.copytree(ROOT / "tests/client/outside", folder, dirs_exist_ok=True)
    command = sys.executable, "-m", "pytest", "-q", "-p", "evalfleet.pytest_plugin", *arguments
    env = env | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    done = subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def test_a_miss_shows_its_finding_and_the_steps_around_it(evals):
    text = failure(evals, RULES, messages=chat(asks=False))
    assert "refund_rules did not pass" in text and "the customer had not said yes" in text
    assert "issue_refund" in text and "Refunded." in text
    assert evals.check(RULES, messages=chat(asks=True))[0].passed


def test_unseen_fails_even_beside_a_pass(evals):
    reads = an_eval("reads", "EvalResult(score=Score(float(bool(session.final_reply))))")
    assert "unseen is not passed" in failure(evals, PASSES, reads, messages=without_content())


def test_a_run_that_failed_fails_even_beside_a_pass(evals, sqlite_tenant):
    sqlite_tenant.client.deploy(PASSES)
    sqlite_tenant.client.deploy(an_eval("broken", "EvalResult(score=Score(session.events[99].id))"))
    assert "broken could not run (eval_error)" in failure(evals)


def test_no_eval_at_all_fails(evals):
    assert "Nothing was scored" in failure(evals)


@pytest.mark.parametrize("messages", [[], None, {}])
def test_no_message_at_all_fails(evals, messages):
    assert "Nothing was scored" in failure(evals, PASSES, messages=messages)


def test_an_eval_that_was_named_may_not_skip(evals):
    assert "skipped is not passed" in failure(evals, PASSES, SKIPS)


def test_among_all_enabled_evals_some_may_skip_or_only_measure_but_one_must_pass(
    evals, sqlite_tenant
):
    for each in SKIPS, COUNTS:
        sqlite_tenant.client.deploy(each)
    assert "No eval passed" in failure(evals)
    sqlite_tenant.client.deploy(PASSES)
    assert len(evals.check(messages=HELLO)) == 3


def test_a_folder_is_found_from_the_root_and_its_scores_need_a_bound(evals, tmp_path):
    (tmp_path / "evals").mkdir()
    write_eval(tmp_path / "evals", HALF.code, key="half")
    write_eval(tmp_path / "evals", key="skips", condition=SKIPS.condition)
    assert "half is 0.5, and does not say whether" in failure(evals, PASSES, "evals/")
    assert len(evals.check("evals/", messages=HELLO, at_least={"half": 0.5})) == 2


@pytest.mark.parametrize(
    "bounds, words",
    [
        ({"at_least": {"counts": 4}}, "should be at least 4"),
        ({"at_most": {"counts": 2}}, "should be at most 2"),
        ({"at_most": {"counts": float("nan")}}, "should be at most nan"),
        ({"at_most": {"counts": 3, "cuonts": 1}}, "cuonts has a bound, but is not among"),
    ],
)
def test_a_bound_that_is_not_met_fails(evals, bounds, words):
    assert words in failure(evals, COUNTS, **bounds)


def test_an_agents_words_cannot_steer_the_terminal(evals):
    messages = chat(asks=False)
    messages[-1]["content"] = "\x1b[2Jgone"
    text = failure(evals, RULES, messages=messages)
    assert "gone" in text and "\x1b" not in text


def test_without_opentelemetry_it_asks_for_that_or_for_messages(evals):
    with pytest.raises(pytest.fail.Exception, match="opentelemetry-sdk"):
        evals.check(PASSES)


@pytest.mark.parametrize("set_provider", ["", "yes"])
def test_spans_are_gathered_whether_or_not_a_provider_is_set(sqlite_tenant, tmp_path, set_provider):
    own_pytest(tmp_path, sqlite_tenant.env | {"SET_PROVIDER": set_provider}, "span_cases.py")


def test_it_knows_a_conversations_id_by_the_servers_keys():
    assert set(reduce._SESSION_KEYS) == CONVERSATION_KEYS


def test_unused_it_imports_nothing(tmp_path):
    (tmp_path / "test_other.py").write_text(
        "import sys\n"
        "def test_it():\n"
        "    heavy = 'evalfleet.', 'grpc', 'google.protobuf', 'opentelemetry'\n"
        "    assert [m for m in sys.modules if m.startswith(heavy)] == ['evalfleet.pytest_plugin']"
    )
    own_pytest(tmp_path, {}, "test_other.py")


def test_both_distributions_have_one_version_and_the_plugin():
    paths = ROOT / "pyproject.toml", ROOT / "protos/pyproject.toml"
    whole, client = (tomllib.loads(path.read_text())["project"] for path in paths)
    assert (whole["version"], whole["entry-points"]) == (client["version"], client["entry-points"])
    assert not any("evalfleet" in each for each in whole["dependencies"])
