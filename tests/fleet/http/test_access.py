"""Every API route, from the app's own table. A new one fails here until it has a row in `NEEDS`.

One that changes the database fails too, unless it adds to the audit trail or is in `UNRECORDED`.
"""

import os
import subprocess
import sys
from contextlib import nullcontext
from pathlib import Path
from types import SimpleNamespace

import httpx
from fastapi.routing import iter_route_contexts

from fleet.core.access import PERMISSIONS
from fleet.http.app import api_app
from tests.fleet.grpc.test_access import SECRET, everything, furnish
from tests.support.common import document, flat
from tests.support.recording import recording_its_changes
from tests.support.worker_protocol import ByHand

ROUTES = sorted(
    (method, route.path.replace(":path", ""))
    for route in iter_route_contexts(api_app(SimpleNamespace()).routes)
    for method in route.methods - {"HEAD"}
)
OPEN = {"/health", "/ready", "/openapi.json"}
NEEDS = {
    "GET /evaluations": "evaluations:read",
    "GET /evaluations/aggregate": "evaluations:read",
    "GET /evaluations/environments": "evaluations:read",
    "GET /evaluation-jobs": "evaluations:read",
    "GET /sessions": "events:read",
    "DELETE /sessions/{session_id}": "events:delete",
    "POST /sessions": "events:write",
    "POST /score": "evaluations:score",
    "POST /traces": "events:write",
    "POST /logs": "events:write",
    "POST /metrics": "events:write",
    "GET /feedback": "evaluations:read",
    "POST /feedback": "feedback:write",
    "DELETE /feedback": "feedback:write",
    "GET /events": "events:read",
    "POST /events": "events:write",
    "GET /sessions/{session_id}/export": "events:read",
    "POST /sessions/{session_id}/re-evaluate": "evaluations:trigger",
    "GET /findings": "evaluations:read",
    "GET /agreement": "evaluations:read",
    "GET /audit": "audit:read",
    "GET /config": "evaluations:read",
    "POST /evaluate": "events:write evaluations:read",
    "GET /evaluate/{job_id}": "evaluations:read",
    "GET /dashboards": "dashboards:read evaluations:read",
    "POST /dashboards": "dashboards:write",
    "GET /dashboards/{dashboard_id}": "dashboards:read evaluations:read",
    "PUT /dashboards/{dashboard_id}": "dashboards:write",
    "DELETE /dashboards/{dashboard_id}": "dashboards:delete",
    "POST /alerts/preview": "alerts:read evaluations:read",
    "GET /alerts/{name}/history": "alerts:read",
    "POST /destinations/{name}/test": "alerts:write evaluations:read",
    "GET /destinations/{name}/deliveries": "alerts:read",
} | {
    route.replace("THINGS", things): permissions
    for things in ("alerts", "destinations")
    for route, permissions in {
        "GET /THINGS": "alerts:read",
        "GET /THINGS/{name}": "alerts:read",
        "POST /THINGS": "alerts:write evaluations:read",
        "PUT /THINGS/{name}": "alerts:write evaluations:read",
        "DELETE /THINGS/{name}": "alerts:write evaluations:read",
    }.items()
}
# Ingest and scoring are kept out of the audit trail. So are the leases under /v1/evaluator/.
UNRECORDED = {
    "POST /events",
    "POST /sessions",
    "POST /traces",
    "POST /logs",
    "POST /evaluate",
    "POST /feedback",
}


def is_unrecorded(method, path):
    return path.startswith("/v1/evaluator/") or f"{method} {path.removeprefix('/v1')}" in UNRECORDED


def place_in_order(route):
    """Ingest comes late, as rows go on changing after its answer. Leases need their session."""
    return (
        route == ("DELETE", "/v1/sessions/{session_id}"),
        is_unrecorded(*route),
        "DELETE" in route,
    )


def needs(method, path):
    of_a_worker = path.startswith("/v1/evaluator/")
    return (
        "evaluations:run" if of_a_worker else NEEDS[f"{method} {path.removeprefix('/v1')}"]
    ).split()


