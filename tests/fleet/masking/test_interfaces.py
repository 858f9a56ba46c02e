"""The commands, and every route of a real server."""

import json
from functools import partial

import grpc
import psycopg
import sqlalchemy as sa
from opentelemetry.proto.collector.logs.v1 import logs_service_pb2
from opentelemetry.proto.collector.trace.v1 import trace_service_pb2

from evalfleet.v1.alerts_pb2 import DestinationTarget
from tests.support.common import an_eval, cli, document, event, eventually, flat, write_lines
from tests.support.masking import CARD, KINDS, Marked
from tests.support.span_reading import chat
from tests.support.trace_writers import (
    log,
    logs_bytes,
    logs_request,
    otlp_bytes,
    otlp_request,
    span,
)
from tests.support.worker_protocol import ByHand

QUOTING = "EvalResult(Score(1), summary=str([e.payload for e in session.events])[:900])"


def connection_to(server):
    given = list(map(str, server.child.args))
    url = f"sqlite:///{server.log_path.parent}/data/evalfleet.db"
    if "--database-url" in given:
        connect = partial(psycopg.connect, given[given.index("--database-url") + 1])
        return sa.create_engine(
            "postgresql+psycopg://", creator=lambda: connect(), poolclass=sa.NullPool
        ).connect()
    return sa.create_engine(url, poolclass=sa.NullPool).connect()


def test_no_route_leaves_a_marked_value_in_the_database_or_the_log(tenant):
    client, http, marked = tenant.client, tenant.http, Marked.new()
    client.set_masking(KINDS)
    client.deploy(an_eval(code=QUOTING))
    hook = DestinationTarget(
        name="hook", kind="webhook", url=tenant.receiver_url, events=["evaluation.completed"]
    )
    client.create_destination(hook)
    (worker := ByHand(http)).register()
    names = (f"{number}{marked.address}" for number in range(99))

    def whole():
        return document(next(names), event("model_response", content=marked.text))

    def call():
        named = {"gen_ai.operation.name": "chat", "session.id": next(names)}
        return named | chat([marked.text], marked.text)

    client.submit(whole(), wait=True)
    list(client.submit_all([whole()]))
    client.add_events(json.dumps(flat("agent_end", 0, next(names), text=marked.text)).encode())
    http.post("/v1/sessions", json=whole()).raise_for_status()
    http.post(
        "/events", json=flat("agent_end", 0, next(names), text=marked.text)
    ).raise_for_status()
    assert http.post("/events", json=flat("x", timestamp=marked.address)).status_code == 400
    spans = [[span(1, attributes=call(), trace=number)] for number in (1, 2, 3)]
    logs = [[log("gen_ai.client.inference.operation.details", attributes=call())] for _ in "123"]
    metadata = [("authorization", f"Bearer {tenant.key}")]
    for path, module, items, as_json, as_bytes in (
        ("traces", trace_service_pb2, spans, otlp_request, otlp_bytes),
        ("logs", logs_service_pb2, logs, logs_request, logs_bytes),
    ):
        http.post(f"/v1/{path}", json=as_json(items[0])).raise_for_status()
        binary = {"content-type": "application/x-protobuf"}
        http.post(f"/v1/{path}", content=as_bytes(items[1]), headers=binary).raise_for_status()
        [service] = module.DESCRIPTOR.services_by_name.values()
        with grpc.insecure_channel(tenant.server.started["grpc"]) as channel:
            channel.unary_unary(f"/{service.full_name}/Export")(
                as_bytes(items[2]), metadata=metadata
            )
    said = {"session_id": f"0{marked.address}", "value": marked.address, "note": marked.text}
    client.add_feedback(said | {"name": "one"})
    http.post("/v1/feedback", json=said | {"name": "two"}).raise_for_status()
    worker.claim()
    [run] = worker.plan().json()["runs"]
    worker.submit(run["evaluation_run_id"], summary=marked.text).raise_for_status()
    eventually(lambda: list(client.list_deliveries("hook")))
    assert len(list(client.list_sessions())) == 11
    with connection_to(tenant.server) as conn:
        assert marked.tables(conn) == set()
    assert marked.mark not in tenant.server.log_path.read_text()


def test_the_commands_set_show_and_turn_off(sqlite_tenant):
    def masking(*arguments):
        return cli("masking", *arguments, env=sqlite_tenant.env)

    assert masking("show").stdout == "masking is off\n"
    done = masking("set", *KINDS, "--pattern", r"staff=EMP-\d+", "--allow", "help@ours.org")
    assert done.returncode == 0 and "in prose are not found" in done.stderr
    shown = json.loads(masking("show", "--json").stdout)
    assert (shown["kinds"], shown["allow"]) == (list(KINDS), ["help@ours.org"])
    sqlite_tenant.client.submit(document("ana@shop.org", event("human_input", response="EMP-7")))
    assert "[staff:" in cli("show", "ana@shop.org", env=sqlite_tenant.env).stdout
    assert masking("off").stdout == "masking is off\n"
    entries = [e for e in sqlite_tenant.client.list_audit_entries() if e.action == "masking.set"]
    assert len(entries) == 2 and "ours.org" not in str(entries)
    sqlite_tenant.client.deploy(an_eval(code='EvalResult(Score(int("@" in session.final_reply)))'))
    refused = masking("set", "email")
    assert refused.returncode == 1 and "check@1" in refused.stderr
    assert masking("set", "phone").returncode == masking("set").returncode == 2


def test_a_preview_needs_no_server_and_prints_no_value(tmp_path):
    marked, path = Marked.new(), tmp_path / "sessions.jsonl"
    write_lines(path, [document("s1", event("note", text=marked.text)), document("s2")])
    done = cli("masking", "preview", path)
    assert all(f"[{kind}:" in done.stdout for kind in KINDS) and "1 of 2 sessions" in done.stderr
    assert marked.mark not in done.stdout and CARD not in done.stdout
    only_cards = cli("masking", "preview", path, "--kind", "card", "--json").stdout
    assert marked.address in only_cards and CARD not in only_cards
