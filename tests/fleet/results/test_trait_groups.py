"""Sessions are grouped and filtered by the models and tools that they called, and their outcome."""

from datetime import timedelta
from urllib.parse import parse_qsl, urlsplit

import pytest
import sqlalchemy as sa

from fleet.core import limits
from fleet.core.filters.fields import FIELDS, Filter
from fleet.core.traits import NONE, UNKNOWN, indexable_traits
from fleet.results.dashboards import View
from fleet.results.links import Period, filter_in, sessions_path
from fleet.store import filters, tables
from sandbox.sessions.model import json_bytes
from sandbox.sessions.parse import parse_document
from sandbox.sessions.views.traits import Outline, Trait
from tests.support.common import document, event, flat, without_content
from tests.support.local import MAY
from tests.support.trace_writers import span

CURRENT = Filter(latest_per_session=True)


def calling(name, tools="", models="", outcome="success", **attributes):
    events = [event("model_response", model=model) for model in models]
    events += [event("tool_use", tool_name=tool) for tool in tools]
    return document(name, *events, event("agent_end", outcome=outcome), attributes=attributes)


def store(local, *documents):
    for each in documents:
        local.submit(each)
    local.work()


def grouped(local, name, wanted=CURRENT, **more):
    return local.do(local.services.results.grouped, wanted, [], name, **more)


def sizes(local, name, wanted=CURRENT):
    return {group.value: group.total for group in grouped(local, name, wanted).groups}


@pytest.fixture
def scored(local):
    local.deploy()
    return local


@pytest.fixture
def mixed(scored, new_local):
    stranger = new_local()
    stranger.deploy()
    store(stranger, calling("s1", "az", "m", tool="theirs"))
    sessions = calling("s1", "aab", "mn"), calling("s2", "a", "m", "failure"), calling("s3")
    store(scored, *sessions, without_content("hidden"))
    return scored


def test_a_session_is_once_in_the_group_of_each_value(mixed):
    assert sizes(mixed, "tool") == {"a": 2, "b": 1, "lookup": 1, NONE: 1, UNKNOWN: 1}
    assert sizes(mixed, "model") == {"m": 2, "n": 1, NONE: 1, UNKNOWN: 1}
    assert sizes(mixed, "outcome") == {"success": 2, "failure": 1, UNKNOWN: 1}
    found = grouped(mixed, "tool")
    [stats] = found.groups[0].score_stats
    assert (stats.count, stats.mean, found.whole.total, found.warnings) == (2, 4.5, 4, [])
    assert (found.about.grouped_by, found.about.in_several_groups) == ("tool", 2)
    assert "overlap in 2" in found.about.group_notes[1]
    assert mixed.sessions()["s1"].attributes == {}


def test_each_group_links_to_exactly_its_sessions(mixed):
    def linked(**view):
        view = View(name="a", group_by="tool", **view)
        board = mixed.do(mixed.services.boards.board, view, Period(0, MAY, MAY + timedelta(30)))
        paths = {each.value: sessions_path(each.cards[0].scored.behind) for each in board.columns}
        found = {v: filter_in(dict(parse_qsl(urlsplit(p).query))) for v, p in paths.items()}
        return {value: set(mixed.sessions(**vars(own))) for value, own in found.items()}

    hidden = {"lookup": {"hidden"}, UNKNOWN: {"hidden"}}
    assert linked() == {"a": {"s1", "s2"}, "b": {"s1"}, NONE: {"s3"}} | hidden
    assert linked(tools=["b"], score_filters="count:1..") == {"a": {"s1"}, "b": {"s1"}}


def test_a_deleted_session_leaves_its_groups(mixed):
    assert mixed.do(mixed.services.deleter.matches, Filter(tools=["b"])).total == 1
    mixed.delete("s1")
    assert sizes(mixed, "model") == {"m": 1, NONE: 1, UNKNOWN: 1}


def test_late_events_move_a_session_and_leave_its_earlier_evaluation(scored):
    scored.send(flat("agent_start"), flat("agent_end", 9, outcome="success"))
    scored.work(after=600)
    scored.send(flat("tool_use", 3, tool_name="late"))
    scored.work(after=600)
    assert sizes(scored, "tool") == {"late": 1}
    assert sizes(scored, "tool", Filter()) == {"late": 1, NONE: 1}


def test_content_that_comes_back_has_its_groups_again(scored):
    for tools in "a", "b", "a":
        store(scored, calling("s1", tools))
    assert sizes(scored, "tool") == {"a": 1}


