"""Stored traces and chat logs declare what their content shows to be unrecorded.

Until format 8, a trace without content read as an agent that said nothing and called no tool. The
rules here are about the events that the readers of that release wrote, so they import none of
today's. They only add keys. A revision keeps its name, so nothing becomes due, and a sender that
repeats the old content does not undo them.

Stored spans are read again at a session's next turn, and then by today's readers. So their records
are amended too, wherever a value of format 8 would now be taken for more than it meant.

The same pass indexes the attributes of what format 2 stored. Format 8 did that in the background,
and may not have finished.
"""

import json
import re
import zlib
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "9"
down_revision = "8"

type Fields = dict[str, Any]

DOCUMENTS = sa.table("documents", sa.column("revision_row"), sa.column("content", sa.LargeBinary))
CHUNKS = sa.table("span_chunks", sa.column("id"), sa.column("content", sa.LargeBinary))
REVISIONS = sa.table("revisions", *map(sa.column, ["id", "session_row", "indexed"]))
ATTRIBUTES = sa.table(
    "attributes", *map(sa.column, ["session_row", "revision_row", "name", "value"])
)
# The flat events of sessions that are not indexed and have no document, because they are still
# open or retention took it. The number 0 stands for the revision of one that has none yet.
BATCHES = """FROM sessions s JOIN event_batches b ON b.session_row = s.id
    LEFT JOIN revisions r ON r.id = s.revision_row
    WHERE (r.id IS NULL OR NOT r.indexed) AND b.content IS NOT NULL
    AND b.id BETWEEN s.first_batch AND COALESCE(r.last_batch, s.last_batch)
    AND NOT EXISTS (SELECT 1 FROM documents WHERE revision_row = r.id)
    AND NOT EXISTS (
        SELECT 1 FROM attributes WHERE session_row = s.id AND revision_row = COALESCE(r.id, 0))"""
MARK_STALE = """INSERT INTO stale_hours (organisation, start)
    SELECT DISTINCT s.organisation, s.ended_at / 3600000000 * 3600000000
    FROM sessions s JOIN revisions r ON r.session_row = s.id
    WHERE NOT r.indexed AND s.completed_at IS NOT NULL"""
ROWS_AT_ONCE = 500
BYTES_AT_ONCE = 2**20
# A document that has none of these was not made of a trace or a log, and need not be decoded.
MARKS = b'"span_id"', b'"time_unknown"', b'"timed":false'

ASKED_FOR_TOOLS = "tool_calls", "tool-calls", "tool_call", "tool_use", "function_call"
ASKED_FOR_NONE = "stop", "end_turn", "stop_sequence"
# These begin attributes of ADK, pydantic-ai and the Agents SDK, which give each tool call a span.
TOOL_RUNNERS = "gcp.vertex.agent.", "pydantic_ai.", "graph.node.id"
KIND_KEYS = "gen_ai.operation.name", "openinference.span.kind", "ai.operationId"
PROVIDER_KEYS = "gen_ai.system", "gen_ai.provider.name", "llm.system", "llm.provider"
FAILURE_FLAGS = "is_error", "isError", "error", "success"
EXITED_WELL = re.compile(r"^(Exit code:|Process exited with code) 0$", re.MULTILINE)

CONTENT_ADVICE = "Switch on the capture of content where the agent runs; see docs/connect.md."
SPANS_ADVICE = "Instrument the model's client as well as the agent; see docs/connect.md."
FLAG_ADVICE = (
    "Have the tool return a JSON object with `error` when it fails and `success` true when it"
    " works, or send a span for each call of a tool."
)
ADVICE = dict.fromkeys(("messages", "tool_calls", "turns", "arguments", "output"), CONTENT_ADVICE)
ADVICE |= {"model_calls": SPANS_ADVICE, "failed": FLAG_ADVICE}


