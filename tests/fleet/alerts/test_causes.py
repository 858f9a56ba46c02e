"""Messages name the commonest causes, and alerts can watch one."""

import json
from datetime import timedelta
from urllib.parse import parse_qsl, urlsplit

import pytest

from fleet.core.clock import now
from fleet.core.filters.fields import Filter
from fleet.records.backfills import Scope
from fleet.results.links import filter_in
from tests.support.common import document, event
from tests.support.feedback import give
from tests.support.findings import FINDS
from tests.support.local import refusal
from tests.support.masking import mask


@pytest.fixture
def add(watched):
    watched.local.deploy("quality", FINDS.replace("else 1)", "else 1, passed=False)"), "2")

    def scored(session_id, *categories):
        faults = [event("fault", now().isoformat(), category=each) for each in categories]
        watched.local.submit(document(session_id, event("start", now().isoformat()), *faults))
        watched.local.work()

    return scored


def behind(watched, link):
    return set(watched.local.sessions(**vars(filter_in(dict(parse_qsl(urlsplit(link).query))))))


def test_a_firing_alert_names_the_commonest_causes_with_links_and_no_notes(watched, add):
    watched.destination()
    add("s1", "slow, late", "a", "a", "b", "c")
    add("s2", "slow, late")
    watched.alert(destinations=["hook"])
    watched.check()
    [request] = watched.deliver()
    data = json.loads(request.body)["data"]
    assert [(each["category"], each["sessions"], each["count"]) for each in data["causes"]] == [
        ("slow, late", 2, 2),
        ("a", 1, 2),
        ("b", 1, 1),
    ]
    assert [behind(watched, each["link"]) for each in data["causes"][:2]] == [{"s1", "s2"}, {"s1"}]
    assert "causes: slow, late (quality, 2 sessions); a (quality, 1 session)" in data["text"]
    assert b"noted" not in request.body


def test_a_category_can_mention_nobody_in_slack(watched, add):
    watched.destination("team", "slack")
    add("s1", "><!channel>")
    watched.alert(destinations=["team"])
    watched.check()
    [request] = watched.deliver()
    link = json.loads(request.body)["blocks"][-1]["text"]["text"]
    assert link.endswith("|quality: &gt;&lt;!channel&gt;>") and link.count("<") == 1


def test_the_message_of_an_evaluation_has_its_findings_and_quotes_no_note_in_words(watched, add):
    watched.destination(events=["evaluation.completed"])
    add("s1", "x", "y", "y")
    [request] = watched.deliver()
    data = json.loads(request.body)["data"]
    assert data["runs"][0]["findings"][0] == {"step": None, "category": "x", "note": "noted x"}
    assert data["text"].endswith("y (quality, 2 findings); x (quality, 1 finding).")
    assert behind(watched, data["causes"][0]["link"]) == {"s1"}


@pytest.mark.parametrize("wanted", [{"findings": ["x"]}, {"causes": ["quality:x"]}])
def test_an_alert_on_a_cause_does_not_resolve_because_its_eval_broke(watched, add, wanted):
    add("s1", "x"), add("s2", "x"), add("s3", "y")
    watched.alert(statistic="count", above=1, window_minutes=5, **wanted)
    assert (watched.check().state, watched.check().reading.count) == ("firing", 2)
    watched.local.work(after=600)
    watched.local.deploy("quality", "EvalResult(Score(1 / (session.event_count * 0)))", "3")
    add("s4", "x")
    standing = watched.check()
    assert (standing.state, standing.firing) == ("blind", True)


@pytest.mark.parametrize(
    "chosen",
    [{"causes": ["quality:x"]}, {"not_passed": ["quality"]}, {"score_filters": "quality:..1"}],
)
def test_an_alert_is_blind_when_the_eval_that_chooses_its_sessions_breaks(watched, add, chosen):
    local = watched.local
    local.deploy("count")
    add("s1", "x")
    rule = {"key": "count", "statistic": "count", "above": 0, **chosen}
    watched.alert(**rule)
    assert watched.check().state == "firing"
    local.deploy("quality", "EvalResult(Score(1 / (session.event_count * 0)))", "3")
    local.re_evaluate("s1")
    local.work()
    standing = watched.check()
    assert (standing.state, standing.firing) == ("blind", True)
    assert behind(watched, standing.reading.unscored_link) == {"s1"}
    assert "blind" in local.do(local.services.alerts.preview, watched.rule(**rule)).minutes


def test_an_alert_on_a_finding_is_blind_when_the_eval_that_gave_it_breaks(watched, add):
    local = watched.local
    local.deploy("count")
    add("s1", "x")
    watched.alert(key="count", statistic="count", above=1, findings=["x"])
    assert watched.check().state == "ok"
    local.deploy("quality", "EvalResult(Score(1 / (session.event_count * 0)))", "3")
    add("s2", "x")
    add("s3", "x")
    assert watched.check().state == "blind"


