"""The skill file for coding agents: its commands are run as they stand."""

import re
import shlex
from textwrap import dedent

import yaml

from tests.client.outside.scripted_agent import chat
from tests.support.common import ROOT, cli, write_lines

SKILL = ROOT / "skills/evalfleet/SKILL.md"
STEP = re.compile(r"^cat >> (\S+) <<'END'\n(.*?)^END$|^([^\n]+)$", re.MULTILINE | re.DOTALL)


def test_its_front_matter_names_it_after_its_folder():
    front = yaml.safe_load(SKILL.read_text().split("---\n")[1])
    assert front["name"] == SKILL.parent.name and 0 < len(front["description"]) <= 1024


def test_its_commands_lead_from_sessions_to_a_deployed_eval(sqlite_tenant, tmp_path):
    careful = chat(asks=True)
    kinds = ("careful", careful, "right"), ("hasty", careful[:1] + careful[5:], "wrong")
    sessions = [
        {"session_id": f"{name}-{number}", "messages": messages, "attributes": {"review": review}}
        for name, messages, review in kinds
        for number in range(1, 4)
    ]
    (tmp_path / "sessions").mkdir()
    write_lines(tmp_path / "sessions/chats.jsonl", sessions)
    script = "".join(map(dedent, re.findall(r"```sh\n(.*?) *```", SKILL.read_text(), re.DOTALL)))
    shown = {}
    for name, added, line in STEP.findall(script):
        if name:
            (tmp_path / name).write_text((tmp_path / name).read_text() + added)
            continue
        program, *arguments = shlex.split(line)
        done = cli(*arguments, env=sqlite_tenant.env, cwd=tmp_path)
        assert (program, done.returncode) == ("evalfleet", 0), line + done.stdout + done.stderr
        shown[arguments[0]] = done.stdout + done.stderr
    loop = ["profile", "new", "try", "test", "agreement", "deploy"]
    assert [command for command in shown if command in loop] == loop
    assert "get_order" in shown["profile"] and "2 passed" in shown["test"]
    assert sqlite_tenant.client.get_eval("looks_first").enabled
