from dataclasses import replace
from datetime import UTC, datetime, timedelta
from urllib.parse import parse_qsl, urlsplit

import pytest

from fleet.core import limits
from fleet.core.access import Caller
from fleet.core.filters.fields import Filter, ScoreFilter
from fleet.records.listings import PagePosition
from fleet.results.dashboards import View
from fleet.results.links import Period, filter_in, sessions_path
from tests.support.common import document, event
from tests.support.local import MAY, refusal

DAY = timedelta(days=1)
WINDOW = Period(0, MAY + timedelta(hours=12, microseconds=1), MAY + 20 * DAY)
WAIT = "EvalResult(metrics={{'wait': Metric(session.attributes['n'], {!r})}})"
ODD = "EvalResult(assertions={'odd': session.attributes['n'] % 2 == 1}, metrics={'third': 1 / 3})"
FLAKY = "EvalResult(score=Score(0.8 + 0 / (session.attributes['release'] != '1.10')))"


def submit(local, n, day, session_id="", environment="production", **attributes):
    ended = event("agent_end", (MAY + day * DAY).isoformat())
    facts = {"environment": environment, "attributes": attributes | {"n": n}}
    local.submit(document(session_id or f"s{n}", ended, **facts))


def numbered_page(local, wanted, **place):
    return local.do(local.services.sessions.numbered_page, wanted, PagePosition(**place))


def ids(local, wanted, **place):
    return [each.session.session_id for each in numbered_page(local, wanted, **place).items]


def followed(wanted):
    return filter_in(dict(parse_qsl(urlsplit(sessions_path(wanted)).query)))


def figures_of(board):
    """Gives each number on a board with the filter that it links to."""
    cards = [trend.card for trend in board.trends]
    cards += [card for column in board.columns for card in column.cards]
    counts = [board.total, board.with_a_failed_run, *(column.total for column in board.columns)]
    counts += [count for count in board.statuses.values() if count.number]
    counts += [count for card in cards for count in (card.scored, card.failed, card.skipped)]
    counts += [card.not_passed for card in cards if card.topic.series.kind == "assertion"]
    dots = [*board.volume, *(dot for trend in board.trends for dot in trend.dots)]
    return [(c.number, c.behind) for c in counts if c.number] + [(d.count, d.behind) for d in dots]


def test_every_figure_links_to_exactly_its_sessions(local, new_local):
    stranger = new_local()
    stranger.deploy("theirs", "EvalResult(Score(1))")
    submit(stranger, 1, 2, release="1.9", secret="x")
    local.deploy("wait", WAIT.format("ms, @ a/b: c"))
    local.deploy("odd", ODD, result="assertion", condition="session.attributes['n'] != 3")
    local.deploy("flaky", FLAKY)
    local.deploy("broken", "EvalResult(score=Score(session.attributes['none']))")
    submit(local, 0, 0.5, release="1.9")  # A microsecond before the window, in its first bucket.
    submit(local, 1, 0.6, release="1.9")
    submit(local, 2, 1, environment="eu, west\\", release="1.9")
    submit(local, 3, 5, environment="", release="1.10")
    local.work()
    local.deploy("wait", WAIT.format("s"), "2")
    submit(local, 4, 6, release="1.10")
    submit(local, 5, 20)
    local.work()
    local.switch("wait", "1", enabled=True)
    submit(local, 6, 9, release="a,b")
    local.re_evaluate("s2")
    local.work()
    local.deploy("unused", "EvalResult(Score(1))")
    submit(local, 7, 7, release="1.9")  # It is still waiting to be scored.

    def board(**view):
        return local.do(local.services.boards.board, View(name="-", **view), WINDOW)

    current = board(group_by="release")
    every = board(group_by="environment", latest_per_session=False)
    narrowed = board(
        group_by="release",
        attributes="release:1.9,release:1.10",
        featured_keys=["odd.third", "broken"],
        score_filters="wait:2..",
    )
    for each in current, every, narrowed:
        for number, behind in figures_of(each):
            found = numbered_page(local, followed(behind))
            assert number == (found.evaluations if each is every else found.total), behind
    assert (current.total.number, every.total.number, every.sessions) == (6, 7, 6)
    assert (current.statuses["error"].number, current.with_a_failed_run.number) == (0, 6)
    assert [trend.card.topic.title for trend in narrowed.trends] == ["odd.third", "broken"]

    trends = {trend.card.topic.title: trend for trend in current.trends}
    assert {title: (t.card.mean, t.card.failed.number) for title, t in trends.items()} == {
        "broken": (None, 6),
        "flaky": (0.8, 3),
        "odd": (0.4, 0),
        "odd.third": (0.333333333333, 0),
        "unused": (None, 0),
        "wait (s)": (4.5, 0),
        "wait (ms, @ a/b: c)": (3, 0),
    }
    assert trends["flaky"].card.topic.colour(trends["flaky"].card.mean) == "green"
    assert ids(local, followed(trends["odd"].card.not_passed.behind)) == ["s6", "s4", "s2"]
    assert ids(local, followed(trends["odd.third"].card.skipped.behind)) == ["s3"]
    changes = [((each.at - MAY).days, each.version) for each in trends["wait (s)"].changes]
    assert changes == [(6, "2"), (9, "1"), (20, "2")]
    [newer] = [column for column in current.columns if column.value == "1.10"]
    assert (newer.cards[1].mean, newer.cards[1].failed.number) == (None, 2)
    assert ids(local, Filter(versions=[("wait", "2")])) == ["s5", "s4"]
    assert ids(local, Filter(failed=["flaky.part"])) == ["s5", "s4", "s3"]

    # Unlike units stay apart, and sessions without the score come last either way.
    assert ids(local, Filter(), score="wait") == "s6 s3 s2 s1 s0 s5 s4 s7".split()
    assert ids(local, Filter(), score="wait", rising=True) == "s0 s1 s2 s3 s6 s4 s5 s7".split()

    choices = local.services.choices
    known = local.do(choices.of)
    assert known.evals == ["broken", "flaky", "odd", "unused", "wait"]
    assert known.attributes == ["n", "release"]
    assert local.do(choices.values, "release") == ["1.10", "1.9", "a,b"]
    old = Filter(
        failed=["broken"], score_filters=[ScoreFilter("odd.third")], attributes=[("n", "")]
    )
    local.do(choices.check, replace(known, evals=[], series=[], attributes=[]), old)
    for wrong, words in (
        (Filter(not_passed=["flakey"]), "did you mean 'flaky'?"),
        (Filter(score_filters=[ScoreFilter("odd.thrid")]), "did you mean 'odd.third'?"),
        (Filter(failed=["theirs"]), "no eval or score is called 'theirs'"),
        (Filter(attributes=[("secret", "x")]), "no session has an attribute called"),
    ):
        with refusal("invalid_filter") as caught:
            local.do(choices.check, known, wrong)
        assert words in str(caught.value)

    reader = Caller(local.caller.organisation, frozenset(["events:read"]), "id", "reader")
    assert local.call(choices.of(reader)).keys == []
    for wanted, place in (Filter(), PagePosition("wait")), (
        Filter(skipped=["odd"]),
        PagePosition(),
    ):
        with refusal("missing_permission"):
            local.call(local.services.sessions.numbered_page(reader, wanted, place))
    local.work()
    stranger.work()


