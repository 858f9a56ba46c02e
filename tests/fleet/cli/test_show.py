"""`evalfleet show`, on files and with a server."""

from functools import partial

import pytest

from fleet.results.conversation.plain_text import ConversationText, EvalFinding
from sandbox.sessions.files.reading import read_sessions
from sandbox.sessions.views.passages import passages_of
from sandbox.sessions.views.views import Views
from tests.support.common import (
    an_eval,
    cli,
    document,
    event,
    eventually,
    flat,
    json_lines,
    without_content,
    write_eval,
    write_lines,
)
from tests.support.trace_writers import otlp_request
from tests.support.turns import turn

AT_TOOLS = """EvalResult(Score(0), findings=[
    Finding(call, 'used', call.name) for call in session.tool_calls])"""


def talk(session_id="s1", *, said="Hello", output="found"):
    """Make a session of seven steps, of which the fourth is a tool call."""
    before = [event("human_input", response=text) for text in (said, "two", "three")]
    call = event("tool_use", tool_name="look"), event(
        "tool_result", output=output, tool_name="look"
    )
    after = [event("human_input", response=text) for text in ("five", "six", "seven")]
    return document(session_id, *before, *call, *after)


def text_of(tmp_path, content, **options):
    [session] = read_sessions([write_lines(tmp_path / "s.jsonl", [content])])
    return ConversationText(passages_of(session, Views(session)), session.agent_id, **options)


def whole(text):
    return list(text.lines(range(len(text.passages))))


@pytest.fixture
def command(sqlite_tenant):
    sqlite_tenant.client.deploy(an_eval(code=AT_TOOLS))
    return partial(cli, "show", env=sqlite_tenant.env)


def test_a_finding_is_written_with_the_steps_around_it(tmp_path):
    finding = EvalFinding("check", 4, "used", "two\nlines")
    assert list(text_of(tmp_path, talk(), findings=[finding]).around(finding, 1)) == [
        "      … 2 steps not shown",
        "   3  User +0 ms",
        "      │ three",
        "   4  Tool look [0 ms · arguments not recorded] +0 ms",
        "      ! used (check): two lines",
        "      │ result: found",
        "   5  User +0 ms",
        "      │ five",
        "      … 2 steps not shown",
    ]


@pytest.mark.parametrize(
    "result",
    [
        {"error": "no such order"},
        {"output": '{"error": "no such order"}'},
        {"output": "Error: no such order", "error": "no such order"},
        {"output": [{"text": "Oh"}, {"text": "no such order"}], "is_error": True},
        {"output": "Exited with 3\nno such order", "error": "exit code 3: no such order"},
        {"output": "x" * 700 + " no such order", "error": "no such order"},
    ],
)
def test_a_failed_calls_error_is_written_once(tmp_path, result):
    text = text_of(tmp_path, document("s", event("tool_result", tool_name="look", **result)))
    text.findings = [EvalFinding("check", 1, "look failed", text.passages[0].call.error)]
    assert "\n".join(whole(text)).count("no such order") == 1


def test_a_long_value_is_cut_unless_all_is_asked_for(tmp_path):
    long = talk(output="z" * 700)
    assert "      … 100 more characters" in whole(text_of(tmp_path, long))
    wrapped = whole(text_of(tmp_path, long, full=True, width=60))
    assert "".join(wrapped).count("z") == 700 and max(map(len, wrapped)) == 60


def test_a_sub_agent_is_indented_and_its_failure_is_marked(tmp_path):
    inner = [
        event("agent_start", parent_id="agent"),
        event("tool_result", tool_name="look", error="no"),
    ]
    content = document("s", event("agent_start"), *(each | {"agent_id": "aide"} for each in inner))
    lines = whole(text_of(tmp_path, content))
    assert lines[1].startswith("          Sub-agent started [aide]")
    assert lines[2].startswith("   1      Tool look [aide] [failed]")


def test_what_is_unrecorded_is_said(tmp_path):
    shown = cli("show", write_lines(tmp_path / "s.jsonl", [without_content()])).stdout
    assert "The source does not show" in shown and "[not recorded whether it failed]" in shown


