import gzip
import json
import math
import socket

import pytest

from tests.support.commands import Process
from tests.support.common import SPIN, an_eval, document, event, eventually, flat, spinning

COUNT = an_eval("count", "EvalResult(metrics={'count': session.event_count})", result="metric")


def post(tenant, *events):
    body = "\n".join(map(json.dumps, events))
    return tenant.http.post("/events", content=body).raise_for_status().json()


def counts(tenant, at_least):
    """How many events each evaluation saw, oldest first, once there are so many."""

    def found():
        rows = tenant.http.get("/v1/evaluations").json()["evaluations"]
        return len(rows) >= at_least and [row["scores"]["count"] for row in reversed(rows)]

    return eventually(found)


def jobs(tenant, **query):
    return tenant.http.get("/evaluation-jobs", params=query).json()["jobs"]


def test_a_running_session_is_not_scored_and_a_resumed_one_is_scored_again(tenant):
    tenant.client.deploy(COUNT)
    helper = flat("agent_start", 1, agent_id="sub", parent_id="agent")
    post(tenant, flat("agent_start"), helper)
    post(tenant, flat("agent_end", 2, agent_id="sub"))
    assert jobs(tenant) == tenant.http.get("/evaluations").json()["evaluations"] == []
    assert "has not ended" in tenant.client.explain("s1").verdicts[0].detail
    post(tenant, flat("agent_end", 3))
    assert counts(tenant, 1) == [4]
    post(tenant, flat("agent_start", 4))
    assert jobs(tenant) == []
    post(tenant, flat("agent_end", 5))
    assert counts(tenant, 2) == [4, 6]
    queued = tenant.http.post("/sessions/s1/re-evaluate")
    assert (queued.status_code, queued.json()["session_id"]) == (202, "s1")
    assert counts(tenant, 3) == [4, 6, 6]
    assert tenant.http.post("/sessions/other/re-evaluate").status_code == 404


def test_a_job_under_way_is_listed_and_refuses_another(tenant):
    tenant.client.deploy(an_eval("slow", SPIN, timeout_seconds=60))
    post(tenant, flat("agent_end"))
    assert [job["status"] for job in jobs(tenant, status="pending")] == ["pending"]
    assert jobs(tenant, status="polling") == []
    assert tenant.http.get("/evaluation-jobs?status=done").status_code == 400
    assert tenant.http.post("/sessions/s1/re-evaluate").status_code == 409
    eventually(lambda: spinning(tenant.server.child.pid))
    tenant.client.update_eval("slow", enabled=False)
    [row] = eventually(lambda: tenant.http.get("/evaluations").json()["evaluations"], 50)
    assert [run["status"] for run in row["runs"]] == ["cancelled"]


def test_silence_ends_a_session_each_time(tmp_path, database_flags, as_operator):
    with Process(tmp_path, "--inactivity-seconds", "0.3", *database_flags) as server:
        tenant = as_operator(server)
        tenant.client.deploy(COUNT)
        post(tenant, flat("step"))
        assert counts(tenant, 1) == [1]
        post(tenant, flat("step", 1))
        assert counts(tenant, 2) == [1, 2]
        assert tenant.http.get("/config").json()["inactivity_timeout_secs"] == 0.3


def test_a_batch_sent_twice_stores_nothing_twice_and_payloads_stay_exact(tenant):
    awkward = {"text": "\0\ud83d", "big": 2**64 + 1, "nan": math.nan}
    batch = flat("a", **awkward), flat("a", n=1), flat("a", n=1.0), flat("a", n=True)
    assert post(tenant, *batch) == {"accepted": 4, "duplicates": 0, "skipped": 0}
    reordered = [dict(reversed(each.items())) for each in batch]
    again = tenant.http.post("/v1/events", content=json.dumps([*reordered, flat("b")]))
    assert again.json() == {"accepted": 1, "duplicates": 4, "skipped": 0}
    listed = tenant.http.get("/events", params={"order": "asc"}).json()["events"]
    exported = tenant.http.get("/sessions/s1/export").json()["events"]
    assert repr(listed[0]["payload"]) == repr(exported[0]["payload"]) == repr(awkward)
    assert [each["id"] for each in exported] == [1, 2, 3, 4, 5]


@pytest.mark.parametrize(
    ("body", "mentions"),
    [
        (json.dumps(document()), "a whole session"),
        (json.dumps(flat("a")) + "\n\n{torn", "line 3: not JSON"),
        (
            json.dumps(flat("a")) + "\n" + json.dumps(flat("a") | {"timestamp": 5}),
            "line 2: timestamp",
        ),
        (json.dumps([flat("a"), {"type": "a"}]), "item 2: session_id is missing"),
        ("[" * 100_000, "nested deeper"),
    ],
    ids=range(5),
)
def test_one_bad_event_refuses_the_batch_and_is_named(sqlite_tenant, body, mentions):
    answer = sqlite_tenant.http.post("/events", content=body)
    assert (answer.status_code, mentions in answer.json()["error"]) == (400, True)
    assert sqlite_tenant.http.get("/events").json() == {"events": [], "next_cursor": None}


