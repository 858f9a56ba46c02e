from datetime import UTC, datetime

from standardwebhooks import Webhook

from evalfleet.v1.alerts_pb2 import AlertRule, DestinationTarget
from tests.fleet.alerts.conftest import VALUE
from tests.support.commands import Process
from tests.support.common import an_eval, cli, document, event, eventually, json_lines
from tests.support.scripted import Reply, Scripted
from tests.support.worker_protocol import ByHand


def score(client, session_id, value):
    end = event("agent_end", datetime.now(UTC).isoformat(), value=value)
    client.submit(document(session_id, end), wait=True)


def test_two_servers_fire_once_and_resolve_once_though_one_is_killed(tmp_path, postgres):
    taken, refusing = [], True

    def script(request):
        if refusing:
            return Reply("a private page", 503)
        taken.append(request)
        return Reply()

    with Scripted(script) as receiver:
        flags = "--database-url", postgres.new_database()
        env = {"EVALFLEET_DESTINATION_HOSTS": receiver.host, "EVALFLEET_ALERT_SECONDS": "0.1"}
        env |= {"EVALFLEET_ADMIN_KEY": "k" * 32}
        with Process(tmp_path, *flags, env=env) as one, Process(tmp_path, *flags, env=env) as two:
            first, second = one.client(), two.client()
            first.deploy(an_eval("quality", VALUE))
            target = DestinationTarget(name="hook", kind="webhook", url=f"{receiver.url}/t0ken")
            secret = first.create_destination(target).secret
            second.create_alert(
                AlertRule(name="drop", key="quality", below=0.5, destinations=["hook"])
            )
            score(first, "bad", 0)
            eventually(lambda: any(each.error for each in second.list_deliveries("hook")))
            one.child.kill()
            score(second, "good", 1)
            eventually(lambda: not second.get_alert("drop").firing)
            refusing = False
            eventually(lambda: not second.list_destinations()[0].waiting)
            sent = [change.type for change in second.list_alert_changes("drop") if change.type]
            assert sent == ["alert.resolved", "alert.firing"]
            listed = f"{second.list_destinations()}{list(second.list_deliveries('hook'))}"
            shown = listed + one.log_path.read_text() + two.log_path.read_text()
    bodies = [Webhook(secret).verify(each.body, dict(each.headers)) for each in taken]
    assert [body["type"] for body in bodies] == ["alert.firing", "alert.resolved"]
    assert len({each.headers["webhook-id"] for each in receiver.requests}) == 2
    assert bodies[0]["data"]["link"].startswith((one.started["http"], two.started["http"]))
    assert not [text for text in (secret, "t0ken", "private") if text in shown]


def test_the_commands_take_an_alert_from_its_destination_to_its_delivery(sqlite_tenant):
    tenant = sqlite_tenant

    def run(words):
        return cli(*words.split(), env=tenant.env)

    tenant.client.deploy(an_eval("quality", VALUE))
    score(tenant.client, "s1", 0.49999)
    made = run(f"destinations create hook --kind webhook --url {tenant.receiver_url}/t0ken")
    assert made.stdout.startswith("whsec_")
    assert run("destinations test hook").returncode == 0
    rule = "alerts create drop --key quality --below 0.5 --destination hook"
    assert "it would have fired 1 time" in run(f"{rule} --preview").stderr
    assert run(rule).stdout == "made drop: mean of quality below 0.5 over 60 minutes, to hook\n"
    eventually(lambda: len(list(tenant.client.list_deliveries("hook", state="delivered"))) == 2)
    assert run("alerts list").stdout.split()[5:9] == ["drop", "firing", "0.49999", "1"]
    assert "was 0.49999 over 1 session" in run("alerts history drop").stdout
    sent = json_lines(run("destinations deliveries hook --json"))
    assert [each["type"] for each in sent] == ["alert.firing", "test"]
    refused = run("destinations delete hook")
    assert refused.returncode == 2 and "the alert 'drop' goes there" in refused.stderr


def test_over_http_what_was_read_can_be_sent_back_until_it_is_stale(sqlite_tenant):
    http, url = sqlite_tenant.http, f"{sqlite_tenant.receiver_url}/t0ken"
    made = http.post("/v1/destinations", json={"name": "a b", "kind": "webhook", "url": url})
    assert made.status_code == 201 and made.json()["secret"].startswith("whsec_")
    keyed = {"name": "lf", "kind": "langfuse", "url": url, "api_key": "t0ken"}
    assert "needs `public_key`" in http.post("/v1/destinations", json=keyed).json()["error"]
    http.post("/v1/destinations", json=keyed | {"public_key": "pk"}).raise_for_status()
    listed = http.get("/v1/destinations").text
    assert "lf" in listed and "t0ken" not in listed and "whsec" not in listed
    rule = {"name": "drop", "key": "quality", "below": 0.5, "destinations": ["a b"]}
    read = http.post("/v1/alerts", json=rule).json()
    assert http.put("/v1/alerts/drop", json=read | {"below": 0.4}).json()["revision"] == 2
    assert http.put("/v1/alerts/drop", json=read).json()["reason"] == "stale_revision"
    assert http.put("/v1/alerts/drop", json=rule).json()["below"] == 0.5
    assert http.post("/v1/alerts", json=rule | {"window": 5}).status_code == 400


def test_the_command_and_both_apis_say_that_an_alert_is_blind(sqlite_tenant):
    client = sqlite_tenant.client
    client.deploy(an_eval("quality", VALUE))
    for number, value in enumerate([0, None, None]):
        score(client, f"s{number}", value)
    client.create_alert(AlertRule(name="drop", key="quality", below=0.5))
    eventually(lambda: client.get_alert("drop").state == "blind")
    read = sqlite_tenant.http.get("/v1/alerts/drop").json()
    assert read["firing"] and "2 of 3 runs in scope" in read["explanation"]
    listed = cli("alerts", "list", env=sqlite_tenant.env).stdout
    assert "blind (firing)" in listed and "(2 failed)" in listed


def test_a_workers_eval_bounds_the_threshold_and_its_unseen_runs_blind(sqlite_tenant):
    client, worker = sqlite_tenant.client, ByHand(sqlite_tenant.http)
    worker.register()
    refused = sqlite_tenant.http.post("/v1/alerts", json={"name": "a", "key": "judge", "below": 90})
    assert refused.status_code == 400 and "runs from 0 to 1" in refused.json()["error"]
    client.submit(document("s", event("agent_end", datetime.now(UTC).isoformat())))
    eventually(worker.claim)
    unseen = worker.pairs[0] | {"reason_code": "not_recorded_text"}
    worker.plan(selected=[], skipped=[unseen]).raise_for_status()
    client.create_alert(AlertRule(name="a", key="judge", below=0.9))
    eventually(lambda: client.get_alert("a").state == "blind")
    assert client.get_alert("a").reading.unseen == 1
