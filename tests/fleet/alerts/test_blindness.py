"""What an alert says and does when its eval gives no score, or one that cannot be compared."""

import pytest

from fleet.store.alerts import alerts
from tests.fleet.alerts.test_rules import sessions_at
from tests.support.local import refusal

READ = "session.events[0].payload['value']"
CRASHES = [None] * 6


def told(watched):
    return [(each.path, each.json["type"]) for each in watched.deliver()]


def sent(watched):
    return [kind for _, kind in told(watched)]


def edit(watched, **more):
    watched.local.do(watched.local.services.alerts.replace, "drop", watched.rule(**more))


def preview(watched, **more):
    return watched.local.do(watched.local.services.alerts.preview, watched.rule(**more))


def deploy_wait(watched, version, unit):
    code = f"EvalResult(metrics={{'wait': Metric({READ}, unit='{unit}')}})"
    watched.local.deploy("wait", code, version)


@pytest.fixture
def hooked(watched):
    watched.destination()
    watched.alert(destinations=["hook"])
    return watched


def test_blindness_is_told_once_through_a_restart_an_edit_and_a_quiet_night(hooked):
    hooked.add(None, None)
    assert hooked.check().state == "blind"
    [data] = [each.json["data"] for each in hooked.deliver()]
    assert data["text"].startswith("drop is blind.") and "2 of 2 runs in scope" in data["text"]
    assert sessions_at(hooked.local, data["link"]) == {"s1", "s2"}
    hooked.local.restart()
    edit(hooked, below=0.6, destinations=["hook"])
    assert [hooked.check(after=after).state for after in (0, 3600)] == ["blind", "too_few_sessions"]
    hooked.add(None)
    assert hooked.check().state == "blind" and sent(hooked) == []


def test_the_end_of_blindness_is_told_and_so_is_its_return(hooked):
    for values in [None], [1], [None]:
        hooked.add(*values)
        hooked.check()
    assert sent(hooked) == ["alert.blind", "alert.seeing", "alert.blind"]


def test_a_blind_alert_still_fires(hooked):
    for values in [None, None], [0]:
        hooked.add(*values)
        standing = hooked.check()
    assert (standing.state, standing.firing) == ("blind", True)
    assert sent(hooked) == ["alert.blind", "alert.firing"]


def test_one_good_run_and_six_crashes_resolve_nothing(hooked):
    hooked.add(0, minutes_ago=50)
    hooked.check()
    hooked.add(1, *CRASHES)
    standing = hooked.check(after=900)
    assert (standing.state, standing.firing, standing.reading.value) == ("blind", True, 1)
    assert sent(hooked) == ["alert.firing", "alert.blind"]
    assert [each.resolved_at for each in preview(hooked).episodes] == [None]


def test_an_alert_says_when_failed_runs_are_what_holds_it(hooked):
    hooked.add(0)
    hooked.check()
    hooked.add(1, None)
    standing = hooked.check()
    assert (standing.state, standing.reading.value, standing.reading.held) == ("firing", 0.5, True)
    assert standing.explanation == (
        "It cannot resolve, because 1 of 3 runs in scope gave no score (1 failed): at their"
        " worst, the value would be 0.3333."
    )
    assert standing.explanation in hooked.history()[-1].text
    hooked.local.delete("s3")
    assert hooked.check().explanation == ""
    assert sent(hooked) == ["alert.firing", "alert.resolved"]


def test_another_organisations_crashes_blind_nothing(hooked, new_local, new_watched):
    new_watched(new_local()).add(None, None)
    hooked.add(1)
    assert hooked.check().state == "ok"


@pytest.mark.parametrize(
    "more",
    [
        {"key": "quality.tone"},
        {"status": "done"},
        {"score_filters": "quality:0.1.."},
        {"statistic": "count", "above": 5, "score_filters": "quality:..0.2"},
    ],
)
def test_no_key_or_filter_hides_the_crashes(watched, more):
    watched.local.deploy("quality", f"EvalResult(score=Score({READ}), metrics={{'tone': 1}})", "2")
    watched.add(1, None, None)
    watched.alert(**more)
    assert watched.check().state == "blind"
    assert preview(watched, **more).minutes["blind"] > 0