def test_an_alert_is_blind_when_all_the_evals_in_its_filter_break_at_once(watched, add):
    local = watched.local
    local.deploy("other", "EvalResult(Score(0))")
    add("s1", "x")
    chosen = {"not_passed": ["quality"], "score_filters": "other:..0.5"}
    watched.alert(key="other", statistic="count", above=0, **chosen)
    assert watched.check().state == "firing"
    for key in "quality", "other":
        local.deploy(key, "EvalResult(Score(1 / (session.event_count * 0)))", "3")
    local.re_evaluate("s1")
    local.work()
    standing = watched.check()
    assert (standing.state, standing.firing) == ("blind", True)


def test_with_masking_on_no_message_has_a_raw_value(watched, add):
    mask(watched.local, "email")
    watched.destination(events=["evaluation.completed", "run.not_passed"])
    watched.destination("phoenix", "phoenix")
    add("ann@example.com", "to bob@example.com")
    give(watched.local, False, "ann@example.com", note="from cy@example.com")
    watched.alert(key="feedback.thumb", destinations=["hook"])
    assert watched.check().reading.causes[0].category.startswith("to [email:")
    bodies = [request.body for request in watched.deliver()]
    assert len(bodies) == 4 and not any(b"example.com" in body for body in bodies)


@pytest.mark.parametrize("wanted", [{"findings": ["x"]}, {"causes": ["quality:x"]}])
def test_a_failure_rate_cannot_be_narrowed_to_the_causes_of_its_own_eval(watched, wanted):
    with refusal("invalid_filter"):
        watched.alert(statistic="failure_rate", above=0.1, **wanted)


def test_a_waiting_message_names_no_category_that_was_deleted_with_its_session(watched, add):
    watched.destination(), watched.destination("team", "slack")
    add("s1", "private", "common"), add("s2", "common")
    watched.alert(destinations=["hook", "team"])
    watched.check()
    watched.local.delete("s1")
    bodies = [request.body for request in watched.deliver()]
    assert len(bodies) == 2 and not any(b"private" in body for body in bodies)
    assert all(b"causes: common (quality, 2 sessions)." in body for body in bodies)


def test_an_alert_on_feedback_names_the_causes_of_the_sessions_that_have_it(watched, add):
    watched.local.deploy("feedback", "EvalResult(Score(1), findings=[Finding(None, 'z')])")
    add("s1", "x", "x"), add("s2", "y"), add("s3", "y", "x")
    give(watched.local, False)
    watched.alert(key="feedback.thumb")
    causes = watched.check().reading.causes
    assert [(each.category, each.sessions) for each in causes] == [("x", 1), ("z", 1)]
    assert behind(watched, causes[0].link) == {"s1"}


def test_the_link_of_any_category_leads_to_exactly_its_sessions(watched, add):
    categories = ["a, b", 'a:"b" & <c>|#%2C+', " a\\, b\\ "]
    for n, category in enumerate([*categories, "a", "b"]):
        add(f"s{n}", *[category] * (5 - n))
    watched.alert()
    causes = watched.check().reading.causes
    assert [behind(watched, each.link) for each in causes] == [{"s0"}, {"s1"}, {"s2"}]


def test_causes_are_of_the_window_and_filter_through_a_backfill_and_a_roll_back(watched, add):
    local = watched.local
    for name, hours, agent in ("s1", 3, "a"), ("s2", 5, "a"), ("old", 30, "a"), ("other", 3, "b"):
        fault = event("fault", (now() - timedelta(hours=hours)).isoformat(), category="x")
        local.submit(document(name, fault, agent_id=agent))
    local.work()
    watched.alert(agent_id="a", window_minutes=24 * 60)

    def causes():
        found = watched.check().reading.causes
        return [(each.category, each.sessions, behind(watched, each.link)) for each in found]

    def rescore(*session_ids):
        wanted = Filter(session_ids=session_ids)
        scope = Scope(now() - timedelta(days=2), now(), "quality", True, wanted, False)
        local.do(local.services.backfills.start, scope)
        local.work()

    assert causes() == [("x", 2, {"s1", "s2"})]
    local.deploy("quality", "EvalResult(Score(0), findings=[Finding(None, 'y')])", "3")
    rescore("s1")
    assert causes() == [("x", 1, {"s2"}), ("y", 1, {"s1"})]
    local.switch("quality", "2", enabled=True)
    rescore("s1")
    assert causes() == [("x", 2, {"s1", "s2"})]
    local.delete("s2")
    assert causes() == [("x", 1, {"s1"})]
