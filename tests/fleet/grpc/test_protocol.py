"""What a program written against the raw stubs, with gRPC's default settings, can rely on."""

import json
import resource
import ssl
from contextlib import nullcontext
from pathlib import Path

import grpc
import httpx
import pytest
from google.rpc import error_details_pb2
from grpc_health.v1 import health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection_pb2, reflection_pb2_grpc
from grpc_status import rpc_status

import evalfleet
from evalfleet.v1 import evals_pb2, evals_pb2_grpc, results_pb2, results_pb2_grpc
from tests.support.commands import Process
from tests.support.common import ONE, an_eval, certificate, document, scored


@pytest.fixture
def channel(sqlite_server):
    with grpc.insecure_channel(sqlite_server.started["grpc"]) as opened:
        yield opened


@pytest.fixture
def bearer(sqlite_tenant):
    return [("authorization", f"Bearer {sqlite_tenant.key}")]


def test_health_needs_no_key(channel):
    for service in "", "evalfleet.v1.EvalService":
        answer = health_pb2_grpc.HealthStub(channel).Check(
            health_pb2.HealthCheckRequest(service=service)
        )
        assert answer.status == answer.SERVING


def test_reflection_needs_one(channel, bearer):
    ask = reflection_pb2_grpc.ServerReflectionStub(channel).ServerReflectionInfo
    request = reflection_pb2.ServerReflectionRequest(list_services="")
    [answer] = ask(iter([request]), metadata=bearer)
    assert "evalfleet.v1.SessionService" in [s.name for s in answer.list_services_response.service]
    with pytest.raises(grpc.RpcError, match="no key"):
        list(ask(iter([request])))


def test_a_refused_deploy_details_its_problems_however_many(channel, bearer):
    code = "[" + ",".join(f"{'未' * 80}{n}" for n in range(200)) + "]"
    with pytest.raises(grpc.RpcError) as caught:
        request = evals_pb2.DeployEvalRequest(eval=an_eval(code=code))
        evals_pb2_grpc.EvalServiceStub(channel).DeployEval(request, metadata=bearer)
    assert caught.value.code() == grpc.StatusCode.INVALID_ARGUMENT
    bad = error_details_pb2.BadRequest()
    assert any(detail.Unpack(bad) for detail in rpc_status.from_call(caught.value).details)
    first = bad.field_violations[0]
    assert (first.field, first.reason, first.description[:4]) == ("code", "unknown_name", "1:2:")


def test_bytes_that_are_no_message_are_a_bad_request(channel, bearer):
    with pytest.raises(grpc.RpcError) as caught:
        channel.unary_unary("/evalfleet.v1.EvalService/GetEval")(b"\xff\xff", metadata=bearer)
    assert caught.value.code() == grpc.StatusCode.INVALID_ARGUMENT


def test_pages_neither_skip_nor_repeat_while_runs_arrive(channel, bearer, sqlite_tenant):
    client = sqlite_tenant.client
    client.deploy(an_eval())
    for number in range(7):
        scored(client, document(f"s{number}"))
    stub, seen = results_pb2_grpc.ResultServiceStub(channel), []
    request = results_pb2.ListRunsRequest(page_size=3)
    while not seen or request.page_token:
        page = stub.ListRuns(request, metadata=bearer)
        seen += [run.session_id for run in page.runs]
        request.page_token = page.next_page_token
        scored(client, document(f"later{len(seen)}"))
    assert seen == [f"s{number}" for number in reversed(range(7))]
    with pytest.raises(grpc.RpcError, match="not a token"):
        stub.ListRuns(results_pb2.ListRunsRequest(page_token="9" * 30), metadata=bearer)


def test_a_page_of_large_evals_fits_a_default_client(channel, bearer, sqlite_tenant):
    for number in range(36):
        sqlite_tenant.client.deploy(an_eval(version=str(number), code=f"{ONE} #".ljust(2**17, "x")))
    stub = evals_pb2_grpc.EvalServiceStub(channel)
    assert stub.ListEvals(evals_pb2.ListEvalsRequest(), metadata=bearer).next_page_token
    assert len(list(sqlite_tenant.client.list_evals())) == 36


@pytest.mark.parametrize("tail", [b"", b"!"], ids=["accepted", "refused"])
def test_a_request_leaves_memory_when_it_has_been_answered(sqlite_tenant, tail):
    request = json.dumps(document()).encode().ljust(4 * 2**20) + tail
    statm = Path(f"/proc/{sqlite_tenant.server.child.pid}/statm")
    sizes = []
    for _ in range(50):
        with pytest.raises(evalfleet.Error, match="JSON") if tail else nullcontext():
            sqlite_tenant.client.submit(request)
        sizes.append(int(statm.read_text().split()[1]) * resource.getpagesize())
    assert max(sizes) - sizes[0] < 25 * len(request)


def test_tls(tmp_path):
    cert, key = certificate(tmp_path)
    with Process(tmp_path, "--tls-cert", cert, "--tls-key", key) as server:
        with evalfleet.Client(server.started["grpc"], server.key, ca_file=cert) as client:
            assert client.deploy(an_eval()).created
        with pytest.raises(evalfleet.Error, match="no server answers"):
            server.client().get_eval("check")
        trust = ssl.create_default_context(cafile=cert)
        health = httpx.get(server.started["http"] + "/health", verify=trust, timeout=120)
        assert health.status_code == 200
