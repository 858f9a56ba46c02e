"""OTLP's logs and metrics on both transports, and zstd on every route that takes gzip."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import grpc
import pytest
from opentelemetry.exporter.otlp.proto.grpc import metric_exporter as grpc_metrics
from opentelemetry.exporter.otlp.proto.http import metric_exporter as http_metrics
from opentelemetry.proto.collector.logs.v1 import logs_service_pb2 as pb
from opentelemetry.proto.collector.logs.v1.logs_service_pb2_grpc import LogsServiceStub
from opentelemetry.sdk.metrics import MeterProvider
from opentelemetry.sdk.metrics.export import InMemoryMetricReader, MetricExportResult

from tests.fleet.http.test_traces import PROTOBUF
from tests.fleet.ingest.test_spans import chat, root
from tests.support.common import document, eventually, flat
from tests.support.trace_writers import otlp_bytes

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

MANUAL = (Path(__file__).parents[3] / "docs/connect.md").read_text()
AGENT = """
tracer = trace.get_tracer("test")
turn = {"gen_ai.operation.name": "invoke_agent", "gen_ai.conversation.id": "s1"}
with tracer.start_as_current_span("turn", attributes=turn):
    with tracer.start_as_current_span("chat", attributes={"gen_ai.operation.name": "chat"}):
        body = {"index": 0, "message": {"role": "assistant", "content": "Only in a log"}}
        logs.get_logger("test").emit(event_name="gen_ai.choice", body=body)
"""


@pytest.mark.parametrize("transport", ["http", "grpc"])
def test_the_manuals_exporter_sends_what_only_a_log_record_says(sqlite_tenant, transport):
    tenant, started = sqlite_tenant, sqlite_tenant.server.started
    lines = re.search(r"```python\n(.*?)```", MANUAL, re.DOTALL)[1]
    variables = dict(re.findall(r'export (OTEL_EXPORTER\w+)="?([^"\n]+)', MANUAL)[:3])
    variables = {name: value.replace("$KEY", tenant.key) for name, value in variables.items()}
    address = started["http"] if transport == "http" else f"http://{started['grpc']}"
    agent = subprocess.run(
        [sys.executable, "-c", lines.replace("proto.http", f"proto.{transport}") + AGENT],
        env=os.environ | variables | {"OTEL_EXPORTER_OTLP_ENDPOINT": address},
        capture_output=True,
        text=True,
        check=True,
    )
    assert agent.stderr == ""
    eventually(lambda: "Only in a log" in tenant.http.get("/sessions/s1/export").text)


def test_a_bad_log_record_is_counted_as_a_log_record(sqlite_tenant):
    bad = {"resourceLogs": [{"scopeLogs": [{"logRecords": [{"traceId": "\n"}]}]}]}
    answer = sqlite_tenant.http.post("/v1/logs", json=bad).json()
    assert answer["partialSuccess"]["rejectedLogRecords"] == "1"
    record = {"trace_id": b"short", "event_name": "gen_ai.choice"}
    request = pb.ExportLogsServiceRequest(
        resource_logs=[{"scope_logs": [{"log_records": [record]}]}]
    )
    with grpc.insecure_channel(sqlite_tenant.server.started["grpc"]) as channel:
        metadata = [("authorization", f"Bearer {sqlite_tenant.key}")]
        response = LogsServiceStub(channel).Export(request, metadata=metadata)
    assert response.partial_success.rejected_log_records == 1


def test_the_sdks_metric_exporters_succeed(sqlite_tenant):
    started, reader = sqlite_tenant.server.started, InMemoryMetricReader()
    MeterProvider([reader]).get_meter("test").create_counter("turns").add(1)
    headers = {"authorization": f"Bearer {sqlite_tenant.key}"}
    for exporter in (
        http_metrics.OTLPMetricExporter(f"{started['http']}/v1/metrics", headers=headers),
        grpc_metrics.OTLPMetricExporter(f"http://{started['grpc']}", headers=headers),
    ):
        assert exporter.export(reader.get_metrics_data()) == MetricExportResult.SUCCESS
        exporter.shutdown()
    assert not list(sqlite_tenant.client.list_sessions())


def test_zstd_is_read_wherever_gzip_is(sqlite_tenant):
    for path, body in {
        "/events": json.dumps(flat("agent_end", session_id="a")).encode(),
        "/evaluate": json.dumps(document("b")).encode(),
        "/v1/traces": otlp_bytes([chat(), root("c")]),
    }.items():
        headers = PROTOBUF | {"content-encoding": "zstd"}
        answer = sqlite_tenant.http.post(path, content=zstd.compress(body), headers=headers)
        assert answer.status_code == 200
    for name in "abc":
        eventually(lambda name=name: sqlite_tenant.http.get(f"/sessions/{name}/export").is_success)


def test_zstd_that_is_cut_off_or_unpacks_past_the_limit_is_refused(sqlite_tenant):
    for body, reason in (
        (zstd.compress(json.dumps(flat("a")).encode())[:-3], "invalid_zstd"),
        (zstd.compress(b" " * (25 * 2**20 + 1)), "body_too_large"),
    ):
        assert sqlite_tenant.http.post("/events", content=body).json()["reason"] == reason
