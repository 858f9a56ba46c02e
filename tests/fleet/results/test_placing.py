"""Which steps a session's page marks, where its address lands, and what leads to it."""

from datetime import timedelta
from urllib.parse import parse_qsl, urlsplit

import pytest

from fleet.core.filters.fields import Filter
from fleet.evals.authoring import Pick
from fleet.results.conversation.placing import Focus, focus_for, place
from fleet.results.conversation.reading import ExcerptRequest
from fleet.results.dashboards import View
from fleet.results.eval_counts import causes_of
from fleet.results.links import Period, filter_in, sessions_path
from fleet.web.session.address import Target, address_of
from fleet.web.session.findings import position_words
from sandbox.runs.run import Run, RunFinding
from tests.support.common import document, event, fields, flat
from tests.support.findings import FINDS, with_findings
from tests.support.local import MAY
from tests.support.span_reading import agent, tool
from tests.support.trace_writers import span

BOOKINGS = """EvalResult(Score(0), findings=[Finding(None, 'overall')]
    + [Finding(c, 'booked', 'no consent') for c in session.tool_calls if c.name == 'book'])"""
WINDOW = Period(since=MAY, until=MAY + timedelta(days=30))


def query_of(address):
    return dict(parse_qsl(urlsplit(address).query))


def read(local, **wanted):
    return local.do(local.services.conversations.read, "s1", ExcerptRequest(**wanted))


def runs(local):
    return [verdict.run for verdict in local.explain().values() if verdict.run]


def marked(local, these=None):
    """Give the step and name of each marked passage, and why other findings are not marked."""
    reading = read(local)
    placed = place(these or runs(local), reading)
    passages = [reading.passages[number].passage for number in placed.marks]
    return [(each.step, each.name) for each in passages], placed.listed[0].why


def book(local):
    local.deploy("consent", BOOKINGS)
    calls = flat("tool_use", 2, tool_name="find"), flat("tool_use", 4, tool_name="book")
    local.send(flat("agent_start", goal="Go"), flat("note", 1), *calls, flat("agent_end", 5))
    local.work(10)


def test_a_finding_is_on_its_step_and_one_of_the_whole_session_is_listed(local):
    book(local)
    assert marked(local) == ([(3, "book")], "")
    [listed] = place(runs(local), read(local)).listed
    assert (listed.of_the_session, listed.unmarked) == ([RunFinding(None, "overall")], [])


def test_after_a_late_event_nothing_is_marked_until_the_new_content_is_scored(local):
    book(local)
    earlier = runs(local)
    local.send(flat("tool_use", 3, tool_name="late"))
    steps, why = marked(local, earlier)
    assert steps == [] and "has changed since this run" in why
    local.work(10)
    assert marked(local) == ([(4, "book")], "")
    assert marked(local, earlier)[0] == []


def test_a_session_of_spans_is_marked_only_while_it_has_the_spans_that_were_scored(local):
    local.deploy("consent", BOOKINGS)
    root = span(1, None, (0, 9), agent("desk") | {"gen_ai.conversation.id": "s1"})
    local.send_spans(root, span(2, 1, (4, 5), tool("book")))
    local.work(60)
    earlier = runs(local)
    assert marked(local) == ([(1, "book")], "")
    local.send_spans(span(3, 1, (1, 2), tool("late")))
    assert marked(local, earlier)[0] in ([], [(1, "book")])
    local.work(60)
    assert marked(local) == ([(2, "book")], "")
    assert marked(local, earlier)[0] == []


def test_after_retention_findings_are_listed_and_a_portion_has_no_step_numbers(local):
    local.restart(retention_days=1)
    book(local)
    earlier = runs(local)
    local.work(2 * 86_400)
    assert marked(local, earlier) == ([], "the session's events are no longer stored")
    local.send(*(flat("tool_use", second, tool_name="other") for second in (7, 8, 9)))
    steps, why = marked(local, earlier)
    assert steps == [] and "only a portion" in why
    assert [shown.passage.step for shown in read(local).passages] == [None] * 3


def test_a_finding_follows_its_step_where_sub_agents_are_shown_out_of_order(local):
    def by(name, event_type, **payload):
        return event(event_type, **payload) | {"agent_id": name}

    local.deploy("consent", BOOKINGS)
    starts = [by(name, "agent_start", parent_id="agent") for name in "ab"]
    calls = by("b", "tool_use", tool_name="book"), by("a", "tool_use", tool_name="find")
    local.submit(document("s1", event("agent_start", goal="Go"), *starts, *calls))
    local.work()
    assert [shown.passage.step for shown in read(local).passages] == [1, None, 3, None, 2]
    assert marked(local) == ([(2, "book")], "")


