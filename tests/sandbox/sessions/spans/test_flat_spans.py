import json

import pytest

from sandbox.paths import Unreadable
from sandbox.sessions.files.reading import read_sessions
from sandbox.sessions.spans.exports.traces import TraceReader
from sandbox.sessions.views.views import Views
from tests.support.log_reading import read_damaged, views

TRACE = "ab" * 16
TIMES = {"start_time": "2026-05-10T12:00:00Z", "end_time": "2026-05-10T12:00:02Z"}


def printed(number, parent, attributes, **status):
    return TIMES | {
        "name": "step",
        "context": {"trace_id": f"0x{TRACE}", "span_id": f"0x{number:016x}"},
        "parent_id": parent and f"0x{parent:016x}",
        "status": status,
        "attributes": attributes,
        "resource": {"attributes": {"deployment.environment.name": "test"}},
    }


TOOL = {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": "look"}
CONSOLE = [
    printed(2, 1, TOOL, status_code="ERROR", description="refused"),
    printed(1, None, {"gen_ai.operation.name": "invoke_agent"}, status_code="OK"),
]
PRINTED = [json.dumps(each, indent=4) + "\n" for each in CONSOLE]
PHOENIX = TIMES | {
    "context": {"trace_id": TRACE, "span_id": "1f"},
    "span_kind": "LLM",
    "attributes": {
        "llm": {
            "token_count": {"prompt": 9},
            "output_messages": [{"message": {"role": "assistant", "content": "Hi"}}],
        }
    },
}
FRAME = {
    "context.trace_id": TRACE,
    "context.span_id": "1f",
    "span_kind": "LLM",
    "start_time": 1_778_414_400_000,
    "end_time": 1_778_414_402_000,
    "attributes.tool.name": None,
    "attributes.llm.token_count.prompt": 9.0,
    "attributes.llm.output_messages": [{"message.role": "assistant", "message.content": "Hi"}],
}


@pytest.mark.parametrize(
    "data",
    [
        "".join(PRINTED).encode(),
        "".join(PRINTED).replace("\n", "\r\n").encode("utf-8-sig"),
        f"Starting\n{PRINTED[0]}The agent said: done\n{PRINTED[1]}".encode(),
        json.dumps(CONSOLE, indent=2).encode(),
    ],
    ids=["plain", "Windows", "among other output", "array"],
)
@pytest.mark.parametrize("name", ["a.json", "a.jsonl"])
def test_the_console_exporters_spans(tmp_path, name, data):
    (tmp_path / name).write_bytes(data)
    [session] = read_sessions([tmp_path])
    assert (session.session_id, session.environment) == (TRACE, "test")
    calls = Views(session).tool_calls
    assert [(c.name, c.error, c.duration_ms) for c in calls] == [("look", "refused", 2000)]


@pytest.mark.parametrize("broken", [PRINTED[0][:90], "said" + PRINTED[0]])
def test_a_span_that_was_not_printed_whole_is_reported(tmp_path, broken):
    (tmp_path / "a.json").write_text("".join(PRINTED) + broken)
    [fault] = [each for each in read_sessions([tmp_path]) if isinstance(each, Unreadable)]
    assert fault.message.startswith("not JSON") and fault.line > "".join(PRINTED).count("\n")


@pytest.mark.parametrize("value", [PHOENIX, {"data": [PHOENIX]}, FRAME])
def test_phoenixs_exports(value):
    found = views(TraceReader, [value])
    assert (found.final_reply, found.input_tokens, found.duration_ms) == ("Hi", 9, 2000)


def test_wrong_types_raise_only_bad_session():
    read_damaged(TraceReader, [*CONSOLE, PHOENIX, FRAME])