def test_users_text_controls_nothing_and_cannot_pass_for_a_finding(tmp_path):
    text = "[red]x \x1b]0;t\x07\x9b\u202e\r\u2028\n      ! forged (check)"
    content = talk("id\x9b", said=text)
    content["events"].append(event("tool_use", tool_name="a\n! name"))
    shown = cli("show", write_lines(tmp_path / "s.jsonl", [content])).stdout
    assert "[red]x" in shown and shown.replace("\n", "").isprintable()
    assert not any(line.lstrip().startswith("!") for line in shown.splitlines())


def test_the_heading_leaves_out_an_environment_that_is_not_known(tmp_path):
    path = write_lines(tmp_path / "s.jsonl", [document(environment="")])
    assert cli("show", path).stdout.startswith("s1 · agent · 0 steps\n")


def test_several_sessions_need_a_choice(tmp_path):
    path = write_lines(tmp_path / "s.jsonl", [talk("first"), talk("second")])
    done = cli("show", path)
    assert (done.returncode, done.stdout, done.stderr.split()[-2:]) == (2, "", ["first", "second"])
    assert "did you mean `second`" in cli("show", path, "--session", "secnd").stderr
    assert cli("show", tmp_path, "--session", "first").stdout.startswith("first · ")


def test_a_step_or_a_finding_that_is_not_there_is_an_error(tmp_path):
    path = write_lines(tmp_path / "s.jsonl", [talk()])
    assert "this session has 7 steps" in cli("show", path, "--step", 8).stderr
    assert "add --evals" in cli("show", path, "--finding", "used").stderr
    done = cli("show", path, write_eval(tmp_path, AT_TOOLS), "--finding", "other")
    assert done.returncode == 2 and "it has used" in done.stderr


def test_a_server_and_a_file_show_the_same(command, sqlite_tenant, tmp_path):
    sqlite_tenant.client.submit(talk("a,b"), wait=True)
    path, evals = write_lines(tmp_path / "s.jsonl", [talk("a,b")]), write_eval(tmp_path, AT_TOOLS)
    served = command("a,b").stdout
    assert "! used (check): look" in served and served == cli("show", path, "--evals", evals).stdout
    [found] = json_lines(command("a,b", "--finding", "used", "--around", 0, "--json"))
    assert [(each["step"], len(each["findings"])) for each in found["passages"]] == [(4, 1)]


def test_a_name_that_is_both_is_a_file_unless_session_is_given(command, sqlite_tenant, tmp_path):
    sqlite_tenant.client.submit(talk("both"))
    write_lines(tmp_path / "both", [talk("in-the-file")])
    assert command("both", cwd=tmp_path).stdout.startswith("in-the-file · ")
    assert command("--session", "both", cwd=tmp_path).stdout.startswith("both · ")
    assert "No file is called neither" in command("neither").stderr


def test_findings_stand_apart_once_an_event_has_renumbered_the_steps(command, sqlite_tenant):
    client = sqlite_tenant.client
    client.add_events([flat("tool_use", 5, tool_name="look"), flat("agent_end", 9)])
    eventually(lambda: any(client.list_runs(latest_per_session=True)))
    assert "! used (check): look" in command("s1").stdout
    client.add_events([flat("human_input", 1, response="late"), flat("turn_start", 20)])
    [found] = json_lines(command("s1", "--json"))
    # The server may have scored the late event by now, but it has not scored the open turn.
    assert not any(each["findings"] for each in found["passages"]) and not found["runs"]
    shown = command("s1").stdout
    assert "has changed since it was scored" in shown and "! step " in shown


def test_findings_stand_at_the_steps_of_a_session_of_spans(command, sqlite_tenant):
    sqlite_tenant.http.post("/v1/traces", json=otlp_request(turn(1))).raise_for_status()
    eventually(lambda: any(sqlite_tenant.client.list_runs(latest_per_session=True)))
    [found] = json_lines(command("s1", "--json"))
    assert [each["name"] for each in found["passages"] if each["findings"]] == ["look"]


@pytest.mark.parametrize("permission", ["events:read", "evaluations:read"])
def test_a_key_sees_only_its_part(command, sqlite_tenant, permission):
    sqlite_tenant.client.submit(talk(), wait=True)
    secret = sqlite_tenant.client.create_key("reader", [permission]).secret
    done = command("s1", env=sqlite_tenant.env | {"EVALFLEET_TOKEN": secret})
    reads_events = permission == "events:read"
    assert ("Hello" in done.stdout, "used" in done.stdout) == (reads_events, not reads_events)
    assert ("no scores" if reads_events else "no conversation") in done.stderr
