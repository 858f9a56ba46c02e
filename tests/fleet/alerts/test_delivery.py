import base64
from datetime import timedelta
from email.utils import format_datetime
from itertools import pairwise

import pytest
from standardwebhooks import Webhook, WebhookVerificationError

from fleet.alerts import delivery, sending
from fleet.alerts.destinations import Target
from fleet.alerts.hosts import Hosts
from fleet.app.settings import Settings, load
from fleet.core import limits
from fleet.core.clock import now
from fleet.core.errors import CannotStart
from fleet.store.alerts import outbox
from tests.fleet.alerts.conftest import VALUE
from tests.support.local import refusal
from tests.support.scripted import HANG, HANG_UP, Reply, Scripted
from tests.support.stored_rows import tables_that_hold

PASSES = """EvalResult(assertions={'polite': Assertion(
    session.events[0].payload['value'] > 0, description=session.session_id)})"""
COMPLETED = ["evaluation.completed"]


def test_a_webhook_is_signed_and_gets_what_it_asked_for(watched, new_local, new_watched):
    secret = watched.destination(events=[*COMPLETED, "run.not_passed"])
    watched.destination("quiet")
    watched.local.deploy("polite", PASSES, result="assertion")
    new_watched(new_local()).add(0)
    watched.add(1, 0)
    requests = watched.deliver()
    bodies = [Webhook(secret).verify(each.body, dict(each.headers)) for each in requests]
    assert sorted((body["type"], body["data"]["session_id"]) for body in bodies) == [
        ("evaluation.completed", "s1"),
        ("evaluation.completed", "s2"),
        ("run.not_passed", "s2"),
    ]
    assert {"quality": 0, "polite": 0} in [body["data"].get("scores") for body in bodies]
    assert {each.path for each in requests} == {"/hook"}
    with pytest.raises(WebhookVerificationError):
        Webhook(secret).verify(requests[0].body + b" ", dict(requests[0].headers))


def test_users_text_cannot_mention_or_link_in_slack(watched):
    watched.destination(kind="slack", events=["run.not_passed"])
    watched.local.deploy("polite", PASSES, result="assertion")
    watched.add(0, session_id="<!channel> <http://a|b> *x* &amp;")
    [request] = watched.deliver()
    text, link = (block["text"] for block in request.json["blocks"])
    escaped = "&lt;!channel&gt; &lt;http://a|b&gt; *x* &amp;amp;"
    assert text["type"] == "plain_text" and escaped in text["text"] and "<" not in text["text"]
    assert (request.json["text"], request.json["mrkdwn"]) == (text["text"], False)
    assert [link["text"].count(mark) for mark in "<|> "] == [1, 1, 1, 2]


def test_phoenix_and_langfuse_follow_the_current_score(watched):
    local = watched.local
    watched.destination("phoenix", "phoenix", api_key="px", url=f"{watched.receiver.url}/px/")
    watched.destination("langfuse", "langfuse", api_key="sk", public_key="pk")

    def sent():
        langfuse, phoenix = sorted(watched.deliver(), key=lambda request: request.path)
        assert phoenix.path == "/px/v1/session_annotations?sync=true"
        assert phoenix.headers["authorization"] == "Bearer px"
        assert langfuse.headers["authorization"] == f"Basic {base64.b64encode(b'pk:sk').decode()}"
        [annotation] = phoenix.json["data"]
        identity = [annotation[name] for name in ("session_id", "name", "identifier")]
        assert identity == ["s1", "quality", "evalfleet"]
        return annotation["result"], langfuse

    watched.add(0.25)
    result, first = sent()
    assert (result["score"], first.path) == (0.25, "/langfuse/api/public/scores")
    wanted = {"sessionId": "s1", "value": 0.25, "dataType": "NUMERIC", "environment": "production"}
    assert wanted.items() <= first.json.items()

    local.deploy("quality", "EvalResult(assertions={'quality': True})", "2", result="assertion")
    local.re_evaluate()
    local.work()
    result, second = sent()
    assert (result["score"], result["label"]) == (1, "passed")
    assert [second.json[name] for name in ("id", "value", "dataType")] == [
        first.json["id"],
        1,
        "BOOLEAN",
    ]

    local.deploy("quality", VALUE, "3", condition="False")
    local.re_evaluate()
    local.work()
    result, third = sent()
    assert "score" not in result
    assert (third.method, third.path) == ("DELETE", f"{first.path}/{first.json['id']}")


