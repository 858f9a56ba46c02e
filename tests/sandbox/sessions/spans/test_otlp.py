"""OTLP in JSON and in protobuf, and the reader that gathers spans."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from sandbox.sessions.files.reading import read_sessions
from sandbox.sessions.parse import BadSession
from sandbox.sessions.spans.exports.otlp_protobuf import request_in, requests_in
from sandbox.sessions.spans.exports.traces import TraceReader
from tests.support.trace_writers import base64_id, otlp_bytes, otlp_request, span

PATH = Path("trace.json")
RESOURCE = {"deployment.environment.name": "staging", "service.version": "2.0"}
CALL = span(0xB, 0xA, (1, 2), {"gen_ai.usage.input_tokens": 7}, trace=0xFE, resource=RESOURCE)
ROOT = span(0xA, None, (0, 3), {"session.id": "s", "user.id": 9}, trace=0xFE, status="error")
WHOLE = json.dumps(otlp_request([CALL, ROOT]))
PARTS = [json.dumps(otlp_request([each])) for each in (CALL, ROOT)]


def read(folder, *contents):
    folder.mkdir(exist_ok=True)
    for number, content in enumerate(contents):
        if isinstance(content, str):
            (folder / f"{number}.json").write_text(content)
        else:
            (folder / f"{number}.pb").write_bytes(content)
    return list(read_sessions([folder]))


def after_length(data):
    return len(data).to_bytes(4) + data


def test_the_session_is_named_by_spans_and_resource(tmp_path):
    (session,) = read(tmp_path, WHOLE)
    assert (session.session_id, session.agent_id, session.environment) == ("s", "work", "staging")
    assert session.attributes == {"release": "2.0", "user_id": "9"}


SPELLINGS = {
    "array": [f"[{','.join(PARTS)}]"],
    "lines": ["\n".join([PARTS[0], '{"resourceLogs": []}', PARTS[1]])],
    "files": PARTS,
    "twice": [WHOLE, WHOLE],
    "Tempo": [WHOLE.replace("resourceSpans", "batches")],
    "wrapped": [f'{{"trace": {WHOLE}}}'],
    "old": [WHOLE.replace("scopeSpans", "instrumentationLibrarySpans")],
    "snake case": [WHOLE.replace("traceId", "trace_id").replace("intValue", "int_value")],
    "named enum": [WHOLE.replace('"code": 2', '"code": "STATUS_CODE_ERROR"')],
    "data frame": [WHOLE.replace('"code": 2', '"code": 2.0')],
    "numbers": [WHOLE.replace('"7"', "7").replace(f'"{CALL.end}"', str(CALL.end))],
    "upper case": [json.dumps(otlp_request([CALL, ROOT], str.upper))],
    "base64": [json.dumps(otlp_request([CALL, ROOT], base64_id))],
    "protobuf": [otlp_bytes([CALL, ROOT])],
    "protobuf and JSON": [otlp_bytes([CALL]), PARTS[1]],
    "Collector": [after_length(otlp_bytes([CALL])) + after_length(otlp_bytes([ROOT]))],
}


@pytest.mark.parametrize("name", SPELLINGS)
def test_every_spelling_gives_the_same_session(tmp_path, name):
    assert read(tmp_path / "other", *SPELLINGS[name]) == read(tmp_path / "usual", WHOLE)


def test_any_other_id_is_kept_as_text(tmp_path):
    (session,) = read(tmp_path, PARTS[0].replace(CALL.trace_id, "Trace-One"))
    assert session.session_id == "Trace-One"


@pytest.mark.parametrize(
    "data", [b"", b"\n", b"\n\x00", b"\nsome text\n", b"\x89PNG\r\n", otlp_bytes([CALL])[:-3]]
)
def test_other_bytes_are_not_protobuf(data):
    assert requests_in(data) is None


def test_protobuf_is_imported_only_when_it_is_needed():
    code = "import sys, sandbox.sessions.files.reading; sys.exit('google.protobuf' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_a_late_root_renames_and_finishes_the_session():
    reader = TraceReader()
    reader.add(otlp_request([CALL]), PATH)
    (early,) = reader.gathered()
    assert (early.session.session_id, early.finished) == (CALL.trace_id, False)
    reader.add(otlp_request([CALL]), PATH)
    assert not list(reader.gathered())
    reader.add(otlp_request([ROOT]), PATH)
    (late,) = reader.gathered()
    assert (late.session.session_id, late.finished, late.replaces) == ("s", True, (CALL.trace_id,))


def test_traces_without_an_agent_are_counted():
    reader = TraceReader()
    plain = [
        span(1, attributes={"http.method": "GET", "agent.name": "a"}, trace=number)
        for number in (1, 2)
    ]
    reader.add(otlp_request(plain), PATH)
    assert not list(reader.gathered())
    assert "2 traces" in " ".join(reader.notes())


def test_a_bad_span_is_named_and_the_others_are_kept():
    reader = TraceReader()
    with pytest.raises(BadSession, match="span 2: endTimeUnixNano"):
        reader.add(json.loads(WHOLE.replace(str(ROOT.end), "soon")), PATH)
    assert len(list(reader.gathered())) == 1


def test_a_trace_with_a_bad_span_lacks_what_it_could_have_held_and_its_neighbour_does_not():
    reader, tool = TraceReader(), {"gen_ai.tool.name": "look"}
    request = otlp_request([span(n, attributes=tool, trace=t) for n, t in [(1, 1), (2, 1), (3, 2)]])
    request["resourceSpans"][1]["scopeSpans"][0]["spans"][0]["endTimeUnixNano"] = "soon"
    with pytest.raises(BadSession):
        reader.add(request, PATH)
    assert ["tool_calls" in each.session.unrecorded for each in reader.gathered()] == [True, False]


@pytest.mark.parametrize(("parent", "sessions"), [(1, ["a", "b"]), (2, ["a"])])
def test_conversations_side_by_side_in_one_trace_are_sessions_of_their_own(parent, sessions):
    def agent(name):
        return {"gen_ai.agent.name": name, "gen_ai.conversation.id": name}

    reader = TraceReader()
    spans = span(1), span(2, 1, attributes=agent("a")), span(3, parent, attributes=agent("b"))
    reader.add(otlp_request(spans), PATH)
    assert [each.session.session_id for each in reader.gathered()] == sessions


def field(number, content):
    """Write a field of under 2 MiB, with its length padded to three bytes."""
    size = len(content)
    return bytes([number << 3 | 2, size & 127 | 128, size >> 7 & 127 | 128, size >> 14]) + content


@pytest.mark.parametrize(
    "spans", [b"\x12\x00" * 200_001, field(2, b"\x5a\x00" * 200_001)], ids=["spans", "events"]
)
def test_a_flood_of_empty_parts_is_refused_before_it_is_parsed(tmp_path, spans):
    data = field(1, field(2, spans))
    with pytest.raises(BadSession, match="limit of 200,000 spans"):
        request_in(data)
    [found] = read(tmp_path, data)
    assert "limit of 200,000 spans" in found.message


def test_a_large_request_of_real_spans_is_not_crowded():
    assert len(request_in(otlp_bytes([CALL]) * 2000)["resource_spans"]) == 2000