def upgrade() -> None:
    conn = op.get_bind()
    update = DOCUMENTS.update().where(DOCUMENTS.c.revision_row == sa.bindparam("row"))
    documents = sa.select(DOCUMENTS, *REVISIONS.c["session_row", "indexed"])
    documents = documents.join(REVISIONS, REVISIONS.c.id == DOCUMENTS.c.revision_row)
    for rows in _groups_of_rows(conn, *DOCUMENTS.c):
        changes, attributes = [], []
        found = conn.execute(documents.where(DOCUMENTS.c.revision_row.in_(rows))).all()
        for row, compressed, session_row, is_indexed in found:
            content = zlib.decompress(compressed)
            if new := amended(content):
                changes.append({"row": row, "content": zlib.compress(new, 1)})
            if not is_indexed and (b'"metadata"' in content or b'"attributes"' in content):
                attributes += _index_rows(session_row, row, json.loads(content)["events"])
        if changes:
            conn.execute(update, changes)
        if attributes:
            conn.execute(ATTRIBUTES.insert(), attributes)
    _amend_chunks(conn)
    _index_flat_events(conn)
    op.execute(MARK_STALE)  # An hour's roll-up is kept by the attribute `release`.
    op.drop_index("revisions_unindexed", "revisions")
    op.execute("ALTER TABLE revisions DROP COLUMN indexed")


def _index_flat_events(conn: sa.Connection) -> None:
    sessions = sa.text(f"SELECT DISTINCT s.id, COALESCE(r.id, 0) {BATCHES}")
    batches = sa.text(f"SELECT b.content {BATCHES} AND s.id = :row ORDER BY b.id")
    for row, revision_row in conn.execute(sessions).all():
        events = [
            {"ts": ts, "event_type": event_type, "payload": payload}
            for content in conn.scalars(batches, {"row": row}).all()
            for _, _, ts, event_type, payload in json.loads(zlib.decompress(content))
        ]
        if attributes := _index_rows(row, revision_row, events):
            conn.execute(ATTRIBUTES.insert(), attributes)


def _index_rows(session_row: int, revision_row: int, events: list[Fields]) -> list[Fields]:
    """Return what the top-level agent's starts attached, within the limits of format 8's index."""
    attached: Fields = {}
    for start in _of(sorted(events, key=lambda event: event["ts"]), "agent_start"):
        for key in "metadata", "attributes":
            if isinstance(start.get(key), dict) and not start.get("parent_id"):
                attached |= start[key]
    owner, rows = {"session_row": session_row, "revision_row": revision_row}, []
    for name in sorted(attached, key=lambda name: (name not in ("release", "user_id"), name)):
        if isinstance(value := attached[name], int | float):
            value = json.dumps(value)
        fits = isinstance(value, str) and 0 < len(name) <= 128 and len(value) <= 256
        if fits and not re.search("[\0\ud800-\udfff]", name + value):
            rows.append(owner | {"name": name, "value": value})
    return rows[:64]


def _groups_of_rows(conn: sa.Connection, row: Any, content: Any) -> Iterator[list[int]]:
    """Give a table's rows in groups that fit in memory, however large some contents are."""
    sizes, last = sa.select(row, sa.func.length(content)).order_by(row).limit(ROWS_AT_ONCE), 0
    while page := conn.execute(sizes.where(row > last)).all():
        group, total = [], 0
        for last, size in page:
            group.append(last)
            total += size
            if total >= BYTES_AT_ONCE or last == page[-1][0]:
                yield group
                group, total = [], 0


def _amend_chunks(conn: sa.Connection) -> None:
    update = CHUNKS.update().where(CHUNKS.c.id == sa.bindparam("row"))
    for rows in _groups_of_rows(conn, *CHUNKS.c):
        changes = [
            {"row": row, "content": zlib.compress(amended_chunk(zlib.decompress(compressed)), 1)}
            for row, compressed in conn.execute(CHUNKS.select().where(CHUNKS.c.id.in_(rows))).all()
        ]
        conn.execute(update, changes)


def amended_chunk(content: bytes) -> bytes:
    """Return a chunk of spans that claims no more to today's readers than format 8 knew."""
    messages, lines = json.loads(content)
    records = [record for record, _ in lines]
    for message in [*messages, *(record["reply"] for record in records if "reply" in record)]:
        for result in message["results"]:
            # False meant only that no flag was found. Today it means that the call went well.
            result["failed"] = result["failed"] or None
    for record in records:
        _amend_record(record)
    return _json_bytes([messages, lines])


