import asyncio
import random
from datetime import timedelta
from urllib.parse import parse_qsl, urlsplit

import pytest

from fleet.alerts import readings
from fleet.alerts.rules import Rule
from fleet.app.services import Services
from fleet.core.clock import now
from fleet.core.forms import filled
from fleet.records.backfills import Scope
from fleet.results.links import Site, filter_in
from sandbox.figures import told_apart
from tests.fleet.alerts.conftest import VALUE
from tests.support.local import refusal


def sessions_at(local, link):
    assert link.startswith("https://fleet.example/sessions?")
    return set(local.sessions(**vars(filter_in(dict(parse_qsl(urlsplit(link).query))))))


def test_a_drop_fires_once_and_too_few_sessions_is_no_recovery(watched):
    watched.destination()
    watched.alert(min_sessions=2, destinations=["hook"])
    states = []
    for values, after in [
        ([0], 0),
        ([0.2], 61),
        ([0], 61),
        ([], 3600),
        ([0, 0], 61),
        ([1] * 3, 61),
    ]:
        watched.add(*values)
        standing = watched.check(after=after)
        states.append((standing.state, standing.firing))
    few = "too_few_sessions"
    firing = ("firing", True)
    assert states == [(few, False), firing, firing, (few, True), firing, ("ok", False)]
    types = [change.type for change in watched.history()]
    assert types == [None, "alert.firing", None, None, "alert.resolved"]
    fired, resolved = (request.json for request in watched.deliver())
    assert (fired["type"], resolved["type"]) == ("alert.firing", "alert.resolved")
    wanted = {"value": 0.1, "threshold": 0.5, "count": 2, "version_changed": False, "name": "drop"}
    assert wanted.items() <= fired["data"].items()
    assert fired["data"]["text"] == (
        "drop is firing. In the last 60 minutes, the mean of quality was 0.1 over 2 sessions."
        " It fires below 0.5. The eval's version did not change."
    )
    assert sessions_at(watched.local, fired["data"]["link"]) == {"s1", "s2"}


def test_each_statistic_counts_only_its_own_sessions(watched, new_local, new_watched):
    local, ours = watched.local, {"agent_id": "a&b", "attributes": {"release": "1,2"}}
    local.deploy("quality", VALUE, "2", condition="session.session_id != 'skipped'")
    watched.add(0.25, 0.75, None, **ours)
    watched.add(0, session_id="skipped", **ours)
    watched.add(0, agent_id="a&b")
    watched.add(0, None, minutes_ago=61, **ours)
    watched.add(0, minutes_ago=-30, **ours)
    new_watched(new_local()).add(0, None, **ours)
    filters = {"agent_id": "a&b", "attributes": "release:1\\,2", "environments": ["production"]}
    watched.alert("mean", **filters)
    watched.alert("failures", statistic="failure_rate", above=0.3, **filters)
    watched.alert("count", statistic="count", below=3, min_sessions=10, **filters)
    found = {}
    for name in "mean", "failures", "count":
        standing = watched.check(name, after=0)
        reading = standing.reading
        behind = sessions_at(local, reading.link)
        found[name] = standing.state, reading.value, reading.count, reading.failed, behind
    assert found == {
        "mean": ("ok", 0.5, 2, 1, {"s1", "s2"}),
        "failures": ("firing", 1 / 3, 3, 1, {"s3"}),
        "count": ("firing", 2, 2, 1, {"s1", "s2"}),
    }


def test_a_count_notices_silence(watched):
    watched.add(1)
    watched.alert(statistic="count", below=1, window_minutes=5)
    assert [watched.check(after=after).state for after in (0, 301)] == ["ok", "firing"]


def test_a_mean_that_equals_the_threshold_does_not_fire(watched):
    watched.add(0.7, 0.1, 0.1)  # whose floating-point mean is a hair under 0.3
    watched.alert(below=0.3)
    assert watched.check().state == "ok"


def test_a_backfill_of_old_sessions_fires_nothing(watched):
    local = watched.local
    watched.destination(events=["run.not_passed"])
    watched.add(0, 0, minutes_ago=120)
    local.deploy("strict", "EvalResult(assertions={'strict': False})", result="assertion")
    watched.alert(key="strict", destinations=["hook"])
    local.do(local.services.backfills.start, Scope(now() - timedelta(days=1), now(), "", False))
    local.work()
    assert local.aggregate("strict").score_stats[0].count == 2
    assert watched.check().state == "too_few_sessions"
    assert watched.deliver() == []


def test_new_content_and_deleting_count_at_the_next_check(watched):
    watched.add(0, session_id="a")
    watched.add(0.25, session_id="b")
    watched.alert()
    assert watched.check().reading.value == 0.125
    watched.add(1, session_id="a")
    assert watched.check().reading.value == 0.625
    watched.local.delete("a")
    assert watched.check().reading.value == 0.25


