"""Every way in refuses a request of too many values, and names the limit."""

import gzip
import io
import zipfile

import grpc
import pytest

from benchmarks.crowded import attribute, empty_objects, field, request_of, span
from fleet.core.errors import Invalid, TooLarge
from tests.fleet.grpc.test_access import METHODS
from tests.fleet.http.test_access import ROUTES
from tests.fleet.http.test_traces import JSON, PROTOBUF
from tests.fleet.ingest.test_files import upload
from tests.support.common import an_eval

CROWD = empty_objects(2_600_000)
VALUES, PARTS, FORM = "limit of 5,000,000 values", "limit of 200,000 spans", "limit of 20,000"
EMPTY_ITEMS = request_of(b"\x12\x00" * 200_001)
HISTORIES = request_of(span(0, attribute("gen_ai.input.messages", empty_objects(10_000))) * 260)
LARGE_RESOURCE = request_of(span(0) * 200, attribute("note", b"x" * 2**20, 1))
JSON_SPANS = b'{"resourceSpans":[{"scopeSpans":[{"spans":%b}]}]}' % empty_objects(200_001)
JSON_LOGS = b'{"resourceLogs":[{"scopeLogs":[{"logRecords":%b}]}]}' % empty_objects(200_001)


def short(value):
    return value if isinstance(value, str) else ""


@pytest.mark.parametrize(
    ("path", "headers", "body", "limit"),
    [
        ("/events", JSON, CROWD, VALUES),
        ("/events", JSON, b"\n" * 5_000_001, "limit of 5,000,000 lines"),
        ("/evaluate", JSON, b'{"events":[{"payload":{"output":"%b"}}]}' % CROWD, VALUES),
        ("/v1/traces", JSON, CROWD, VALUES),
        ("/v1/traces", JSON, JSON_SPANS, PARTS),
        ("/v1/logs", JSON, JSON_LOGS, PARTS),
        ("/v1/traces", PROTOBUF, EMPTY_ITEMS, PARTS),
        ("/v1/logs", PROTOBUF, EMPTY_ITEMS, PARTS),
        ("/v1/traces", PROTOBUF, HISTORIES, VALUES),
        ("/v1/traces", PROTOBUF, LARGE_RESOURCE, "128 MiB"),
    ],
    ids=short,
)
def test_a_route_for_sessions_names_its_limit(sqlite_tenant, path, headers, body, limit):
    answer = sqlite_tenant.http.post(path, content=gzip.compress(body, 1), headers=headers)
    assert (answer.status_code, limit.encode() in answer.content) == (413, True)


ANY_JSON = "/v1/feedback", "/v1/sessions", "/v1/score"


@pytest.mark.parametrize("path", ANY_JSON)
def test_a_route_for_feedback_or_for_any_format_names_its_limit(sqlite_tenant, path):
    sqlite_tenant.client.deploy(an_eval())
    answer = sqlite_tenant.http.post(path, content=empty_objects(3_000_000), headers=JSON)
    assert (answer.status_code, VALUES in answer.text) == (413, True), answer.text


def test_every_other_route_with_a_body_has_the_limit_of_forms(sqlite_tenant):
    http = sqlite_tenant.http
    described = http.get("/openapi.json").json()["paths"]
    own_limits = {"/v1/events", "/evaluate", "/v1/traces", "/v1/logs", "/v1/metrics", *ANY_JSON}
    forms = [
        (method, path)
        for method, path in ROUTES
        if "requestBody" in described.get(path, {}).get(method.lower(), {})
        and path not in own_limits
    ]
    assert len(forms) > 10
    for method, path in forms:
        answer = http.request(method, path, content=empty_objects(10_001), headers=JSON)
        assert (answer.is_client_error, FORM in answer.text) == (True, True), path


def refusal(tenant, name, request):
    method, metadata = METHODS[name], [("authorization", f"Bearer {tenant.key}")]
    with grpc.insecure_channel(tenant.server.started["grpc"]) as channel:
        rpc = channel.stream_stream(f"/{method.containing_service.full_name}/{method.name}")
        with pytest.raises(grpc.RpcError) as caught:
            list(rpc(iter([request]), metadata=metadata, compression=grpc.Compression.Gzip))
    assert caught.value.code() == grpc.StatusCode.INVALID_ARGUMENT
    return caught.value.details()


def test_every_rpc_names_its_limit(sqlite_tenant):
    for name in METHODS.keys() - {"MetricsService"}:  # which decodes nothing
        limit = PARTS if name.endswith("Service") else FORM
        assert limit in refusal(sqlite_tenant, name, EMPTY_ITEMS + b"\x12\x00" * 20_001), name


@pytest.mark.parametrize("name", ["AddEvents", "SubmitSession"])
def test_json_in_an_rpc_is_counted(sqlite_tenant, name):
    assert VALUES in refusal(sqlite_tenant, name, field(1, CROWD))


def archive_of(sample):
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr("header.json", "{}")
        archive.writestr("samples/1.json", sample)
    return packed.getvalue()


@pytest.mark.parametrize(
    ("content", "limit"),
    [
        (CROWD, VALUES),
        (archive_of(CROWD), VALUES),
        (HISTORIES, VALUES),
        (JSON_SPANS, PARTS),
        (LARGE_RESOURCE, "128 MiB"),
    ],
    ids=short,
)
def test_an_upload_has_the_limits_of_a_request(local, content, limit):
    with pytest.raises(TooLarge, match=limit):
        upload(local, "crowd.gz", gzip.compress(content, 1))


def test_an_upload_is_refused_once_too_much_of_it_is_unreadable(local):
    with pytest.raises(Invalid, match="over 10,000 parts"):
        upload(local, "a.jsonl", b'{"session_id":"s","events":[]}\n' * 10_001)