def _amend_record(record: Fields) -> None:
    kind, scope = record["kind"], record.get("scope") or ""
    if kind in ("model", "embedding", "tool"):
        # The service was not kept. A session that has no agent was named after such a span.
        record["service"] = record["name"]
    if kind == "tool" and record["name"] == "claude_code.tool":
        record["traits"] = ["hides_failure", "hides_output"]
    if kind == "agent" and scope.startswith("openinference") and "reply" in record:
        record["answer"] = record["reply"]["text"]
    # The spans of these programs' tools were not recognised, and what they said was not kept.
    is_codex_call = scope.startswith("codex") and record.keys() & {"input_tokens", "output_tokens"}
    if is_codex_call or (scope, record["name"]) == ("gemini-cli", "tool_call"):
        record["traits"] = ["unreadable"]


def _json_bytes(value: Any) -> bytes:
    text = json.dumps(value, ensure_ascii=False, separators=(",", ":"))
    return text.encode(errors="backslashreplace")


def amended(content: bytes) -> bytes | None:
    """Return a stored document with its declarations, or None if it needs none."""
    if not any(mark in content for mark in MARKS):
        return None
    document = json.loads(content)
    events = document["events"]
    lacks: set[str] = set()
    starts = _of(events, "agent_start")
    if starts and _source(starts[0]).keys() >= {"trace_id", "span_id"}:
        lacks = _amend_model_calls(events)
        of_calls = _amend_traced_tools(events)
    elif _is_log(document):
        of_calls = {_declare(result, "failed") for result in _unflagged_results(document)}
    else:
        return None
    if lacks:
        document["unrecorded"] = sorted(lacks)
    if lacks or of_calls:
        document["how_to_record"] = {fact: ADVICE[fact] for fact in sorted(lacks | of_calls)}
    new = _json_bytes(document)
    return None if new == content else new


@dataclass
class ModelCall:
    """A model's response, and whether a tool call began between its request and the next."""

    response: Fields | None = None
    has_tool_call: bool = False


def _amend_model_calls(events: list[Fields]) -> set[str]:
    """Mark the responses that are whole, and return what the session as a whole lacks."""
    responses, uses = _of(events, "model_response"), _of(events, "tool_use")
    # A tool call without a span can only have been read from a reply.
    has_replies = any("content" in each for each in responses) or not all(map(_source, uses))
    keys = {key for event in events for key in _attributes(event["payload"])}
    runs_tools = any(key.startswith(TOOL_RUNNERS) for key in keys)
    lacks, whole = set(), []
    for call in _model_calls(events):
        if (response := call.response) is None:
            continue
        if _kind_has(response, "embed", "rerank"):
            response.setdefault("output_tokens", 0)  # A sum is now unknown if one part is.
            whole.append(response)
            continue
        lost_calls = _stop_reason(response) in ASKED_FOR_TOOLS and not call.has_tool_call
        is_shown = has_replies and not (response.get("incomplete_record") or lost_calls)
        if is_shown:
            whole.append(response)
        else:
            lacks.add("messages")
        # An agent that ran elsewhere left one span, which has its reply and none of its work.
        names_its_tools = is_shown and not _kind_has(response, "agent")
        if not (names_its_tools or runs_tools or call.has_tool_call or _asked_for_none(response)):
            lacks.add("tool_calls")
    if not responses and (uses or not _of(events, "error")):
        lacks |= {"messages", "model_calls"}
        if not (uses or runs_tools):
            lacks.add("tool_calls")
    inputs = _of(events, "human_input")
    if not (inputs or _of(events, "agent_start")[0].get("goal")):
        lacks.add("messages")
    if "messages" in lacks:
        for response in whole:
            response.setdefault("incomplete_record", False)
        traces = {str(source.get("trace_id")) for source in map(_source, responses) if source}
        if len(traces) > len(inputs) + 1:  # A turn without words left no event where it began.
            lacks.add("turns")
    return lacks


def _model_calls(events: list[Fields]) -> list[ModelCall]:
    calls: list[ModelCall] = []
    latest = defaultdict[str | None, list[ModelCall]](list)
    for event in events:
        own = latest[event.get("agent_id")]
        if event["event_type"] == "model_request":
            own[:] = [call for call in own[-100:] if call.response is None]
            own.append(ModelCall())
            calls.append(own[-1])
        elif event["event_type"] == "model_response":
            waiting = next((call for call in own if call.response is None), None)
            if not waiting:
                calls.append(waiting := ModelCall())
            waiting.response = event["payload"]
        elif event["event_type"] == "tool_use":
            for call in own:
                call.has_tool_call = True
    return calls


