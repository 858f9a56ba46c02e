"""Every RPC, found from the descriptors. A new one fails here until it has a row in `NEEDS`.

One that changes the database fails too, unless it adds to the audit trail or is in `UNRECORDED`.
"""

import importlib
import pkgutil
import warnings
from contextlib import nullcontext
from datetime import UTC, datetime

import grpc
import pytest
from google.protobuf.message_factory import GetMessageClass
from opentelemetry.proto.collector.logs.v1 import logs_service_pb2
from opentelemetry.proto.collector.metrics.v1 import metrics_service_pb2
from opentelemetry.proto.collector.trace.v1 import trace_service_pb2

import evalfleet.v1
from evalfleet.v1.alerts_pb2 import AlertRule, DestinationTarget
from evalfleet.v1.backfills_pb2 import BackfillScope
from fleet.core.access import PERMISSIONS, ROLES
from sandbox.sessions.model import json_bytes
from tests.support.common import an_eval, document, event, eventually
from tests.support.recording import recording_its_changes
from tests.support.worker_protocol import ByHand

METHODS = {
    method.name: method
    for module in pkgutil.iter_modules(evalfleet.v1.__path__)
    if module.name.endswith("_pb2")
    for service in importlib.import_module(
        f"evalfleet.v1.{module.name}"
    ).DESCRIPTOR.services_by_name.values()
    for method in service.methods
} | {
    name: service.methods_by_name["Export"]
    for module in (trace_service_pb2, logs_service_pb2, metrics_service_pb2)
    for name, service in module.DESCRIPTOR.services_by_name.items()
}
NEEDS = {
    name: permissions.split()
    for permissions, names in {
        "evaluations:read": """CheckEval GetEval ListEvals ListRuns GetEvaluation WatchEvaluations
            ExplainSession FormatEval ListRecipes NewEval ListEvaluations AggregateEvaluations
            ListEnvironments ListJobs ListFeedback GetAgreement CountFindings""",
        "events:read": "GetProfile ListEvents ExportSession ListSessions",
        "evaluations:read events:read": "LintEval",
        "evaluations:trigger": """ReEvaluateSession PreviewBackfill StartBackfill GetBackfill
            ListBackfills CancelBackfill""",
        "events:write": """SubmitSession SubmitSessions AddEvents TraceService LogsService
            MetricsService""",
        "feedback:write": "AddFeedback WithdrawFeedback",
        "evaluations:score": "ScoreSession",
        "evaluations:run": "GetAssignmentViews",
        "events:delete": "DeleteSession PreviewDeletion",
        "evals:write": "UpdateEval",
        "evals:write events:read": "DeployEval TryEval DraftEval FixEval CompareEvals",
        "alerts:read": "GetAlert ListAlerts ListAlertChanges ListDestinations ListDeliveries",
        "alerts:read evaluations:read": "PreviewAlert",
        "alerts:write evaluations:read": """CreateAlert UpdateAlert DeleteAlert CreateDestination
            UpdateDestination DeleteDestination TestDestination""",
        "masking:write": "GetMasking SetMasking",
        "keys:write": "CreateKey ListKeys RevokeKey",
        "members:write": "ListMembers",
        " ".join(["members:write", *ROLES["viewer"]]): "AddMember RemoveMember",
        " ".join(["members:write", *ROLES["reviewer"]]): "SetMemberRole",
        "audit:read": "ListAuditEntries",
        "": "CreateOrganisation ListOrganisations",
    }.items()
    for name in names.split()
}
# Ingest, scoring and leases are kept out of the audit trail.
UNRECORDED = "SubmitSession SubmitSessions AddEvents TraceService LogsService AddFeedback".split()
SECRET = "confidential"
SCOPE = BackfillScope(
    since=datetime(2026, 5, 1, tzinfo=UTC), until=datetime(2026, 6, 1, tzinfo=UTC)
)