def test_an_address_lands_on_its_step_or_cause_or_says_why_not(local):
    book(local)
    reading = read(local, count=0, with_fingerprint=True)
    placed = place(runs(local), reading)

    def landing(**query):
        return Target.of(query).find(reading, placed)

    for query in {"step": "3"}, {"at": "4"}, {"cause": "consent:booked"}, {"finding": "booked"}:
        assert landing(**query) == (3, "")
    assert landing(finding="overall") == landing(step="x") == (None, "")
    assert landing(step="4") == (None, "This session has no step 4.")
    assert "no such finding (other: booked)" in landing(cause="other:booked")[1]


@pytest.mark.parametrize("focus", [Focus("k", "a:b, c&d"), Focus("k"), Focus("", "a:b")])
def test_an_address_keeps_its_step_and_its_findings(focus):
    target = Target(step=7, focus=focus)
    query = query_of(address_of("../a b", ExcerptRequest(), target))
    assert (query["id"], Target.of(query)) == ("../a b", target)


def test_a_listed_session_opens_at_the_findings_that_the_filter_asked_for():
    found = [Run("s1", "k", "1", "succeeded", findings=[RunFinding(1, "a"), RunFinding(2, "b")])]
    assert focus_for(Filter(findings=["absent", "b"]), found) == Focus("", "b")
    assert focus_for(Filter(causes=["k:a"]).narrowed(causes=["k:b"]), found) == Focus("k", "b")
    assert focus_for(Filter(not_passed=["k"]), found) == Focus("k")
    assert focus_for(Filter(causes=["other:a"]), found) == Focus()


def test_the_reader_is_told_which_findings_a_step_has():
    assert [position_words({2: 1, 5: 2}, current) for current in (None, 2, 5)] == [
        "3 findings marked",
        "Finding 1 of 3",
        "Findings 2 to 3 of 3",
    ]


def test_a_try_out_names_its_steps_and_its_links_do_not_outlive_their_content(local):
    book(local)
    tried = local.do(local.services.authoring.try_out, fields(BOOKINGS), Pick())
    assert tried.steps["s1"].words == {3: "tool book"}
    assert [(c.category, c.sessions) for c in tried.causes] == [("booked", 1), ("overall", 1)]
    link, nothing = Target(step=3, content=tried.steps["s1"].fingerprint), place([], None)
    assert link.find(read(local, with_fingerprint=True), nothing) == (3, "")
    local.send(flat("tool_use", 3, tool_name="late"))
    passage, why = link.find(read(local, with_fingerprint=True), nothing)
    assert passage is None and "has changed" in why


@pytest.mark.parametrize("latest_per_session", [True, False])
def test_each_count_of_a_cause_leads_to_exactly_its_sessions(local, latest_per_session):
    local.deploy("faults", FINDS)
    local.submit(with_findings("b", "new, odd", release="1"))  # Its next content has none.
    local.work()
    local.submit(with_findings("a", "usual", "usual", release="1"))
    local.submit(with_findings("b", "usual", release="1"))
    local.work()
    later = {"ended_at": "2026-05-11T12:00:00Z", "started_at": "2026-05-11T11:00:00Z"}
    local.submit(with_findings("c", "usual", "new, odd", release="2", **later))
    local.work()
    view = View(name="v", group_by="release", latest_per_session=latest_per_session)
    table = local.do(local.services.boards.board, view, WINDOW).causes

    def behind(cell):
        found = local.sessions(**vars(filter_in(query_of(sessions_path(cell.having.behind)))))
        assert len(found) == cell.having.number
        return "".join(sorted(found))

    assert (table.ordered_by, [group.value for group in table.groups]) == ("2", ["2", "1"])
    assert [(r.whole.cause.category, *map(behind, (r.whole, *r.by_group))) for r in table.rows] == [
        ("new, odd", "c", "c", ""),
        ("usual", "abc", "c", "ab"),
    ]
    own = local.call(causes_of(local.services.results, local.caller, "faults", None))
    assert [behind(row.whole) for row in own.rows] == ["abc", "c"]