def _asked_for_none(response: Fields) -> bool:
    """Tell whether a stop reason proves that the model asked for no tool."""
    if _stop_reason(response) != "stop":
        return _stop_reason(response) in ASKED_FOR_NONE
    attributes = _attributes(response)
    names = f"{response.get('model')} {[attributes.get(key) for key in PROVIDER_KEYS]}".lower()
    is_gemini = response["stop_reason"] == "STOP" or any(
        name in names for name in ("gemini", "vertex", "google", "gcp.")
    )
    is_responses_api = "openinference.span.kind" in attributes and (
        "response" in str(_source(response).get("name")).lower()
    )
    return not (is_gemini or is_responses_api)


def _amend_traced_tools(events: list[Fields]) -> set[str]:
    """Declare what each tool call lacks, and return all such facts."""
    uses, results = _of(events, "tool_use"), _of(events, "tool_result")
    answered = set(map(_call_key, results))
    has_arguments = any("input" in use for use in uses)
    lacks = set()
    for use in uses:
        source = _source(use)
        if source and "input" not in use:
            lacks.add(_declare(use, "arguments"))
        # Only a call's own span was read for its failure, and Claude Code flags the span below.
        if not source or source.get("name") == "claude_code.tool":
            lacks.add(_declare(use, "failed"))
        if not source and _call_key(use) not in answered:
            lacks.add(_declare(use, "output"))
    for result in results:
        # Where content was captured, a tool that raised an error truly had no output.
        if "output" not in result and not (has_arguments and result.get("error")):
            lacks.add(_declare(result, "output"))
    return lacks


def _is_log(document: Fields) -> bool:
    """Tell whether a reader made this of a log, so that it is not a sender's own document."""
    events = document["events"]
    if not (requests := _of(events, "model_request")):
        return False
    # A log never has the time of a request, and its reader wrote nothing there but the model.
    is_log = all(
        request.keys() <= {"model", "time_unknown"}
        and (request.get("time_unknown") or document.get("timed") is False)
        for request in requests
    )
    has_ends = (events[0]["event_type"], events[-1]["event_type"]) == ("agent_start", "agent_end")
    return is_log and has_ends


def _unflagged_results(document: Fields) -> list[Fields]:
    """Return a log's results that would look the same had they failed, as OpenAI's would."""
    results = _of(document["events"], "tool_result")
    without_error = [result for result in results if not result.get("error")]
    if document["agent_id"] == "codex":
        return [result for result in without_error if not _shows_codex_succeeding(result)]
    if document["agent_id"] == "claude-code" or any(map(_can_flag_a_failure, results)):
        return []
    return without_error


def _shows_codex_succeeding(result: Fields) -> bool:
    source = _source(result)
    if "exit_code" in source or source.get("status") == "completed":
        return True
    header = str(result.get("output")).partition("\nOutput:")[0]
    return EXITED_WELL.search(header) is not None


def _can_flag_a_failure(result: Fields) -> bool:
    source = _source(result)
    is_anthropics = str(result.get("tool_call_id")).startswith(("toolu_", "srvtoolu_"))
    is_langchains = source.get("status") in ("success", "error")
    return is_anthropics or is_langchains or any(flag in source for flag in FAILURE_FLAGS)


def _declare(payload: Fields, fact: str) -> str:
    """Add a fact to those that a tool's event lacks, and return it."""
    if isinstance(declared := payload.setdefault("unrecorded", []), list):
        declared.append(fact)
    return fact


def _of(events: list[Fields], event_type: str) -> list[Fields]:
    """Return the payloads of the events of one type."""
    return [event["payload"] for event in events if event["event_type"] == event_type]


def _source(payload: Fields) -> Fields:
    return source if isinstance(source := payload.get("source"), dict) else {}


def _attributes(payload: Fields) -> Fields:
    return found if isinstance(found := _source(payload).get("attributes"), dict) else {}


def _kind_has(response: Fields, *words: str) -> bool:
    kinds = str([_attributes(response).get(key) for key in KIND_KEYS]).lower()
    return any(word in kinds for word in words)


def _stop_reason(response: Fields) -> str:
    return str(response.get("stop_reason")).lower()


def _call_key(payload: Fields) -> str:
    return str(payload.get("tool_call_id") or payload.get("tool_name"))
