"""Questions that roll-ups cannot answer, whose figures a process keeps by the hour."""

import random
from dataclasses import asdict, replace
from datetime import timedelta

import pytest

from fleet.alerts import readings
from fleet.alerts.rules import Rule
from fleet.core import clock
from fleet.core.clock import HOUR
from fleet.core.filters.fields import Filter
from fleet.records.feedback import Drawn
from fleet.records.listings import PagePosition
from fleet.results.links import Site
from fleet.store import hour_memory
from fleet.store.hour_memory import Figures, HourMemory
from fleet.store.scores import aggregates, agreement, causes, groups
from fleet.store.scores.hourly import hours
from fleet.store.scores.hourly.hours import DAY
from fleet.store.sessions import session_listing
from fleet.store.tables import current_scores, hourly_causes, sessions
from sandbox.sessions.views.traits import Trait
from tests.fleet.results.test_roll_ups import CURRENT, VALUE, VERSIONS, close_to
from tests.support.common import document, event, flat
from tests.support.feedback import give
from tests.support.local import MAY
from tests.support.masking import mask

ANA = "ana@shop.org"
PAID = replace(CURRENT, attributes=[("tier", "paid")])
RULE = Rule(name="r", key="a", below=0.99, window_minutes=1500, attributes="tier:paid")


def submit(local, name, hour, value, tools=(), **attributes):
    end = event("agent_end", (MAY + hour * HOUR).isoformat(), value=value)
    calls = [event("tool_use", end["ts"], tool_name=tool) for tool in tools]
    local.submit(document(name, end, *calls, attributes={"tier": "paid"} | attributes))


def roll_up(local):
    local.work(), local.chores(), local.chores()


def answers(conn, organisation, moment):
    window = replace(CURRENT, since=moment - RULE.window, until=moment)
    liked = replace(window, feedback_from=["local"])
    grid = session_listing.numbered_page(
        conn, organisation, Filter(findings=["1"]), PagePosition(score="a")
    )
    of_ana = replace(window, attributes=[("user_id", ANA)], lacks=["release"])
    by_tool = groups.groups(conn, organisation, window, [], Trait.TOOL)[0]
    evidence = agreement.evidence(conn, organisation, "a", "thumb", Filter())
    return {
        "alert": readings.read(conn, organisation, RULE, moment, Site(), False)[0].model_dump(),
        "chart": asdict(aggregates.aggregate(conn, organisation, liked, [], least_width=3 * HOUR)),
        "groups": [
            asdict(each) for each in groups.groups(conn, organisation, window, [], "tier")[0]
        ],
        "causes": asdict(causes.count(conn, organisation, window, [], "tier")),
        "tools": list(map(asdict, by_tool)),
        "one user": aggregates.aggregate(conn, organisation, of_ana, ["a"], median=False).total,
        "grid": (grid.total, grid.place, [each.session.session_id for each in grid.items]),
        "agreement": (evidence.counts, evidence.not_run, +evidence.sizes, evidence.versions),
    }


def test_remembered_figures_are_exact_whatever_happens(local, new_local, monkeypatch):
    monkeypatch.setattr(HourMemory, "sweep", lambda *_: None)
    chance, neighbour, name = random.Random(1), new_local(), local.caller.organisation
    for each in local, neighbour:
        each.deploy("a", VERSIONS[0])
        for number in range(14 if each is local else 3):
            tier = "free" if number > 9 else "paid"
            submit(each, f"s{number}", 2 + number * 1.4, chance.uniform(0.5, 1), tier=tier)
        roll_up(each)
    local.send(flat("agent_start", 0, "running"))

    def rescore():
        local.deploy("a", f"EvalResult(score=Score({VALUE}, passed={VALUE} > 0.7))", "2")
        local.backfill("a", rescore=True, attributes=[("tier", "paid")])

    def roll_back():
        local.switch("a", "1", enabled=True)
        local.re_evaluate("s3")

    def expire_the_rest():
        local.work(after=1800)
        local.re_evaluate("s4")
        local.restart(retention_days=0.02, result_retention_days=0.02)

    def change_attributes_and_tools():
        submit(local, "s5", 15, 0.1, ["find"], user_id=ANA)
        submit(local, "s6", 10.4, 0.9, ["find", "pay"], tier="free")

    def give_feedback():
        for session_id in "s7", "s9", "running", "to-come":
            give(local, True, session_id, drawn=Drawn("a", "1", False))

    def go_on_under_masking():
        mask(local, "email")
        submit(local, "to-come", 12, 0.8, ["pay"], user_id=ANA)
        give(local, False, "s9")
        local.send(flat("step", 0, "s8"), flat("agent_end", 1, "s8"))

    steps = [
        change_attributes_and_tools,
        give_feedback,
        go_on_under_masking,
        rescore,
        lambda: [local.delete("s2"), local.do(local.services.feedback.withdraw, "s7", "thumb")],
        roll_back,
        expire_the_rest,
    ]
    moment, seen = MAY + 24.5 * HOUR, []

    def compare():
        # A transaction that writes remembers nothing.
        seen.append(local.call(local.database.write(answers, name, moment)))
        assert local.read(answers, name, moment) == close_to(seen[-1])

    assert local.read(hours.can_remember, name, PAID)
    local.read(answers, neighbour.caller.organisation, moment)
    compare()
    for step in steps:
        # As on another server, nothing but an hour's new stamp tells of the change.
        step()
        roll_up(local)
        moment += timedelta(minutes=25)
        compare()
    assert seen[0]["alert"]["count"] == 10 and seen[0]["alert"]["causes"]
    assert [each["one user"] for each in seen[:4]] == [0, 1, 1, 2]
    assert seen[-1]["alert"]["count"] == 1


