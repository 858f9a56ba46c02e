import random
import statistics
from dataclasses import asdict, replace
from datetime import timedelta

import pytest

from fleet.core.clock import HOUR
from fleet.core.filters.fields import Filter
from fleet.store.alerts import windows
from fleet.store.scores import aggregates, causes, groups, version_changes
from fleet.store.scores.hourly import roll_up_upkeep, roll_ups
from fleet.store.scores.hourly.roll_up_upkeep import Hour
from fleet.store.sessions import session_listing
from tests.support.common import document, event, flat
from tests.support.feedback import give
from tests.support.local import MAY
from tests.support.masking import mask

CURRENT = Filter(latest_per_session=True, by_session_end=True)
GROUPS = "release", "agent", "environment", "user_id"
VALUE = "session.events[0].payload['value']"
FOUND = f"[Finding(None, str(n // 2)) for n in range(int({VALUE} * 6))]"
VERSIONS = [
    f"EvalResult(score=Score({VALUE}), metrics={{'big': {VALUE} * 1e300}}, findings={FOUND})",
    f"EvalResult(metrics={{'a': {VALUE} * 7}})",
]


def close_to(value):
    if isinstance(value, dict):
        return {name: close_to(each) for name, each in value.items()}
    if type(value) in (list, tuple):
        return type(value)(map(close_to, value))
    return pytest.approx(value, rel=1e-12) if isinstance(value, float) else value


def answers(conn, organisation, wanted):
    return {
        "aggregate": asdict(aggregates.aggregate(conn, organisation, wanted, [])),
        "of one key": asdict(aggregates.aggregate(conn, organisation, wanted, ["a.big"])),
        "causes": asdict(causes.count(conn, organisation, wanted)),
        "causes by release": asdict(causes.count(conn, organisation, wanted, [], "release")),
        "versions": windows.versions(conn, organisation, wanted, "a") if wanted.since else None,
        "changes": version_changes.by_eval(conn, organisation, wanted, [], 3 * HOUR),
    } | {name: side_by_side(conn, organisation, wanted, name) for name in GROUPS}


def side_by_side(conn, organisation, wanted, name):
    return [asdict(group) for group in groups.groups(conn, organisation, wanted, [], name)[0]]


def submit(local, chance, name):
    ended = MAY + timedelta(
        minutes=chance.choice([60 * chance.randrange(48), chance.randrange(2880)])
    )
    payload = chance.choice([{}, *({"value": chance.random()} for _ in range(4))])
    who = {
        "agent_id": chance.choice(["x", "x", "y", ""]),
        "environment": chance.choice(["production", "dev"]),
        "attributes": chance.choice([{}, {"release": "1"}, {"release": "2", "user_id": "u"}]),
    }
    local.submit(document(name, event("agent_end", ended.isoformat(), **payload), **who))


def test_roll_ups_agree_with_the_sessions_whatever_happens_to_them(local, new_local):
    chance, neighbour, name = random.Random(1), new_local(), local.caller.organisation
    for each in local, neighbour:
        each.deploy("a", VERSIONS[0])
        each.deploy("b", "EvalResult(score=Score(1))", condition="session.agent_id == 'x'")
        for number in range(30 if each is local else 5):
            submit(each, chance, f"s{number}")
        each.work()
    local.send(flat("agent_start", 0, "s-running", "x"))
    give(local, True, "s-running")

    def rescore_some():
        local.deploy("a", VERSIONS[1], "2")
        local.backfill("a", rescore=True, agent_ids=["x"])

    def roll_back():
        local.switch("a", "1", enabled=True)
        local.re_evaluate("s3")

    def expire_the_rest():
        local.work(after=86_400)
        local.re_evaluate("s4")
        local.restart(result_retention_days=0.5)

    steps = [
        lambda: [submit(local, chance, f"s{number}") for number in range(5, 9)],
        lambda: local.send(flat("step", 0, "s1", "x"), flat("agent_end", 1, "s1", "x")),
        rescore_some,
        lambda: [local.delete("s2"), *(give(local, n % 3 > 0, f"s{n}") for n in range(3, 30, 4))],
        roll_back,
        expire_the_rest,
    ]
    rolled = 0

    def compare():
        nonlocal rolled
        since = MAY + timedelta(minutes=chance.choice([0, 60, 61, 300]))
        until = since + timedelta(minutes=chance.choice([180, 1800, 2500]))
        some = {
            "agent_ids": ["x", "y"],
            "environments": ["dev"],
            "status": chance.choice(["done", "error"]),
            "attributes": [("release", "1"), ("release", chance.choice("12"))],
            "lacks": ["release"],
        }
        window = replace(CURRENT, since=since, until=until)
        for wanted in CURRENT, replace(window, **dict(chance.sample(sorted(some.items()), 2))):
            plan = local.read(roll_ups.plan, name, wanted)
            rolled += bool(plan.rolled)
            plainly = replace(wanted, id_part="s")  # No roll-up can answer this.
            assert local.read(answers, name, wanted) == close_to(local.read(answers, name, plainly))
            failing = replace(plainly, failed=["*"], only_completed=True)
            expected = local.read(session_listing.count, name, failing)
            assert local.read(plan.with_a_failed_run) == expected

    for step in steps:
        local.chores(), local.chores()
        assert not [hour for hour in local.read(roll_up_upkeep.stale) if hour.organisation == name]
        compare()
        step()
        local.work()
        compare()
    assert rolled >= 20


