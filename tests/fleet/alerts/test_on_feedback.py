import random
from statistics import mean

import pytest

from tests.support.feedback import caller_named, give

THUMB = "feedback.thumb"


def test_an_alert_watches_feedback_and_ignores_a_stray_number(watched):
    assert "no feedback" in watched.alert(key=THUMB).standing.warning
    watched.add(1, None, None, None)
    for name, value in ("s1", False), ("s2", False), ("s3", True), ("s4", 5):
        give(watched.local, value, name)
    standing = watched.check()
    assert (standing.state, standing.warning) == ("firing", "")
    assert (standing.reading.count, standing.reading.left_out) == (3, 1)
    rule = watched.rule(key=THUMB)
    assert watched.local.do(watched.local.services.alerts.preview, rule).firings == 1


def test_feedback_is_not_sent_as_a_score(watched):
    watched.destination(events=["evaluation.completed"])
    watched.destination("phoenix", "phoenix")
    give(watched.local, False)
    watched.add(1)
    give(watched.local, False, author="later")
    sent = [str(vars(request)) for request in watched.deliver()]
    assert len(sent) == 2 and not any("feedback" in each for each in sent)


def test_only_the_feedback_that_counts_decides_its_kind(watched):
    watched.add(1, 1, 1, 1)
    for name, value in ("s1", False), ("s2", False), ("s3", 5):
        give(watched.local, value, name, by="staff")
    for name in "s1", "s2", "s3", "s4":
        give(watched.local, 4, name, by="users")
    watched.alert(key=THUMB, feedback_from=["staff"])
    standing = watched.check()
    assert (standing.state, standing.reading.value, standing.reading.count) == ("firing", 0, 2)


@pytest.mark.parametrize(("fewest", "in_silence"), [(1, "too_few_sessions"), (0, "ok")])
def test_a_count_of_bad_feedback_is_not_ok_because_none_came(watched, fewest, in_silence):
    bad = {"key": THUMB, "statistic": "count", "above": 0, "score_filters": f"{THUMB}:..0"}
    watched.add(1, 1)
    watched.alert(min_sessions=fewest, **bad)
    assert watched.check().state == in_silence
    give(watched.local, False)
    assert watched.check().state == "firing"
    preview = watched.local.do(
        watched.local.services.alerts.preview, watched.rule(min_sessions=fewest, **bad)
    )
    assert set(preview.minutes) == {"firing", in_silence}
    watched.local.do(watched.local.services.feedback.withdraw, "s1", "thumb")
    assert watched.check().state == in_silence
    give(watched.local, True, "s2")
    standing = watched.check()
    assert (standing.state, standing.firing) == ("ok", False)


def test_a_name_in_the_filter_that_nothing_has_gets_a_warning(watched):
    watched.add(1)
    give(watched.local, False)
    for n, (wanted, warning) in enumerate(
        [
            ({"score_filters": f"{THUMB}:..0,quality:0..", "feedback_from": ["local"]}, ""),
            ({"score_filters": "feedback.thumbs:..0"}, "feedback.thumbs"),
            ({"feedback_from": ["locl"]}, "no feedback from locl has given"),
            ({"causes": ["qualty:timeout"]}, "did you mean"),
        ]
    ):
        made = watched.alert(f"a{n}", key=THUMB, statistic="count", above=3, **wanted)
        assert warning in made.standing.warning and bool(warning) == bool(made.standing.warning)


def test_checks_follow_feedback_that_changes_weeks_after_its_session(watched):
    local, chance, month = watched.local, random.Random(1), {"window_minutes": 30 * 24 * 60}
    sessions, votes = [f"s{n}" for n in range(1, 5)], {}
    for days in 20, 20, 10, 1:
        watched.add(1, minutes_ago=days * 24 * 60)
    watched.alert("all", key=THUMB, **month)
    watched.alert("staff", key=THUMB, feedback_from=["staff"], **month)
    watched.alert("liked", score_filters=f"{THUMB}:1..", **month)

    def values(*callers):
        said = [
            [v for (s, by), v in votes.items() if s == one and by in callers] for one in sessions
        ]
        return [round(mean(own)) for own in said if own and mean(own) != 0.5]

    for step in range(14):
        session_id, by = vote = chance.choice(sessions), chance.choice(["staff", "users"])
        if step == 10:
            local.delete(session_id)
            sessions.remove(session_id)
        elif vote in votes and step % 2:
            local.call(
                local.services.feedback.withdraw(caller_named(local, by), session_id, "thumb")
            )
            del votes[vote]
        else:
            votes[vote] = chance.random() < 0.5
            give(local, votes[vote], session_id, by=by)
        if step % 3:
            local.chores(), local.chores()  # They roll up the hours, which checks then remember.
        everyone = values("staff", "users")
        for name, expected in ("all", everyone), ("staff", values("staff")):
            reading = watched.check(name, after=61 if name == "all" else 0).reading
            assert reading.count == len(expected)
            assert reading.value == (pytest.approx(mean(expected)) if expected else None)
        assert watched.check("liked", after=0).reading.count == sum(everyone)