def test_a_score_that_was_held_up_never_replaces_a_newer_one(watched):
    watched.destination(kind="phoenix")
    watched.script = lambda _: Reply(status=404)
    watched.add(0.25, session_id="a")
    watched.deliver()
    assert "Phoenix has no session with this id" in watched.deliveries()[0].error
    watched.add(0.75, session_id="a")
    watched.script = lambda _: Reply()
    assert {r.json["data"][0]["result"]["score"] for r in watched.deliver(after=3)} == {0.75}


def test_content_that_comes_back_sends_its_old_score_again(watched):
    watched.destination(kind="phoenix")
    watched.add(0.25, session_id="a")
    first = watched.local.export("a")
    watched.add(0.75, session_id="a")
    watched.deliver()
    assert watched.local.submit(first).duplicate
    assert [r.json["data"][0]["result"]["score"] for r in watched.deliver()] == [0.25]


def test_retention_withdraws_nothing(watched):
    watched.destination(kind="langfuse", api_key="sk", public_key="pk")
    watched.add(1)
    watched.local.restart(result_retention_days=1)
    watched.local.work(after=2 * 86_400)
    assert watched.local.current() == {} and watched.deliver() == []
    assert [each.state for each in watched.deliveries()] == ["obsolete"]


def test_retries_back_off_to_a_day_with_one_id_and_then_give_up(watched):
    watched.destination(events=COMPLETED)
    watched.script = lambda _: Reply("a private page", 500)
    watched.add(1)
    times = []
    while (message := watched.deliveries()[0]).state == "waiting":
        assert not times or watched.deliver() == []
        watched.deliver(after=max(0, (message.next_attempt_at - now()).total_seconds()))
        times.append(now())
        if len(times) == 3:
            watched.local.restart()
    delays = [(later - earlier).total_seconds() for earlier, later in pairwise(times)]
    assert len(times) == delivery.ATTEMPTS and 86_400 <= delays[-1] < 86_500
    assert all(delay >= min(2**number, 86_400) for number, delay in enumerate(delays, 1))
    assert {each.headers["webhook-id"] for each in watched.receiver.requests} == {
        message.message_id
    }
    assert (message.state, message.error) == ("given_up", "it answered 500 Internal Server Error")
    assert (watched.listed().waiting, watched.listed().given_up) == (0, 1)


@pytest.mark.parametrize("as_date", [False, True])
def test_retry_after_rests_the_whole_destination(watched, as_date):
    watched.destination(events=COMPLETED)
    when = format_datetime(now() + timedelta(seconds=600), usegmt=True) if as_date else 600
    watched.script = lambda _: Reply(status=429, headers={"retry-after": when})
    watched.add(1)
    watched.deliver()
    watched.add(1)
    watched.script = lambda _: Reply()
    assert [len(watched.deliver(after)) for after in (300, 301)] == [0, 2]


def test_a_resolution_waits_for_its_firing_and_a_new_url_is_tried_at_once(watched):
    local = watched.local
    secret = watched.destination()
    watched.script = lambda request: Reply(status=503 if request.path == "/hook" else 200)
    watched.alert(destinations=["hook"])
    for values in [0], [1, 1]:
        watched.add(*values)
        watched.check(after=61)
        assert [each.json["type"] for each in watched.deliver()] == ["alert.firing"]
    target = Target(name="hook", kind="webhook", url=f"{watched.receiver.url}/mended")
    local.do(local.services.destinations.replace, "hook", target)
    assert [each.json["type"] for each in watched.deliver()] == ["alert.firing", "alert.resolved"]
    assert not tables_of(local, secret)


def tables_of(local, text):
    return local.read(tables_that_hold, text)


def test_a_receiver_that_hangs_or_is_gone_holds_up_no_other(watched, monkeypatch):
    monkeypatch.setattr(sending, "PATIENCE_SECONDS", 1)
    replies = {"/hangs": HANG, "/drops": HANG_UP, "/gone": Reply(status=410), "/fine": Reply()}
    watched.script = lambda request: replies[request.path]
    for path in replies:
        watched.destination(path[1:], events=COMPLETED)
    watched.add(1)
    watched.deliver()
    assert [(d.state, d.error) for path in replies for d in watched.deliveries(path[1:])] == [
        ("waiting", "no answer came within 1 s"),
        ("waiting", "the connection broke, or the answer was not HTTP"),
        ("given_up", "it answered 410 Gone"),
        ("delivered", None),
    ]


