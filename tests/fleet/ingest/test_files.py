"""The upload of a trace or a log."""

import gzip
import json

from fleet.core.limits import UPLOADED_FILE_BYTES
from tests.sandbox.sessions.logs.test_atif import ASK, answer, delegating, trajectory
from tests.sandbox.sessions.logs.test_inspect import LOG, archive
from tests.support.claude_code_lines import model, result, text, use, user
from tests.support.local import refusal
from tests.support.span_reading import chat
from tests.support.trace_writers import otlp_bytes, span

CALL = {"gen_ai.operation.name": "chat", "session.id": "talk"} | chat(["Hi"], "Hello")


def test_a_turn_in_a_file_of_its_own_says_that_it_replaces_the_other(local):
    def take(trace):
        return upload(local, "turn.pb", otlp_bytes([span(1, attributes=CALL, trace=trace)]))

    first, again, second = take(1), take(1), take(2)
    assert (first.session_ids, first.notes, again.duplicates, again.notes) == (["talk"], [], 1, [])
    assert second.notes[0].startswith("talk now holds only what this upload has")


def upload(local, name, data):
    return upload_all(local, (name, data))


def upload_all(local, *files):
    return local.do(local.services.files.take, files)


def test_a_claude_code_project_keeps_its_sub_agents(local):
    side = {"isSidechain": True, "agentId": "a1"}
    main = [
        user(0, "Go"),
        model(1, "m1", use("c")),
        user(4, result("c"), toolUseResult={"agentId": "a1"}),
    ]
    helper = [user(2, "Look", **side), model(3, "m2", text("Found it"), **side)]
    files = {"s.jsonl": main, "agent-a1.jsonl": helper, "agent-a1.meta.json": [{"agentType": "x"}]}
    taken = upload_all(
        local, *((n, "\n".join(map(json.dumps, v)).encode()) for n, v in files.items())
    )
    assert (taken.session_ids, taken.notes, taken.gaps) == (["s"], [], [])
    assert "Found it" in json.dumps(local.export("s"))


def test_a_trajectory_is_joined_with_the_files_that_it_refers_to(local):
    files = {
        "run.json": trajectory(ASK, delegating(trajectory_path="inner.json"), session_id="run"),
        "inner.json": trajectory(ASK, answer("Found it"), session_id="inner"),
    }
    taken = upload_all(local, *((name, json.dumps(each).encode()) for name, each in files.items()))
    assert (taken.session_ids, taken.notes) == (["run"], [])
    assert "Found it" in json.dumps(local.export("run"))


def test_a_note_names_a_file_as_its_sender_did(local):
    run = trajectory(ASK, delegating(trajectory_path="inner.json"), session_id="run")
    [note] = upload(local, "run.json", json.dumps(run).encode()).notes
    assert note.startswith("run.json refers to 1 more")


def test_files_of_one_name_are_all_read(local):
    turns = [("turn.pb", otlp_bytes([span(1, attributes=CALL, trace=n)])) for n in (1, 2)]
    assert upload_all(local, *turns).session_ids == ["talk"]
    assert sum(e["event_type"] == "model_response" for e in local.export("talk")["events"]) == 2


def test_files_share_the_limit_on_what_they_unpack_to(local):
    half = "a.gz", gzip.compress(bytes(UPLOADED_FILE_BYTES // 2 + 1), 1)
    with refusal("too_large"):
        upload_all(local, half, half)


def test_packed_files_are_unpacked(local):
    packed = gzip.compress(otlp_bytes([span(1, attributes=CALL)]))
    assert upload(local, "turn.pb.gz", packed).session_ids == ["talk"]
    [session_id] = upload(local, "run.eval", archive(LOG)).session_ids
    assert session_id.startswith("desk-7-2-")


def test_a_file_may_not_unpack_to_more_than_may_be_uploaded(local):
    taken = upload(local, "a.gz", gzip.compress(bytes(UPLOADED_FILE_BYTES + 1), 1))
    assert taken.notes == ["a.gz: it unpacks to more than the limit of 64 MiB"]
