"""The seeds, the changes and the checks with which the readers of sessions are fuzzed.

The seeds are the inputs of the readers' tests, so that they have every format and dialect.
"""

import ast
import gzip
import json
import random
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from google.protobuf.message import DecodeError
from opentelemetry.proto.trace.v1.trace_pb2 import TracesData

import sandbox.sessions
from authoring.profiles.profile import Profile
from examples import synthetic
from fleet.records.span_chunks import encode, pack, unpack
from sandbox.jail.handover import SealedSession
from sandbox.sessions.files.reading import Readers, read_sessions
from sandbox.sessions.model import Session
from sandbox.sessions.parse import BadSession, decode_json, parse_document, parse_events
from sandbox.sessions.payloads import decoded
from sandbox.sessions.spans.assemble import session_of_traces
from sandbox.sessions.spans.exports import otlp
from sandbox.sessions.spans.exports.otlp_protobuf import request_in
from sandbox.sessions.spans.records.reduce import record_of
from sandbox.sessions.views.items import VIEWS
from sandbox.sessions.views.passages import passages_of
from sandbox.sessions.views.views import Views
from tests.sandbox.sessions.logs import (
    test_atif,
    test_chat,
    test_chat_providers,
    test_claude_code,
    test_codex,
    test_inspect,
    test_tau_bench,
)
from tests.sandbox.sessions.spans import test_flat_spans
from tests.sandbox.sessions.spans import test_span_conventions as dialects
from tests.sandbox.sessions.spans.test_damaged_traces import CONVERSATION, WRONG
from tests.sandbox.sessions.test_every_format import RECORDED
from tests.support.log_writers import json_lines
from tests.support.span_reading import session_of
from tests.support.trace_writers import otlp_bytes, otlp_request, span

# How many inputs gave a session, and how many only messages.
verdicts = Counter[str]()


def seeds() -> list[bytes]:
    """Return sound files of every format."""
    small = [synthetic.session(n, events=2) for n in range(3)]
    calls = [span(1, attributes=each) for each in dialects.CALLS.values()]
    calls += [span(1, attributes=dialects.CHAT, events=each) for each in dialects.EVENTS.values()]
    values = [small[0], test_atif.WHOLE, test_atif.NESTED, test_chat.OPENAI, test_chat.ANTHROPIC]
    values += [test_chat.RESPONSES, *(otlp_request([each]) for each in calls)]
    values += [*test_chat_providers.LOGS.values(), test_inspect.LOG, [test_tau_bench.RUN]]
    values += [test_flat_spans.CONSOLE, test_flat_spans.PHOENIX, test_flat_spans.FRAME]
    logs = [small, test_chat.OPENAI, test_claude_code.MAIN + test_claude_code.SIDE]
    logs += [test_claude_code.STREAM, test_codex.TURN, test_codex.TURN + test_codex.OTHER_CALLS]
    requests = [otlp_bytes([each]) for each in calls[:3]]
    return [
        *(write(CONVERSATION) for write in RECORDED),
        *(json.dumps(value).encode() for value in values),
        *map(json_lines, logs),
        json.dumps(small, indent=1).encode("utf-16"),
        "".join(test_flat_spans.PRINTED).encode(),
        gzip.compress(json_lines(small), mtime=0),
        test_inspect.archive(test_inspect.LOG),
        *requests,
        b"".join(len(each).to_bytes(4) + each for each in requests),  # as the Collector writes them
    ]


def reshaped(rng: random.Random, data: bytes) -> bytes:
    """Change some values of a file, but leave it well-formed, so that a reader meets them."""
    with suppress(ValueError):
        return json.dumps(_changed(rng, json.loads(data))).encode()
    with suppress(ValueError):
        return bytes(json_lines(_changed(rng, list(map(json.loads, data.splitlines())))))
    with suppress(DecodeError):
        return _changed_protobuf(rng, TracesData.FromString(data))
    return data


def _changed(rng: random.Random, whole: Any) -> Any:
    for _ in range(rng.choice([1, 2, 4, 8])):
        if not (places := list(_places(whole))):
            break
        (parent, key), (other, other_key) = rng.choices(places, k=2)
        value = rng.choice([rng.choice(WRONG), rng.choice(_words()), other[other_key]])
        value = json.loads(json.dumps(value))
        inner = decoded(parent[key])
        if inner is not parent[key]:
            parent[key] = json.dumps(_changed(rng, inner))
        elif (chance := rng.random()) < 0.15:
            del parent[key]
        elif chance < 0.6:
            parent[key] = value
        elif isinstance(parent, dict):
            parent[rng.choice(_words())] = value
        else:
            parent.insert(rng.randrange(len(parent)), json.loads(json.dumps(parent[key])))
    return whole


def _places(value: Any) -> Iterator[tuple[Any, Any]]:
    for key, child in value.items() if isinstance(value, dict) else enumerate(value):
        yield value, key
        if isinstance(child, dict | list):
            yield from _places(child)


def _changed_protobuf(rng: random.Random, request: TracesData) -> bytes:
    spans = [
        s for group in request.resource_spans for each in group.scope_spans for s in each.spans
    ]
    for each in rng.choices(spans, k=3):
        pair = rng.choice([*each.attributes, each.attributes.add(key=rng.choice(_words()))])
        match rng.randrange(5):
            case 0:
                each.parent_span_id = rng.choice([b"", b"x", rng.choice(spans).span_id])
            case 1:
                each.end_time_unix_nano = rng.choice([0, 1, 2**64 - 1])
            case 2:
                pair.value.double_value = rng.choice([-1, 0.5, float("nan"), float("inf")])
            case 3:
                pair.value.array_value.values.add(bytes_value=b"\xff")
            case _:
                text = reshaped(rng, json.dumps([pair.value.string_value]).encode())
                pair.value.string_value = rng.choice([text.decode(), rng.choice(_words())])
    return request.SerializeToString()


@cache
def _words() -> list[str]:
    """Return the keys and values that the readers look for, which are the words in their code."""
    files = sorted(Path(sandbox.sessions.__file__).parent.rglob("*.py"))
    nodes = (node for path in files for node in ast.walk(ast.parse(path.read_bytes())))
    found = (node.value for node in nodes if isinstance(node, ast.Constant))
    return sorted({each for each in found if isinstance(each, str) and " " not in each})


def attempt(folder: Path, data: bytes) -> None:
    """Read an input as the APIs and the commands do. Raises only where they have a fault."""
    for read in parse_document, parse_events, _as_the_receiver_does:
        with suppress(BadSession):
            read(data)
    (path := folder / ("a.json", "a.jsonl")[len(data) % 2]).write_bytes(data)
    readers = Readers()
    sessions = [each for each in read_sessions([path], readers) if isinstance(each, Session)]
    readers.notes()
    verdicts["gave a session" if sessions else "gave none"] += 1
    for session in sessions:
        SealedSession(session, VIEWS)
        Profile.of([session])
        passages_of(session, Views(session))
        if parse_document(session.to_json()).revision() != session.revision():
            raise AssertionError("it does not read back the same")


def _as_the_receiver_does(data: bytes) -> None:
    is_json = data.startswith(b"{")
    request = decode_json(data) if is_json else request_in(data)
    spans = (each for each in otlp.spans_in(request) if not isinstance(each, BadSession))
    records = list(map(record_of, spans))
    if chunk := pack(encode(records))[0]:
        stored = session_of_traces(unpack([chunk.content]).values())
        if stored.revision() != session_of(records).revision():
            raise AssertionError("the stored spans give another session")
