"""OTLP's rules on both transports, and the unmodified exporters of OpenTelemetry's SDK."""

import gzip
import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import product

import grpc
import pytest
from google.rpc.status_pb2 import Status
from opentelemetry.exporter.otlp.proto.grpc import trace_exporter as grpc_exporter
from opentelemetry.exporter.otlp.proto.http import trace_exporter as http_exporter
from opentelemetry.proto.collector.trace.v1 import trace_service_pb2 as pb
from opentelemetry.proto.collector.trace.v1.trace_service_pb2_grpc import TraceServiceStub
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor
from opentelemetry.trace import set_span_in_context

from tests.fleet.ingest.test_spans import CALLS, chat, root
from tests.support.commands import Process
from tests.support.common import an_eval, document, eventually
from tests.support.trace_writers import otlp_bytes, otlp_request

PROTOBUF = {"content-type": "application/x-protobuf"}
JSON = {"content-type": "application/json; charset=utf-8"}
QUICK = {"EVALFLEET_SETTLE_SECONDS": "0.2", "EVALFLEET_TAKEOVER_SECONDS": "2"}


def scores(client):
    return {s.session_id: s.scores["calls"] for s in client.list_sessions() if s.state == "scored"}


def export(server, key, spans):
    with grpc.insecure_channel(server.started["grpc"]) as channel:
        request = pb.ExportTraceServiceRequest.FromString(otlp_bytes(spans))
        metadata = [("authorization", f"Bearer {key}")]
        return TraceServiceStub(channel).Export(
            request, metadata=metadata, compression=grpc.Compression.Gzip
        )


def test_the_sdks_exporters_lose_nothing_when_the_server_is_killed(
    tmp_path, database_flags, monkeypatch
):
    with Process(tmp_path, *database_flags, env=QUICK) as first:
        first.client().deploy(an_eval("calls", CALLS, result="metric"))
        addresses = {"http": first.started["http"], "grpc": f"http://{first.started['grpc']}"}
        monkeypatch.setenv("OTEL_EXPORTER_OTLP_HEADERS", f"authorization=Bearer%20{first.key}")
        providers, roots = [], []
        for name, module in ("http", http_exporter), ("grpc", grpc_exporter):
            monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", addresses[name])
            provider = TracerProvider(resource=Resource.create({"service.version": "1.4.0"}))
            provider.add_span_processor(BatchSpanProcessor(module.OTLPSpanExporter(timeout=120)))
            providers.append(provider)
            attributes = {"gen_ai.operation.name": "invoke_agent", "gen_ai.conversation.id": name}
            roots.append(provider.get_tracer("test").start_span("turn", attributes=attributes))

        def call_models():
            for provider, parent in zip(providers, roots, strict=True):
                attributes = {"gen_ai.operation.name": "chat", "gen_ai.usage.output_tokens": 5}
                tracer, context = provider.get_tracer("test"), set_span_in_context(parent)
                tracer.start_span("chat", context, attributes=attributes).end()

        call_models()
        assert all(provider.force_flush() for provider in providers)
        first.child.kill()
        first.child.wait()

    call_models()
    for each in roots:
        each.end()
    same_ports = (
        "--http",
        addresses["http"].removeprefix("http://"),
        "--grpc",
        first.started["grpc"],
    )
    with Process(tmp_path, *database_flags, *same_ports, env=QUICK) as second:
        with ThreadPoolExecutor() as threads:  # They begin to send before the server is back.
            assert all(threads.map(lambda provider: provider.force_flush(120_000), providers))
        client = second.client()
        eventually(lambda: scores(client) == {"http": 2, "grpc": 2})
        assert {each.attributes["release"] for each in client.list_sessions()} == {"1.4.0"}
        for provider in providers:
            provider.shutdown()


def test_each_encoding_is_taken_and_answered_in_kind(sqlite_tenant):
    http, client = sqlite_tenant.http, sqlite_tenant.client
    client.deploy(an_eval("calls", CALLS, result="metric"))
    for trace, (headers, packs) in enumerate(product((PROTOBUF, JSON), (False, True)), 10):
        spans = [chat(trace=trace), root(f"s{trace}", trace)]
        as_json = json.dumps(otlp_request(spans, str.upper)).encode()
        body = as_json if headers is JSON else otlp_bytes(spans)
        more = {"content-encoding": "gzip"} if packs else {}
        content = gzip.compress(body) if packs else body
        answer = http.post("/v1/traces", content=content, headers=headers | more)
        assert (answer.status_code, answer.content) == (200, b"{}" if headers is JSON else b"")
        assert headers["content-type"].startswith(answer.headers["content-type"])
        assert http.post("/v1/traces", headers=headers).status_code == 200
    eventually(lambda: scores(client) == {f"s{trace}": 1 for trace in range(10, 14)})


def test_a_bad_span_is_named_in_partial_success(sqlite_tenant):
    spans = [chat(), replace(chat(3), trace_id="0" * 32)]
    answer = sqlite_tenant.http.post("/v1/traces", json=otlp_request(spans))
    assert (answer.status_code, answer.json()["partialSuccess"]["rejectedSpans"]) == (200, "1")
    partial = export(sqlite_tenant.server, sqlite_tenant.key, spans).partial_success
    assert (partial.rejected_spans, "trace" in partial.error_message) == (1, True)


@pytest.mark.parametrize(
    ("headers", "content", "code"),
    [
        (PROTOBUF, b"\xff\xff", 400),
        (PROTOBUF, gzip.compress(b"x" * 99)[:-9], 400),
        (PROTOBUF, gzip.compress(bytes(65 * 2**20), 1), 413),
        (PROTOBUF | {"content-encoding": "br"}, b"", 415),
        (PROTOBUF | {"authorization": "Bearer wrong"}, b"", 401),
        ({"content-type": "text/plain"}, b"", 415),
        (JSON, b"{", 400),
        (JSON, b'{"resourceSpans": 3}', 400),
    ],
    ids=range(8),
)
def test_a_refusal_is_a_status_message(sqlite_tenant, headers, content, code):
    answer = sqlite_tenant.http.post("/v1/traces", content=content, headers=headers)
    assert answer.status_code == code
    assert (
        answer.json()["message"] if headers is JSON else Status.FromString(answer.content).message
    )


def test_overload_is_answered_with_what_exporters_retry(tmp_path, as_operator):
    no_jail = {"EVALFLEET_NSJAIL": "/bin/false"}
    with Process(tmp_path, "--max-backlog", "1", env=no_jail) as server:
        tenant = as_operator(server)
        tenant.client.deploy(an_eval())
        tenant.client.submit(document())
        answer = tenant.http.post("/v1/traces", json=otlp_request([chat()]))
        assert (answer.status_code, answer.headers["retry-after"]) == (503, "2")
        with pytest.raises(grpc.RpcError) as caught:
            export(server, server.key, [chat()])
        assert caught.value.code() == grpc.StatusCode.UNAVAILABLE


def test_a_sender_that_does_not_decode_its_headers_is_let_in(sqlite_tenant):
    headers = {"authorization": f"Bearer%20{sqlite_tenant.key}"}
    assert sqlite_tenant.http.post("/v1/traces", json={}, headers=headers).status_code == 200
