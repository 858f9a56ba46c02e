"""A Collector mixes many sessions in a batch, and cuts their traces wherever a batch is full."""

import json
import random
from dataclasses import replace

import pytest

from sandbox.sessions.files.reading import read_sessions
from tests.fleet.ingest.test_against_a_model import with_content_in_logs
from tests.fleet.ingest.test_turns import (
    BATCH,
    REMOTE,
    behind_a_gateway,
    conversation,
    in_one_trace,
)
from tests.support.span_reading import agent, chat
from tests.support.trace_writers import log, logs_request, otlp_request, span
from tests.support.turns import HOUR, QUIET, turn


def in_trace(number, spans):
    return [replace(each, trace_id=f"{number:032x}") for each in spans]


def traffic():
    """Return what each of several agents sends, in its own order."""
    senders = [in_trace(99, [*conversation("x", 10), *conversation("y", 20), BATCH])]
    for number, name in enumerate(["plain", "unnamed", "gateway", "one trace", "logged"], 1):
        senders.append(own := [])
        for n in 1, 2:
            spans = in_trace(number * 10 + n, turn(n, name, named_inside=number % 2))
            if name == "gateway":
                spans = behind_a_gateway(spans, REMOTE)
            elif name == "one trace":
                spans = in_one_trace(spans, n)
            own += with_content_in_logs(spans) if name == "logged" else spans
    return senders


def requests_of(items):
    spans = [each for each in items if not isinstance(each, dict)]
    return otlp_request(spans), logs_request(each for each in items if isinstance(each, dict))


def as_in_a_file(folder, items):
    path = folder / "all.jsonl"
    path.write_text("\n".join(map(json.dumps, requests_of(items))))
    return {each.session_id: json.loads(each.to_json()) for each in read_sessions([path])}


def as_on_the_server(local, batches):
    for batch in batches:
        for request in requests_of(batch):
            local.do(local.services.spans.add, lambda request=request: request)
        local.work(QUIET)
    for wait in QUIET, HOUR:
        local.work(wait)
    return {name: local.export(name) for name in local.sessions()}


@pytest.mark.parametrize("size", [3, 8, 100])
def test_mixed_batches_give_the_sessions_that_a_file_gives(local, tmp_path, size):
    rng, senders, mixed = random.Random(size), traffic(), []
    while senders := [each for each in senders if each]:
        mixed.append(rng.choice(senders).pop(0))
    found = as_on_the_server(local, [mixed[at : at + size] for at in range(0, len(mixed), size)])
    assert (len(found), found) == (7, as_in_a_file(tmp_path, mixed))


def test_a_trace_that_was_taken_apart_too_soon_loses_nothing(local, tmp_path):
    fields = {"conversation.id": "lead", "response": "Done.", "response_truncated": False}
    first = [
        span(5, 1, (10, 20), {"session.id": "lead"}),
        span(8, 5, (11, 19), chat(["Go"])),
        span(6, 1, (20, 30), agent("helper") | {"session.id": "helper"}),
        span(7, 6, (21, 29), chat(["Help"], "Helped")),
        span(11, 1, (60, 70)),
        # The answer was written in a span that comes later, inside one that names no session.
        log("codex.agent_response", 12, 65, fields, scope="codex_otel"),
    ]
    rest = [span(12, 11, (61, 69)), span(1, None, (0, 99), agent("desk") | {"session.id": "lead"})]
    found = as_on_the_server(local, [first, rest])
    assert found == as_in_a_file(tmp_path, [*first, *rest])
    assert "Done." in str(found["lead"])