def test_messages_that_a_dead_server_had_taken_go_to_another(watched):
    local = watched.local
    watched.destination(events=COMPLETED)
    watched.add(1)
    for row in local.read(outbox.destinations_with_due):
        local.call(local.database.write(delivery._take, row))
    assert [len(watched.deliver(after)) for after in (0, 16)] == [0, 1]


def test_a_full_outbox_gives_up_the_oldest_but_no_alert_and_says_so(watched, monkeypatch):
    monkeypatch.setattr(limits, "WAITING_MESSAGES", 2)
    monkeypatch.setattr(limits, "FINISHED_MESSAGES", 2)
    watched.destination(events=COMPLETED)
    watched.alert(destinations=["hook"])
    watched.add(0)
    watched.check()
    watched.add(0, 0, 0, 0)
    watched.local.chores()
    assert (watched.listed().waiting, watched.listed().given_up) == (3, 3)
    lost = [each for each in watched.deliveries() if each.state == "given_up"]
    assert {each.error for each in lost} == {"2 newer messages were waiting, which is the limit"}
    assert len(lost) == 2 and all(each.about.startswith("session s") for each in lost)
    assert "alert.firing" in [each.json["type"] for each in watched.deliver()]


def test_a_deleted_sessions_messages_go_with_it(watched):
    watched.destination(events=COMPLETED)
    watched.destination("traces", "phoenix")
    watched.add(1, session_id="forget-me")
    watched.deliver()
    watched.add(0, session_id="forget-me")
    watched.add(1, session_id="stays")
    watched.local.delete("forget-me")
    about_it = [each.json for each in watched.deliver() if b"stays" not in each.body]
    assert [body["data"][0]["result"]["label"] for body in about_it] == ["no score"]
    assert tables_of(watched.local, "forget-me") == set()


def test_a_listener_that_is_not_listed_is_never_reached(watched):
    local = watched.local
    with Scripted(lambda _: Reply()) as other:
        with refusal("host_not_allowed") as caught:
            watched.destination(url=f"{other.url}/secret")
        assert f"add {other.host} to EVALFLEET_DESTINATION_HOSTS" in str(caught.value)
        assert "secret" not in str(caught.value)
        watched.destination(events=COMPLETED)
        with refusal("host_not_allowed"):
            target = Target(name="hook", kind="webhook", url=other.url)
            local.do(local.services.destinations.replace, "hook", target)
        for status in 301, 302, 307, 308:
            watched.script = lambda _, status=status: Reply("", status, {"location": other.url})
            tested = local.do(local.services.destinations.test, "hook")
            assert "redirects are not followed" in tested.error
        watched.add(1)
        assert len(watched.deliver()) == 1
        local.restart(destination_hosts="")  # The operator has thought better of it.
        assert watched.deliver(after=10) == []
        assert "ask its operator" in watched.deliveries()[-1].error
        assert other.requests == []


def test_which_urls_a_list_allows():
    """Nothing is called here."""
    listed = "Hooks.example.com, px.example:6006 [2001:db8::1]:443,bücher.example"
    hosts = Hosts(load(Settings, destination_hosts=listed).destination_hosts)
    allowed = """https://HOOKS.example.com/a http://hooks.example.com:8080 http://px.example:6006
        https://[2001:db8::1]/ https://bücher.example"""
    assert all(hosts.allowed(url).is_absolute_url for url in allowed.split())
    for url in """https://px.example https://a.hooks.example.com https://hooks.example.com.a.example
        https://a.example#hooks.example.com https://a.example/hooks.example.com""".split():
        with refusal("host_not_allowed"):
            hosts.allowed(url)
    for url in """https://hooks.example.com@a.example ftp://hooks.example.com hooks.example.com
        https://hooks.example.com:0 https://hooks.example.com:x https://""".split():
        with refusal("invalid_request"):
            hosts.allowed(url)
    for listed in "https://a.example", "*.example", "a.example:0":
        with pytest.raises(CannotStart, match="EVALFLEET_DESTINATION_HOSTS"):
            load(Settings, destination_hosts=listed)
