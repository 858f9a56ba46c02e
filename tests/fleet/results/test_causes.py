"""Findings are stored with their runs, add up to causes, and choose sessions."""

from urllib.parse import parse_qsl, urlsplit

import pytest
import sqlalchemy as sa

from fleet.core import limits
from fleet.core.filters.fields import Filter
from fleet.core.filters.saved import to_save
from fleet.records.listings import RunFilter
from fleet.results.dashboards import View
from fleet.results.links import filter_in, sessions_path
from fleet.store.tables import hourly_causes
from sandbox.runs.run import RunFinding
from tests.support.findings import FINDS, with_findings
from tests.support.local import EVERYTHING, refusal
from tests.support.stored_rows import tables_that_hold


def causes(local, *keys, group_by="", limit=0, **wanted):
    return local.do(local.services.results.causes, Filter(**wanted), keys, group_by, limit)


def rows(found):
    return [(each.eval_key, each.category, each.sessions, each.count) for each in found.findings]


def submit(local, *documents):
    for each in documents:
        local.submit(each)
    local.work()


def release(name, *categories, **more):
    """One session of the release for each text, which lists the session's categories."""
    return [
        with_findings(f"{name}-{number}", *own.split(), release=name, **more)
        for number, own in enumerate(categories)
    ]


def test_a_stored_run_has_its_findings_and_counts_the_rest(local):
    local.deploy("a", FINDS)
    submit(local, with_findings("s", *["x"] * 203))
    [run] = local.do(local.services.results.runs, RunFilter(), EVERYTHING).items
    assert (run.findings, run.findings_omitted) == ([RunFinding(None, "x", "noted x")] * 200, 3)
    assert rows(causes(local)) == [("a", "x", 1, 200)]


def test_the_cause_with_the_most_sessions_is_first(local):
    local.deploy("a", FINDS)
    submit(local, *release("1", "x x x x b Z", "y", "y", ""))
    found = causes(local)
    assert rows(found) == [("a", "y", 2, 2), ("a", "x", 1, 4), ("a", "Z", 1, 1), ("a", "b", 1, 1)]
    assert (found.findings[0].scored, found.findings[0].share) == (4, 0.5)
    assert not found.truncated


def test_a_limit_keeps_the_commonest_and_says_so(local):
    local.deploy("a", FINDS)
    submit(local, *release("1", "x y", "y"))
    found = causes(local, limit=1)
    assert (rows(found), found.truncated) == ([("a", "y", 2, 2)], True)
    with refusal("invalid_page"):
        causes(local, limit=-1)


def test_a_cause_leads_to_exactly_its_sessions_whatever_its_category_holds(local):
    local.deploy("a", FINDS, condition="session.agent_id == 'one'")
    local.deploy("b", FINDS, condition="session.agent_id == 'two'")
    odd = ["x", "y", "x,y", "a:x", "x,b:y", " x ", ",", "x\\,y", "x\\", "x \n", "\t", "*", "é%"]
    pairs = [(agent, each) for agent in ("one", "two") for each in odd]
    submit(local, *(with_findings(f"s{n}", c, agent_id=a) for n, (a, c) in enumerate(pairs)))
    found = causes(local).findings
    assert len(found) == len(pairs)
    for cause in found:
        number = pairs.index(({"a": "one", "b": "two"}[cause.eval_key], cause.category))
        linked = filter_in(dict(parse_qsl(urlsplit(sessions_path(cause.behind(Filter()))).query)))
        assert View(name="a", **to_save(linked)).ended(None).causes == linked.causes
        assert list(local.sessions(causes=linked.causes)) == [f"s{number}"]
    assert set(local.sessions(findings=["x,y"])) == {"s2", f"s{len(odd) + 2}"}


def test_an_earlier_evaluation_matches_by_its_own_findings(local):
    local.deploy("a", FINDS)
    submit(local, with_findings("s", "old"))
    submit(local, with_findings("s", "new"))
    assert len(local.evaluations(findings=["old"])) == 1
    assert local.current(findings=["old"]) == {}


def test_the_causes_that_changed_most_come_first_even_if_they_are_rare(local):
    local.deploy("a", FINDS)
    submit(local, *release("1", *["steady gone"] * 2, *["steady"] * 2))
    submit(local, *release("2", "steady new", *["steady"] * 3))
    found = causes(local, group_by="release", limit=2)
    assert (rows(found), found.ordered_by) == ([("a", "gone", 2, 2), ("a", "new", 1, 1)], "2")
    old, new = found.groups
    assert (old.baseline, new.baseline) == (None, "1")
    assert [(c.sessions, c.scored, c.difference) for c in new.findings] == [
        (0, 4, -0.5),
        (1, 4, 0.25),
    ]
    # Newcombe's interval, from Wilson's of 0 of 4 (0 to 0.490) and of 2 of 4 (0.150 to 0.850).
    assert new.findings[0].difference_interval == pytest.approx((-0.85, 0.102), abs=0.001)


def test_a_cause_has_not_gone_away_where_its_eval_scored_nothing(local):
    local.deploy("a", FINDS, condition="session.agent_id == 'one'")
    submit(local, *release("1", "x", "x", agent_id="one"), *release("2", "", "", agent_id="two"))
    [cause] = causes(local, group_by="release").groups[1].findings
    assert (cause.scored, cause.share, cause.difference) == (0, None, None)


def test_groups_that_different_versions_scored_get_a_warning(local):
    local.deploy("a", "EvalResult(Score(1))")
    submit(local, *release("1", "x"))
    local.deploy("a", FINDS, "2")
    submit(local, *release("2", "x"))
    [warning] = causes(local, group_by="release").warnings
    assert "different versions of a (1, 2)" in warning


def test_a_picker_offers_the_categories_and_the_causes(local):
    local.deploy("a", FINDS)
    submit(local, with_findings("s", "x", "y:z"))
    offered = local.do(local.services.choices.of)
    assert (offered.categories, offered.causes) == (["x", "y:z"], ["a:x", "a:y:z"])


def test_an_hour_with_too_many_causes_is_counted_from_its_sessions(local, monkeypatch):
    monkeypatch.setattr(limits, "ROLLED_UP_CAUSES", 2)
    local.deploy("a", FINDS)
    crowded, quiet = release("1", "x y z", "x")
    for each in quiet["events"]:
        each["ts"] = "2026-05-02T00:00:00Z"
    submit(local, crowded, quiet)
    local.chores(), local.chores()
    stored = sa.select(hourly_causes.c.category).filter_by(organisation=local.caller.organisation)
    assert local.read(lambda conn: set(conn.scalars(stored))) == {"", "x"}
    for group_by in "", "release":
        found = causes(local, group_by=group_by)
        assert rows(found) == [("a", "x", 2, 2), ("a", "y", 1, 1), ("a", "z", 1, 1)]
    assert rows(found.groups[0]) == rows(found)


def test_a_deleted_sessions_findings_are_in_no_table(local):
    local.deploy("a", FINDS)
    category = local.caller.organisation[::-1]
    submit(local, with_findings("s", category))
    local.chores(), local.chores()
    assert local.read(tables_that_hold, category) >= {"runs", "causes", "hourly_causes"}
    local.delete("s")
    assert causes(local).findings == []
    local.chores(), local.chores()
    assert local.read(tables_that_hold, category) == set()