def test_the_database_sorts_many_causes_as_a_few_are_sorted(local, monkeypatch):
    chance = random.Random(2)
    local.deploy("a", VERSIONS[0])
    for number in range(12):
        submit(local, chance, f"s{number}")
    local.work()

    def counted():
        return [
            local.do(local.services.results.causes, CURRENT, [], name, 2)
            for name in ("", "release", "tool")
        ]

    few = counted()
    assert all(each.truncated for each in few) and few[1].ordered_by == "2"
    monkeypatch.setattr(causes, "_FEW", 0)
    assert counted() == few


def test_an_interval_from_roll_ups_is_that_of_the_values_themselves(local):
    local.deploy("a", f"EvalResult(metrics={{'a': {VALUE}}})")
    # Several share an hour, so the spread within hours counts as well as that between them.
    offsets = {0: 1, 10: 5, 20: 6, 60: 2, 70: 9, 130: 7}
    for minutes, offset in offsets.items():
        end = event("agent_end", (MAY + timedelta(minutes=minutes)).isoformat(), value=1e9 + offset)
        local.submit(document(f"s{minutes}", end, attributes={"release": "1"}))
    local.work(), local.chores(), local.chores()
    wanted = replace(CURRENT, since=MAY, until=MAY + timedelta(minutes=150))
    plan = local.read(roll_ups.plan, local.caller.organisation, wanted, "release")
    assert plan.rolled == [(MAY, MAY + 2 * HOUR)]
    [stats] = local.groups("release", **vars(wanted))["1"].score_stats
    margin = 2.5706 * statistics.stdev(offsets.values()) / 6**0.5
    assert (stats.count, stats.mean) == (6, 1e9 + 5)
    assert (stats.low - 1e9, stats.high - 1e9) == pytest.approx((5 - margin, 5 + margin))


def test_a_session_moves_to_its_new_release_before_it_is_scored_again(local):
    local.deploy("a", VERSIONS[0])
    for release in "121":
        end = event("agent_end", MAY.isoformat(), value=1)
        local.submit(document("s", end, attributes={"release": release}))
        if release == "2":
            assert list(local.groups("release", **vars(CURRENT))) == ["2"]
        local.work(), local.chores(), local.chores()
        assert list(local.groups("release", **vars(CURRENT))) == [release]


def test_roll_ups_find_a_release_whether_it_was_masked_or_not(local):
    def submit_as(name):
        end = event("agent_end", MAY.isoformat())
        local.submit(document(name, end, attributes={"release": "ana@shop.org"}))

    local.deploy()
    submit_as("raw")
    mask(local, "email")
    submit_as("masked")
    local.work(), local.chores(), local.chores()
    wanted = replace(CURRENT, attributes=[("release", "ana@shop.org")])
    assert local.read(roll_ups.plan, local.caller.organisation, wanted).rolled
    assert local.aggregate(**vars(wanted)).total == len(local.sessions(**vars(wanted))) == 2


def test_figures_that_were_overtaken_are_not_stored(local):
    hour = Hour(local.caller.organisation, MAY)
    local.deploy("a", VERSIONS[0])

    def score(value):
        local.submit(document("s", event("agent_end", MAY.isoformat(), value=value)))
        while local.run_jobs():
            pass
        return local.read(roll_up_upkeep.work_out, hour)

    older, newer = score(0.25), score(0.75)
    for fresh in older, newer, older:
        local.call(local.database.write(roll_up_upkeep.store, fresh))
        found = local.read(
            lambda c: aggregates.aggregate(c, hour.organisation, CURRENT, ["a"], least_width=HOUR)
        )
        assert found.score_stats[0].mean == 0.75
    assert hour not in local.read(roll_up_upkeep.stale)


def test_a_busy_hours_marks_go_a_few_at_a_time_and_it_stays_stale(local, monkeypatch):
    monkeypatch.setattr(roll_up_upkeep, "_MARKS_AT_ONCE", 2)
    hour = Hour(local.caller.organisation, MAY)
    local.deploy("a", VERSIONS[0])
    for name in "stu":
        local.submit(document(name, event("agent_end", MAY.isoformat(), value=1)))
    while local.run_jobs():
        pass
    before = local.read(roll_up_upkeep.work_out, hour)
    assert len(before.marks) >= 3
    while local.call(local.database.write(roll_up_upkeep.merge_marks, hour)):
        pass
    [left] = local.read(roll_up_upkeep.work_out, hour).marks
    assert left not in before.marks
    for _ in range(2):
        local.chores()
    assert hour not in local.read(roll_up_upkeep.stale)
    assert local.aggregate("a", **vars(CURRENT)).total == 3
