import json
import os
import signal
import subprocess

from examples.launch import COMMAND
from tests.support.common import eventually, flat, write_lines


def test_it_waits_for_a_half_written_line_and_names_a_bad_one(sqlite_tenant, tmp_path):
    first, second = (json.dumps(flat("step", n)) for n in range(2))
    (path := tmp_path / "a.jsonl").write_text(f"{first}\n{{}}\n{second[:20]}")
    command = [COMMAND, "submit", "--follow", tmp_path]
    with subprocess.Popen(
        command, env=sqlite_tenant.env, stderr=subprocess.PIPE, text=True
    ) as process:
        try:
            eventually(lambda: list(sqlite_tenant.client.list_events()))
            with path.open("a") as file:
                file.write(second[20:])
            eventually(lambda: len(list(sqlite_tenant.client.list_events())) == 2)
        finally:
            process.send_signal(signal.SIGINT)
        complaints = [line for line in process.stderr if str(path) in line]
    assert complaints == [f"{path}:2: session_id is missing\n"]


def test_it_sends_logs_of_other_formats_as_sessions(sqlite_tenant, tmp_path):
    def chat(session_id):
        return {"session_id": session_id, "messages": [{"role": "user", "content": "Hi"}]}

    def stored():
        return {event.session_id for event in sqlite_tenant.client.list_events()}

    line = {"type": "user", "sessionId": "log", "uuid": "u", "parentUuid": None}
    line |= {"timestamp": "2026-05-10T12:00:00Z", "message": {"role": "user", "content": "Hi"}}
    os.utime(write_lines(tmp_path / "old.jsonl", [line]), (0, 0))
    command = [COMMAND, "submit", "--follow", tmp_path]
    with subprocess.Popen(command, env=sqlite_tenant.env, stderr=subprocess.DEVNULL) as process:
        try:
            eventually(lambda: stored() == {"log"})
            write_lines(tmp_path / "chats.jsonl", [chat("a")])
            (tmp_path / "whole.json").write_text(json.dumps(chat("b"), indent=2))
            eventually(lambda: stored() == {"log", "a", "b"})
        finally:
            process.send_signal(signal.SIGINT)