def test_a_reading_says_whether_the_version_changed(watched):
    local = watched.local
    watched.alert()
    watched.add(1)
    assert not watched.check().reading.version_changed
    local.deploy("quality", "EvalResult(metrics={'quality': 7})", "2")
    watched.check(after=600)
    watched.add(1)
    reading = watched.check().reading
    assert (reading.value, reading.count, reading.left_out) == (7, 1, 1)
    assert reading.versions == ["1", "2"]
    assert not watched.check(after=3600).reading.version_changed
    local.switch("quality", "1", enabled=True)
    watched.add(0)  # All of the window's scores are now of one version, which was rolled back to.
    assert watched.check().reading.version_changed
    assert "The eval's version changed in the window (1, 2)." in watched.history()[-1].text


def test_servers_that_check_at_once_fire_once(watched):
    local = watched.local
    watched.destination()
    watched.add(0)
    watched.alert(destinations=["hook"])
    checkers = [Services(local.services.settings, *local._parts).alert_checker for _ in range(4)]

    async def together():
        await asyncio.gather(*(checker.start_checks() for checker in checkers))
        await asyncio.gather(*(checker.tasks.wait() for checker in checkers))

    local.call(together())
    assert (len(watched.history()), len(watched.deliver())) == (1, 1)


def test_an_edit_keeps_the_history_and_resolves_at_the_next_check(watched):
    local = watched.local
    watched.add(0.4)
    watched.alert()
    watched.check()
    edited = local.do(local.services.alerts.replace, "drop", watched.rule("dip", below=0.3), 1)
    assert (edited.standing.state, edited.standing.firing) == ("pending", True)
    with refusal("stale_revision"):
        local.do(local.services.alerts.replace, "dip", watched.rule("dip"), 1)
    watched.check("dip", after=0)
    history = [(change.type, change.threshold) for change in watched.history("dip")]
    assert history == [("alert.firing", 0.5), ("alert.resolved", 0.3)]


def test_a_rule_that_could_never_tell_anyone_is_refused_or_warned_of(watched):
    watched.destination("traces", "phoenix")
    for destination in "nowhere", "traces":
        with refusal("unknown_destination"):
            watched.alert(destinations=[destination])
    with refusal("invalid_filter"):
        watched.alert(attributes="release")
    with refusal("invalid_request"):
        watched.alert(key="quality.tone", statistic="failure_rate", above=0.1)
    assert "did you mean `quality`?" in watched.alert(key="qualty").standing.warning
    with refusal("alert_exists"):
        watched.alert()
    watched.destination()
    assert watched.alert("other", destinations=["hook"]).standing.warning == ""
    watched.local.switch("quality", enabled=False)
    assert watched.check("other").warning == "the eval quality is disabled"
    with refusal("destination_in_use"):
        watched.local.do(watched.local.services.destinations.delete, "hook")


@pytest.mark.parametrize(
    "given, said",
    [
        ({}, "either `below` or `above`"),
        ({"below": 1, "above": 2}, "either `below` or `above`"),
        ({"below": float("nan")}, "below: Input should be a finite number"),
        ({"statistic": "failure_rate", "above": 10}, "runs from 0 to 1"),
        ({"statistic": "count", "below": 0}, "give `below` as 1"),
        ({"below": 1, "name": " "}, "name: it must have 1 to 128 characters"),
        ({"below": 1, "name": "a/b"}, "name: it becomes part of an address"),
        ({"below": 1, "agent_id": "a\nb"}, "agent_id: it cannot hold a line break"),
    ],
)
def test_a_faulty_rule_is_refused_in_words(given, said):
    with refusal("invalid_request") as caught:
        filled(Rule, {"name": "n", "key": "k"} | given)
    assert said in str(caught.value)


def test_a_preview_agrees_with_what_a_check_would_have_read(watched):
    local, chance = watched.local, random.Random(1)
    for _ in range(16):
        watched.add(chance.choice([0, 0.5, 1, 1, None]), minutes_ago=chance.uniform(1, 40))
    for more in {}, {"statistic": "failure_rate", "above": 0.3}, {"statistic": "count", "above": 2}:
        rule = watched.rule(**{"below": 0.6} | more | ({"below": None} if more else {}))
        rule = rule.model_copy(update={"window_minutes": 5, "min_sessions": 2})
        preview = local.do(local.services.alerts.preview, rule)
        expected = []
        for back in range(42, -1, -1):
            moment = preview.until - timedelta(minutes=back)
            was_firing = bool(expected) and expected[-1][1] is None
            reading, verdict = local.read(
                readings.read, local.caller.organisation, rule, moment, Site(), was_firing
            )
            if verdict.firing and not was_firing:
                expected.append([moment, None, pytest.approx(reading.value), reading.count])
            elif was_firing and not verdict.firing:
                expected[-1][1] = moment
        found = [[e.fired_at, e.resolved_at, e.value, e.count] for e in preview.episodes]
        assert found == expected and preview.firings == len(expected) > 0
        assert sum(preview.minutes.values()) == 7 * 24 * 60
    assert len(sessions_at(local, preview.episodes[0].link)) == preview.episodes[0].count


def test_a_value_is_never_rounded_onto_its_threshold():
    shown = [told_apart(value, 0.8) for value in (0.799996, 0.8, 0.123456, 123456.7)]
    assert shown == ["0.799996", "0.8", "0.1235", "123,457"]
    assert told_apart(0.1 + 0.7, 0.8) == "0.8"  # An alert judges this sum to be at 0.8, not below.