def test_a_body_past_the_limit_is_refused_before_it_is_sent(sqlite_tenant):
    address = sqlite_tenant.http.base_url
    with socket.create_connection((address.host, address.port)) as connection:
        head = f"POST /events HTTP/1.1\r\nHost: a\r\nAuthorization: Bearer {sqlite_tenant.key}\r\n"
        connection.sendall(f"{head}Content-Length: {25 * 2**20 + 1}\r\n\r\n".encode())
        assert connection.recv(100).startswith(b"HTTP/1.1 413")
    unannounced = iter([b" " * 2**20] * 3)
    assert sqlite_tenant.http.post("/v1/dashboards", content=unannounced).status_code == 413


def test_a_session_that_outgrows_the_limit_keeps_its_events_and_is_explained(sqlite_tenant):
    tenant = sqlite_tenant
    tenant.client.deploy(COUNT)
    for second in range(2):
        post(tenant, flat("step", second, text="x" * 13 * 2**20))
    post(tenant, flat("agent_end", 3))
    assert jobs(tenant) == []
    assert "25 MiB" in tenant.client.explain("s1").verdicts[0].detail
    [row] = tenant.http.get("/evaluations?latest_per_session=true").json()["evaluations"]
    assert (row["status"], row["scores"], "25 MiB" in row["error"]) == ("error", {}, True)
    assert tenant.http.get("/v1/sessions").json()["sessions"][0]["state"] == "too_large"
    said = {"organisation": tenant.name, "session_id": "s1", "reason": "session_too_large"}
    assert any(said.items() <= line.items() for line in tenant.server.log())
    assert len(list(tenant.client.list_events(session_id="s1"))) == 3


def test_filters_and_paging_over_flat_events_and_documents(tenant):
    post(tenant, *(flat("ab"[n % 2], n, n=n) for n in range(5)), flat("a", 9, agent_id="sub", n=5))
    events = event("a", "2026-05-10T12:00:20Z", n=6), event("B", "2026-05-10T12:00:21Z", n=7)
    tenant.client.submit(document("whole", *events, environment="dev"))

    def found(**query):
        seen, cursor = [], ""
        while cursor is not None:
            page = tenant.http.get("/events", params=query | {"cursor": cursor, "limit": 3}).json()
            seen += [each["payload"]["n"] for each in page["events"]]
            cursor = page["next_cursor"]
            assert cursor is None or cursor == page["events"][-1]["id"]
        return seen

    assert found(order="asc") == found(order="sideways")[::-1] == list(range(8))
    assert found(event_type="b,other") == [3, 1]
    assert found(session_id="whole") == found(environment="dev,other") == [7, 6]
    assert found(agent_id="sub") == found(agent_id="sub,other") == [5]
    assert found(session_id="s1, whole") == found(agent_id="agent,sub") == found()
    assert found(search='"N":6') == [] and found(search=[":6", ":3"]) == [6, 3]
    assert found(ts_from="2026-05-10T14:00:04+02:00", ts_to="2026-05-10T12:00:20Z") == [6, 5, 4]


def test_an_export_is_a_download_whatever_the_sessions_name(sqlite_tenant):
    post(sqlite_tenant, flat("a", session_id='a/b";é'))
    answer = sqlite_tenant.http.get("/sessions/a%2Fb%22%3B%C3%A9/export")
    assert answer.json()["session_id"] == 'a/b";é'
    assert answer.headers["content-disposition"] == (
        'attachment; filename="session-a_b___.json";'
        " filename*=UTF-8''session-a%2Fb%22%3B%C3%A9.json"
    )


def test_a_name_with_a_comma_is_found_and_search_ignores_case(tenant):
    post(tenant, flat("a", session_id="x,y", text='Say "Größe"'), flat("a", session_id="x"))

    def found(**query):
        return [
            each["session_id"] for each in tenant.http.get("/events", params=query).json()["events"]
        ]

    assert (found(session_id="x,y"), found(search='"GRÖSSE')) == (["x,y", "x"], ["x,y"])
    assert [each.session_id for each in tenant.client.list_events(search=["say"])] == ["x,y"]


def test_a_search_reads_a_bounded_amount_for_each_page(sqlite_tenant):
    post(sqlite_tenant, flat("a", text="needle"))
    post(sqlite_tenant, *(flat("b", n, text="x" * 2**20) for n in range(20)))
    first = sqlite_tenant.http.get("/events?search=needle").json()
    rest = sqlite_tenant.http.get(f"/events?search=needle&cursor={first['next_cursor']}").json()
    assert (first["events"], len(rest["events"]), rest["next_cursor"]) == ([], 1, None)


def test_unknown_parameters_are_named(sqlite_tenant):
    for path in "/events", "/v1/sessions", "/evaluations", "/evaluations/aggregate":
        answer = sqlite_tenant.http.get(path, params={"agent": "a", "agent_id": "a", "é\n": ""})
        assert answer.json()["ignored"] == ["agent", "é\n"]
        assert answer.headers["x-ignored-parameters"] == "agent,%C3%A9%0A"


def test_gzip_is_read_and_the_limit_applies_to_what_comes_out(sqlite_tenant):
    def send(path, body):
        return sqlite_tenant.http.post(path, content=body, headers={"content-encoding": "gzip"})

    packed = gzip.compress(json.dumps(flat("a")).encode())
    assert send("/events", packed).json()["accepted"] == 1
    assert send("/evaluate", gzip.compress(json.dumps(document("d")).encode())).status_code == 200
    assert send("/events", packed[:-9]).json()["reason"] == "invalid_gzip"
    bomb = gzip.compress(b" " * (25 * 2**20 + 1))
    assert [send(path, bomb).status_code for path in ("/events", "/evaluate")] == [413, 413]