def furnish(tenant):
    """Gives the tenant one of everything, and returns request fields that name it all."""
    client = tenant.client
    client.deploy(an_eval(name=SECRET, code=f"EvalResult(score=Score(1), summary='{SECRET}')"))
    session = document("s1", event(SECRET, text=SECRET), agent_id=SECRET, environment=SECRET)
    client.submit(document(SECRET, attributes={"user_id": "u7"}), wait=True)
    evaluation_id = client.submit(session, wait=True).evaluation_id
    backfill_id = client.start_backfill(SCOPE).backfill_id
    eventually(lambda: client.get_backfill(backfill_id).HasField("finished_at"))
    client.add_feedback({"session_id": "s1", "name": "ours", "value": SECRET, "note": SECRET})
    hook = {"kind": "webhook", "url": f"{tenant.receiver_url}/{SECRET}"}
    client.create_destination(DestinationTarget(name="ours", **hook))
    client.create_alert(AlertRule(name="ours", key="check", below=0.5, agent_id=SECRET))
    with warnings.catch_warnings(action="ignore"):  # It says that there is no provider.
        client.add_member("viewer", group=SECRET)
        client.add_member("viewer", email="ours@example.com")
    return {
        "email": "ours@example.com",
        "role": "reviewer",
        "AddMember": {"email": "new@example.com", "role": "viewer"},
        "rule": AlertRule(name="new", key="check", below=0.5),
        "CreateDestination": {"target": DestinationTarget(name="new", **hook)},
        "target": DestinationTarget(name="ours", events=["run.not_passed"], **hook),
        "ListAuditEntries": {"target": "", "session_id": "", "attributes": ""},
        "eval": an_eval("theirs", "EvalResult(score=Score(1), summary=str(session))"),
        "new_eval": an_eval(),
        "description": "count the events",
        "recipe": "valid_json",
        "GetAgreement": {"eval_key": "check", "against": "verdict"},
        "key": "check",
        "session_id": "s1",
        "session_json": json_bytes(document("theirs")),
        "feedback_json": json_bytes({"session_id": "s1", "name": "ours", "value": True}),
        "evaluation_id": evaluation_id,
        "evaluation_ids": [evaluation_id],
        "scope": SCOPE,
        "backfill_id": backfill_id,
        "key_id": client.create_key(SECRET, ["events:read"]).key.key_id,
        "attributes": "user_id:u7",
        "name": "ours",
        "permissions": ["keys:write"],
    }


def call(server, name, values, key):
    """The status, and all that came back."""
    method, values = METHODS[name], values | values.get(name, {})
    fields = {k: v for k, v in values.items() if k in method.input_type.fields_by_name}
    request = GetMessageClass(method.input_type)(**fields).SerializeToString()
    metadata = [("authorization", f"Bearer {key}")] if key else []
    with grpc.insecure_channel(server.started["grpc"]) as channel:
        rpc = channel.stream_stream(f"/{method.containing_service.full_name}/{method.name}")
        try:
            return "OK", b"".join(rpc(iter([request]), metadata=metadata))
        except grpc.RpcError as error:
            return error.code().name, error.details().encode()


def everything(client):
    listings = client.list_evals, client.list_runs, client.list_backfills
    keys = [(key.key_id, key.state) for key in client.list_keys()]
    with warnings.catch_warnings(action="ignore"):
        accounts = keys, client.list_members()
    listings += client.list_feedback, client.list_audit_entries
    alerts = [(each.rule, each.revision) for each in client.list_alerts()]
    alerting = alerts, client.list_destinations(), list(client.list_deliveries("ours"))
    return [list(listing()) for listing in listings], client.explain("s1"), alerting, accounts


def test_every_rpc_is_listed():
    assert set(METHODS) == set(NEEDS) > set(UNRECORDED)


def test_a_change_without_an_entry_is_noticed(sqlite_tenant):
    watching = recording_its_changes(sqlite_tenant.server, sqlite_tenant.name, "submit")
    with pytest.raises(AssertionError, match=r"sessions.*unrecorded"), watching:
        sqlite_tenant.client.submit(document())


@pytest.mark.parametrize("name", METHODS)
def test_it_needs_a_key_with_its_permissions_and_records_its_changes(sqlite_tenant, name):
    tenant, values = sqlite_tenant, furnish(sqlite_tenant)
    if name == "GetAssignmentViews":
        (worker := ByHand(tenant.http)).register()
        tenant.client.submit(document("leased"), wait=True)
        values["assignment_id"] = worker.claim()["assignment_id"]
    for key in None, "wrong":
        assert call(tenant.server, name, values, key)[0] == "UNAUTHENTICATED"
    for lacking in NEEDS[name] or ["nothing that a tenant can have"]:
        instead = {"evaluations:read"} if name in ("GetBackfill", "ListBackfills") else set()
        key = tenant.key_with(*set(PERMISSIONS) - {lacking} - instead)
        assert call(tenant.server, name, values, key)[0] == "PERMISSION_DENIED"
    values["key_id"] = tenant.client.create_key("weak", ["keys:write"]).key.key_id
    enough = tenant.key_with(*NEEDS[name]) if NEEDS[name] else tenant.server.key
    organisation = values["name"] if name == "CreateOrganisation" else tenant.name
    watching = recording_its_changes(tenant.server, organisation, name)
    with nullcontext() if name in UNRECORDED else watching:
        assert call(tenant.server, name, values, enough)[0] == "OK"


def test_another_organisation_sees_and_touches_nothing(tenant, new_tenant):
    values = furnish(tenant)
    before = everything(tenant.client)
    private = [SECRET, tenant.name, values["evaluation_id"], values["backfill_id"]]
    for name in METHODS:
        for extra in {}, {"organisation": tenant.name}:
            stranger = new_tenant(tenant.server)
            status, answer = call(tenant.server, name, values | extra, stranger.key)
            assert status in ("OK", "NOT_FOUND", "PERMISSION_DENIED", "FAILED_PRECONDITION"), name
            leaks = [text for text in private if text.encode() in answer]
            assert not leaks or (status == "NOT_FOUND" and SECRET not in leaks), name
    assert everything(tenant.client) == before
