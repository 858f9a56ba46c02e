"""The skill file for coding agents: its commands are run as they stand."""

import yaml

from tests.client.outside.scripted_agent import chat
from tests.support.common import ROOT, write_lines
from tests.support.manual import Reader

SKILL = ROOT / "skills/evalfleet/SKILL.md"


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
    reader = Reader(tmp_path, sqlite_tenant.env)
    (reader.folder / "sessions").mkdir()
    write_lines(reader.folder / "sessions/chats.jsonl", sessions)
    printed = reader.follow(SKILL)
    loop = ["profile", "new", "try", "test", "agreement", "deploy"]
    assert [command for command in reader.commands if command in loop] == loop
    assert "2 passed" in printed
    assert sqlite_tenant.client.get_eval("looks_first").enabled