def test_a_destination_that_is_added_is_told_what_the_others_know(hooked):
    hooked.destination("late")
    hooked.add(0, None, None)
    hooked.check()
    hooked.deliver()
    edit(hooked, window_minutes=90, destinations=["hook"])  # It is now pending.
    edit(hooked, destinations=["hook", "late"])
    hooked.check()
    assert told(hooked) == [("/late", "alert.blind"), ("/late", "alert.firing")]


def test_a_destination_that_is_added_to_a_quiet_alert_is_told_nothing(hooked):
    hooked.destination("late")
    hooked.add(1)
    hooked.check()
    edit(hooked, destinations=["hook", "late"])
    assert told(hooked) == []


def test_scores_in_a_retired_unit_fire_nothing(watched):
    rule = {"key": "wait", "above": 5}
    deploy_wait(watched, "1", "ms")
    watched.add(2000)
    deploy_wait(watched, "2", "s")
    watched.alert(**rule)
    standing = watched.check()
    assert (standing.state, standing.reading.left_out) == ("too_few_sessions", 1)
    watched.add(2, minutes_ago=30)  # It arrives late, so the score in ms is still the latest.
    standing = watched.check()
    assert (standing.state, standing.reading.value, standing.reading.unit) == ("ok", 2, "s")
    assert preview(watched, **rule).firings == 0
    watched.local.switch("wait", "1", enabled=True)
    assert watched.check().reading.unit == "ms"


def test_a_new_version_with_the_same_unit_keeps_the_old_scores(watched):
    for version in "12":
        deploy_wait(watched, version, "s")
        watched.add(int(version))
    watched.alert(key="wait", above=5)
    assert watched.check().reading.value == 1.5


def test_a_threshold_that_is_never_or_always_crossed_is_refused(watched):
    both = "EvalResult(assertions={'polite': True, 'brief': True}, metrics={'words': 7})"
    watched.local.deploy("polite", both, result="assertion")
    watched.add(1)
    for more, said in [
        ({"key": "polite", "below": 90}, "always below 90; give a threshold such as 0.9"),
        ({"key": "polite.brief", "below": 90}, "is a pass rate"),
        ({"below": 0}, "never below 0"),
        ({"above": 1}, "never above 1"),
        ({"above": -0.1}, "always above -0.1"),
        ({"below": 0.3, "score_filters": "quality:0.5.."}, "keeps quality from 0.5 to 1"),
    ]:
        for call in watched.alert, lambda **more: preview(watched, **more):
            with refusal("invalid_request") as caught:
                call(**more)
            assert said in str(caught.value)
    for number, more in enumerate(
        [{"below": 1}, {"above": 0}, {"key": "polite.words", "above": 9}]
    ):
        assert watched.alert(f"sound{number}", **more).standing.warning == ""


def test_an_alert_that_was_stored_with_such_a_threshold_opens_with_a_warning(watched):
    local, rule = watched.local, watched.rule(below=90).model_dump()
    local.call(local.database.write(alerts.add, local.caller.organisation, "drop", rule))
    watched.add(1)
    standing = watched.check()
    assert standing.state == "firing" and "always below 90" in standing.warning


def test_unseen_runs_blind_an_alert_and_those_out_of_scope_do_not_dilute_them(watched):
    condition = (
        "session.agent_id != 'other'" f" and ConditionResult({READ} > 0, 'not_recorded_value')"
    )
    watched.local.deploy("quality", f"EvalResult(score=Score({READ}))", "2", condition=condition)
    watched.add(1, 0, 0)
    watched.add(1, 1, 1, agent_id="other")
    watched.alert()
    standing = watched.check()
    reading = standing.reading
    assert (standing.state, reading.unseen, reading.out_of_scope) == ("blind", 2, 3)
    assert sessions_at(watched.local, reading.unscored_link) == {"s2", "s3"}
    assert preview(watched).minutes["blind"] > 0


def test_an_attribute_that_no_session_has_is_named_with_a_near_one(watched):
    watched.add(1, attributes={"model": "a"})
    said = "no session has an attribute called 'modle'; did you mean 'model'?"
    assert watched.alert(attributes="modle:a").standing.warning == said
    assert preview(watched, attributes="modle:a").warning == said
    watched.add(1, attributes={"modle": "a"})
    assert watched.check().warning == ""