def test_pages_keep_their_rows_as_sessions_arrive_and_a_search_is_literal(local, monkeypatch):
    monkeypatch.setattr(limits, "GRID_ROWS", 2)
    local.deploy()
    for n, name in enumerate(["Run_50%", "run-500", "a\\b", "é", "last"]):
        submit(local, n, n, name)
    pinned = numbered_page(local, Filter()).place.newest
    submit(local, 9, 9)
    local.work()
    second = numbered_page(local, Filter(), page=2, newest=pinned)
    assert (second.total, second.newer) == (5, 1)
    assert [each.session.session_id for each in second.items] == ["a\\b", "run-500"]
    assert ids(local, Filter(), page=99, rising=True) == ["last", "s9"]
    for part, found in ("N_", ["Run_50%"]), ("0%", ["Run_50%"]), ("\\", ["a\\b"]), ("é", ["é"]):
        assert ids(local, Filter(id_part=part)) == found
        assert ids(local, Filter(id_part=part, any_evaluation=True)) == found


def test_a_stale_write_to_a_dashboard_is_refused(local, new_local):
    dashboards = local.services.dashboards
    own = local.do(dashboards.save, View(name="first")).dashboard_id
    assert local.do(dashboards.save, View(name="second"), own, 1).revision == 2
    with refusal("stale_revision"):
        local.do(dashboards.save, View(name="late"), own, 1)
    with refusal("dashboard_not_found"):
        new_local().do(dashboards.save, View(name="theirs"), own, 2)
    assert local.do(dashboards.get, own).view.name == "second"


@pytest.mark.parametrize(
    "query",
    [
        "faild=a",
        "hours=x",
        "status=fine",
        "scores=a",
        "scores=,",
        "from=2026-06-01&to=2026-05-01",
        "to=soon",
    ],
)
def test_a_wrong_address_of_the_grid_is_refused(query):
    with refusal("invalid_filter"):
        filter_in(dict(parse_qsl(query)))


def test_addresses_that_were_sent_earlier_mean_the_same():
    sent = "agent=a&environment=x,dom%5Cy&scores=k:1:0.5..,b:..&failed=k&from=2026-05-01T00:00:00Z"
    assert filter_in(dict(parse_qsl(f"{sent}&session=s&hours=0&utm_source=mail"))) == Filter(
        session_ids=["s"],
        agent_ids=["a"],
        environments=["x", "dom\\y"],
        since=datetime(2026, 5, 1, tzinfo=UTC),
        score_filters=[ScoreFilter("k:1", 0.5), ScoreFilter("b")],
        failed=["k"],
    )
