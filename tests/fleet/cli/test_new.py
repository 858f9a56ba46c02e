import shlex
import tomllib

from authoring.recipes.catalog import RECIPES
from examples import synthetic
from tests.support.common import cli, json_lines, write_lines


def test_new_writes_a_formatted_eval_and_overwrites_nothing(tmp_path):
    path = tmp_path / "budget.toml"
    options = "--set", "tool=a", "--set", "tool=b=c", "--set", "limit=3", "--key", "budget"
    assert cli("new", "call_budget", *options, "--output", path).returncode == 0
    fields = tomllib.loads(path.read_text())
    assert (fields["key"], fields["name"]) == ("budget", "At most 3 calls of a or b=c")
    assert cli("format", path, "--check").returncode == 0
    again = cli("new", "errors", "--output", path)
    assert (again.returncode, tomllib.loads(path.read_text())) == (2, fields)


def test_new_refuses_a_setting_without_a_value():
    done = cli("new", "call_budget", "--set", "limit")
    assert (done.returncode, done.stdout, "limit=VALUE" in done.stderr) == (2, "", True)


def test_recipes_shows_parameters():
    assert "parameters: tool*, argument*, limit" in cli("recipes").stdout
    assert "exact|in_order|any_order" in cli("recipes", "expected_tools").stdout
    assert [each["name"] for each in json_lines(cli("recipes", "--json"))] == list(RECIPES)


def test_a_declined_draft_gives_a_command_that_runs(tmp_path):
    sessions = write_lines(tmp_path / "s.jsonl", map(synthetic.session, range(6)))
    sentence = "Only call issue_refund if get_customer was called"
    declined = cli("draft", sentence, "--sessions", sessions)
    command = next(line for line in declined.stderr.splitlines() if "evalfleet new" in line)
    made = cli(*shlex.split(command)[1:])
    assert tomllib.loads(made.stdout)["key"] == "get_customer_before_issue_refund"