def furnished(tenant):
    """A function that calls a route with the ids of this tenant's things, and someone's key."""
    ids = {"session_id": "s1", "job_id": furnish(tenant)["evaluation_id"]}
    ids |= tenant.http.post("/v1/dashboards", json={"name": SECRET}).json()
    worker = ByHand(tenant.http)
    worker.register()
    tenant.client.submit(document("leased", agent_id=SECRET), wait=True)
    ids |= worker.claim() | {"session_id": "s1"}  # Deleting that one leaves the assignment.
    ids["run_id"] = worker.plan().json()["runs"][0]["evaluation_run_id"]
    of_worker = (
        worker.base | worker.result() | {"capacity": 1, "selected": worker.pairs, "skipped": []}
    )
    of_worker["runs"] = [{"evaluation_run_id": ids["run_id"]}]
    bodies = {"events": [flat("a", session_id="new")], "evaluate": document("other"), "traces": {}}
    bodies |= dict.fromkeys(("sessions", "score"), document("whole"))
    lease = {"X-FailproofAI-Worker-Id": "w1", "X-FailproofAI-Lease-Generation": "1"}
    keyless = httpx.Client(base_url=tenant.http.base_url, headers=lease, timeout=60, verify=False)

    ids["name"] = "ours"

    def call(method, path, key):
        body = {"name": "x"} if "dashboards" in path else bodies.get(path.split("/")[-1], of_worker)
        name = "ours" if method == "PUT" else "new"
        if "alerts" in path:
            body = {"name": name, "key": "check", "below": 0.5}
        elif "destinations" in path:
            body = {"name": name, "kind": "webhook", "url": tenant.receiver_url}
        elif "agreement" in path:
            path += "?eval_key=check&against=verdict"
        elif "feedback" in path:
            body = {"session_id": "s1", "name": "ours", "value": True}
            path += "?session_id=s1&name=ours"
        headers = {"authorization": f"Bearer {key}"} if key else {}
        return keyless.request(method, path.format(**ids), json=body, headers=headers)

    return call


def test_each_route_needs_a_key_with_its_permissions_and_records_its_changes(sqlite_tenant):
    call = furnished(sqlite_tenant)
    lacking = {name: sqlite_tenant.key_with(*set(PERMISSIONS) - {name}) for name in PERMISSIONS}
    assert len(ROUTES) > 30
    for method, path in sorted(ROUTES, key=place_in_order):
        if path in OPEN:
            assert call(method, path, None).status_code == 200
            continue
        assert [call(method, path, key).status_code for key in (None, "wrong")] == [401, 401], path
        for name in needs(method, path):
            assert call(method, path, lacking[name]).status_code == 403, path
        enough = sqlite_tenant.key_with(*needs(method, path))
        watching = recording_its_changes(sqlite_tenant.server, sqlite_tenant.name, (method, path))
        with nullcontext() if is_unrecorded(method, path) else watching:
            answer = call(method, path, enough)
        assert answer.is_success or "under_way" in answer.text, (path, answer.text)


def test_another_organisation_sees_and_touches_nothing(tenant, new_tenant):
    call = furnished(tenant)

    def state():
        lists = "/v1/dashboards", "/evaluation-jobs", "/events"
        return everything(tenant.client), [tenant.http.get(path).json() for path in lists]

    before = state()
    for method, path in ROUTES:
        answer = call(method, path, new_tenant(tenant.server).key)
        assert SECRET not in answer.text and answer.status_code < 500, path
        assert answer.status_code == 404 or "{" not in path, path
    assert state() == before


def test_schemathesis_finds_no_server_error(tenant, tmp_path):
    """FUZZ_EXAMPLES raises the number of requests for each route."""
    furnish(tenant)
    options = f"""--checks not_a_server_error --phases fuzzing --seed 1 --generation-database none
        --max-examples {os.environ.get("FUZZ_EXAMPLES", 6)} --suppress-health-check all"""
    command = [Path(sys.executable).with_name("schemathesis"), "run", *options.split()]
    command += [f"{tenant.http.base_url}/openapi.json", "-H", f"Authorization: Bearer {tenant.key}"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-4000:]
    assert not [row for row in tenant.server.log() if row["level"] == "error"]