def test_a_new_turn_of_spans_adds_its_values_without_reading_the_others(scored, monkeypatch):
    def turn(number):
        def one(own, parent, operation, **more):
            named = {"operation.name": operation, "conversation.id": "s1"} | more
            attributes = {f"gen_ai.{key}": value for key, value in named.items()}
            start = number * 5000 + own * 10
            times = start, start + (5 if parent else 900)
            return span(own, parent, times, attributes | {"note": "x" * 9000}, trace=number)

        scored.send_spans(
            one(1, None, "invoke_agent", **{"agent.name": "agent"}),
            one(2, 1, "chat", **{"request.model": f"m{number}"}),
            one(3, 1, "execute_tool", **{"tool.name": f"t{number}"}),
        )
        scored.work(after=600)

    turn(1), turn(2)
    read, outline = [], Outline.of
    monkeypatch.setattr(Outline, "of", lambda events: read.extend(events) or outline(events))
    turn(3)
    assert {each.payload.get("tool_name") for each in read} == {None, "t3"}
    assert sizes(scored, "model") == {"m1": 1, "m2": 1, "m3": 1}
    assert sizes(scored, "tool").keys() - {UNKNOWN} == {"t1", "t2", "t3"}
    scored.send(flat("tool_use", 1, tool_name="flat"), flat("agent_end", 2))
    scored.work(after=600)
    assert sizes(scored, "tool").keys() - {UNKNOWN} == {"t1", "t2", "t3", "flat"}


def test_an_attribute_keeps_its_meaning(scored):
    store(scored, calling("s1", models="m", model="mine"), calling("s2", models="m"))
    found = grouped(scored, "model")
    assert (found.about.grouped_by, found.warnings) == ("attribute", [])
    assert "use session.model" in found.about.group_notes[0]
    assert sizes(scored, "model") == {"mine": 1, None: 1}
    assert sizes(scored, "model", CURRENT.narrowed(session_ids=["s2"])) == {None: 1}
    assert sizes(scored, "session.model") == {"m": 2}
    assert set(scored.sessions(lacks=["model"])) == {"s2"}
    assert not scored.sessions(attributes=[("model", "m")]) and not scored.sessions(models=["mine"])


def test_only_groups_without_a_common_session_are_compared(scored):
    def baselines():
        found = grouped(scored, "model", pair_by="task").groups
        return {g.value: (g.baseline, g.score_stats[0].difference) for g in found if g.baseline}

    store(scored, calling("s1", "", "m", task="t"), calling("s2", "a", "n", task="t"))
    store(scored, calling("s3", task="t"))
    assert baselines() == {"n": ("m", 1)}
    store(scored, calling("s4", "", "mn", task="t"))
    assert baselines() == {}


def test_causes_have_the_same_groups(mixed):
    found = mixed.do(mixed.services.results.causes, CURRENT, [], "tool")
    assert {group.value: group.total for group in found.groups} == sizes(mixed, "tool")
    assert (found.grouped_by, found.in_several_groups, found.warnings) == ("tool", 2, [])


def test_a_filter_on_a_rare_value_starts_from_the_index(scored):
    store(scored, *(calling(f"s{n}", user_id=n, tier="free") for n in range(4)))

    def plan(conn, *pairs):
        wanted = CURRENT.narrowed(attributes=pairs)
        where = filters.completed(conn, scored.caller.organisation, wanted)
        query = sa.select(tables.sessions.c.session_id).where(*where)
        text = query.compile(conn, compile_kwargs={"literal_binds": True})
        explain = "EXPLAIN QUERY PLAN" if conn.dialect.name == "sqlite" else "EXPLAIN"
        return str(conn.exec_driver_sql(f"{explain} {text}").all()), set(conn.scalars(query))

    rare, found = scored.read(plan, ("tier", "free"), ("user_id", "2"))
    assert found == {"s2"} and "found" in rare and "sessions_by" not in rare
    common, found = scored.read(plan, ("tier", "free"))
    assert len(found) == 4 and "found" not in common


def test_what_the_index_cannot_hold_is_unknown(monkeypatch):
    monkeypatch.setattr(limits, "INDEXED_TRAIT_VALUES", 2)
    for odd in {"x" * 257}, {"\0"}, {NONE}, {None}, {"c"}:
        assert indexable_traits({Trait.TOOL: {"a", "b"} | odd}) == {"tool": ["a", "b", UNKNOWN]}


def test_a_file_is_filtered_alike():
    session = parse_document(json_bytes(without_content()))
    matches = [FIELDS["tools"].on_file([each], session) for each in ("lookup", UNKNOWN, NONE)]
    assert matches == [True, True, False]