def three_hours(local):
    local.deploy("a", VERSIONS[0])
    for hour in range(3):
        submit(local, f"s{hour}", hour, 1, user_id=f"person-{hour}")
    roll_up(local)


def mean(local):
    def ask(conn):
        name = local.caller.organisation
        return aggregates.aggregate(conn, name, PAID, ["a"], median=False, least_width=HOUR)

    return local.read(ask).score_stats[0].mean


def lower_scores_unnoticed(local):
    """No trigger sees this, so an answer shows which hours were read again."""
    own = sessions.select().with_only_columns(sessions.c.id)
    own = own.filter_by(organisation=local.caller.organisation)
    change = current_scores.update().where(current_scores.c.session_row.in_(own)).values(value=0)
    local.call(local.database.write(lambda conn: conn.execute(change)))


def test_only_the_hours_that_changed_are_read_again(local):
    three_hours(local)
    assert mean(local) == 1
    lower_scores_unnoticed(local)
    assert mean(local) == 1
    submit(local, "late", 1.5, 1)
    roll_up(local)
    assert mean(local) == 3 / 4


def test_a_stale_hour_is_read_from_its_sessions(local):
    three_hours(local)
    assert mean(local) == 1
    submit(local, "s1", 1, 0.25)
    while local.run_jobs():
        pass
    assert mean(local) == 0.75


def four_days(local):
    """Each day has a session at 3 and one at 15 o'clock, and each of those has one cause."""
    local.deploy("a", "EvalResult(Score(1), findings=[Finding(None, 'late')])")
    for number in range(8):
        submit(local, f"s{number}", 3 + 12 * number, 1)
    roll_up(local)


def findings(local, wanted=CURRENT):
    return local.read(causes.count, local.caller.organisation, wanted).findings[0].count


def test_only_the_roll_ups_of_days_that_changed_are_read_again(local):
    four_days(local)
    assert findings(local) == 8
    unnoticed = hourly_causes.update().filter_by(organisation=local.caller.organisation)
    local.call(local.database.write(lambda conn: conn.execute(unnoticed.values(findings=10))))
    assert findings(local) == 8
    submit(local, "late", 30, 1)
    while local.run_jobs():
        pass
    assert findings(local) == 6 + 2 * 10 + 1
    roll_up(local)
    assert findings(local) == 6 + 2 * 10 + 1


def test_a_remembered_day_counts_only_in_part_once_the_window_has_moved_into_it(local):
    four_days(local)
    starts = [MAY + hour * HOUR for hour in (0, 4, 16, 24, 28, 0)]
    windows = [replace(CURRENT, since=each, until=each + 3 * DAY) for each in starts]
    assert [findings(local, each) for each in windows] == [6, 6, 6, 6, 5, 6]


def test_a_question_with_too_many_rows_is_read_whole_each_time(local, monkeypatch):
    monkeypatch.setattr(hours, "_MOST_ROWS", 2)
    three_hours(local)
    assert mean(local) == 1
    lower_scores_unnoticed(local)
    assert mean(local) == 0


def test_a_deleted_sessions_attributes_leave_the_memory(local):
    three_hours(local)

    def held():
        kept = repr(list(local.database.hour_memory._packed.items()))
        return [hour for hour in range(3) if f"person-{hour}" in kept]

    local.database.hour_memory = HourMemory()
    local.groups("user_id", **vars(replace(CURRENT, attributes=[("user_id", "person-1")])))
    local.groups("user_id", **vars(CURRENT))
    assert held() == [0, 1, 2]
    local.delete("s1")
    local.chores()
    assert held() == [0, 2]


def test_a_deleted_sessions_release_leaves_the_memory_of_days(local):
    local.deploy("a", VERSIONS[0])
    submit(local, "s1", 1, 1, release="private")
    roll_up(local)
    local.groups("release", **vars(CURRENT))
    assert "private" in repr(list(local.database.hour_memory._packed.items()))
    local.delete("s1")
    local.chores()
    assert "private" not in repr(list(local.database.hour_memory._packed.items()))


def test_the_memory_makes_room_and_forgets_what_nobody_asks(monkeypatch):
    monkeypatch.setattr(hour_memory, "_BYTES", 5000)
    memory, figures = HourMemory(), Figures(("text",), {1: (7, [("x" * 1500,)])})
    for name in "abc":
        memory.put((name, b""), figures)
    assert [memory.get((name, b"")) == figures for name in "abc"] == [False, True, True]
    monkeypatch.setattr(clock, "offset", clock.offset + 1.1 * HOUR)
    memory.to_sweep()
    assert not memory._packed.currsize


def test_a_rare_cause_is_looked_up_only_among_ones_own_sessions(local, new_local):
    neighbour = new_local()
    for each, name in (local, "own"), (neighbour, "other"):
        each.deploy("a", f"EvalResult(Score(1), findings=[Finding(None, str({VALUE}))])")
        submit(each, name, 0, local.caller.organisation)
        for number in range(5 if each is local else 0):
            submit(each, f"s{number}", 0, "common")
        each.work()
    assert list(local.sessions(findings=[local.caller.organisation])) == ["own"]
    assert list(local.sessions(causes=[f"a:{local.caller.organisation}"])) == ["own"]


@pytest.mark.parametrize("new_local", ["postgres"], indirect=True)
def test_a_question_about_a_window_is_planned_for_its_own_values_until_its_transaction_ends(local):
    with local.database.transaction(writes=False) as conn:
        hours.stale_within(conn, local.caller.organisation, hours.whole_hours(Filter()))
        within = conn.exec_driver_sql("SHOW plan_cache_mode").scalar()
        conn.connection.commit()
        after = conn.exec_driver_sql("SHOW plan_cache_mode").scalar()
    assert (within, after) == ("force_custom_plan", "auto")
