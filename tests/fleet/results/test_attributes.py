import math
import statistics

import pytest
from hypothesis import given
from hypothesis import strategies as st

from authoring.verdicts.intervals import interval
from fleet.core import limits
from fleet.core.attributes import attribute_filters, filter_text, indexable
from fleet.core.filters.fields import Filter
from fleet.evals.authoring import Pick
from tests.support.common import document, event, fields, flat
from tests.support.local import refusal

VALUE = "EvalResult(metrics={'value': session.attributes['value']})"
TEXT = st.text(" ,:\\aé\n", max_size=6)


def submit(local, name, **attributes):
    local.submit(document(name, attributes=attributes))


@given(pairs=st.lists(st.tuples(TEXT.filter(bool), TEXT), max_size=3))
def test_a_filter_reads_back_as_it_was_written(pairs):
    assert list(attribute_filters(filter_text(pairs))) == pairs


@pytest.mark.parametrize("text", ["release", "release=1", ":1", "a:" + "x" * 257])
def test_a_filter_that_could_never_match_is_refused(text):
    with refusal("invalid_filter"):
        attribute_filters(text)


def test_only_short_scalars_are_indexed_and_the_usual_ones_always():
    assert indexable({"a": 1, "b": True, "c": [1], "d": "x" * 257, "e": None}) == {
        "a": "1",
        "b": "true",
    }
    many = indexable({f"a{n}": n for n in range(100)} | {"user_id": "u7"})
    assert (len(many), many["user_id"]) == (limits.INDEXED_ATTRIBUTES, "u7")


def test_every_listing_filters_on_them(local):
    submit(local, "a", release="1", user_id="u7", value=1)
    submit(local, "b", release="2", user_id="u7", value=1)
    start = flat("agent_start", 0, "c", attributes={"release": "2", "value": 1})
    local.send(start, flat("agent_end", 1, "c"))
    local.work()
    local.deploy("value", VALUE)
    local.backfill(attributes=[("release", "2")])
    local.work()
    assert sorted(local.current()) == ["b", "c"]
    for text, names in {
        "release:2,user_id:u7": "b",
        "release:1,release:2": "abc",
        "x:": "",
    }.items():
        wanted = attribute_filters(text)
        assert sorted(local.sessions(attributes=wanted)) == list(names)
        assert local.aggregate(attributes=wanted).total == len(names.replace("a", ""))
        tried = local.do(
            local.services.authoring.try_out, fields(), Pick(Filter(attributes=wanted))
        )
        assert sorted(run.session_id for run in tried.runs) == list(names)


def test_a_score_stays_with_the_release_that_it_was_given_for(local):
    local.deploy("value", VALUE)
    for release, value in ("1", 10), ("2", 20):
        submit(local, "s1", release=release, value=value)
        local.work()

    def means(**wanted):
        return {k: g.score_stats[0].mean for k, g in local.groups("release", **wanted).items()}

    assert (means(), means(latest_per_session=True)) == ({"1": 10, "2": 20}, {"2": 20})


def test_groups_have_their_counts_means_and_intervals(local, new_local):
    values = {"1": [1e9 + 1, 1e9 + 2, 1e9 + 6], "2": [5]}
    other = new_local()
    for each in local, other:
        each.deploy("value", VALUE)
        submit(each, "failing", release="1")
    for release, some in values.items():
        for value in some:
            submit(local, f"s{value}", release=release, value=value)
    submit(local, "unreleased", value=7)
    local.work()
    other.work()
    groups = local.groups("release", latest_per_session=True)
    assert {name: group.total for name, group in groups.items()} == {"1": 4, "2": 1, None: 1}
    [first], [second] = groups["1"].score_stats, groups["2"].score_stats
    margin = 4.3027 * statistics.stdev(values["1"]) / math.sqrt(3)
    assert (first.count, first.failed, first.mean) == (3, 1, pytest.approx(1e9 + 3, abs=1e-4))
    assert (first.low, first.high) == pytest.approx((1e9 + 3 - margin, 1e9 + 3 + margin), abs=1e-3)
    assert (second.low, second.high) == (None, None)
    assert list(local.groups("environment")) == ["production"]


def test_scoring_a_session_again_does_not_narrow_an_interval(local):
    local.deploy("fine", "EvalResult(Score(1))")
    local.submit(document("s1", event("a")))
    local.work()
    [before] = local.groups("agent")["agent"].score_stats
    local.re_evaluate()
    local.work()
    [after] = local.groups("agent")["agent"].score_stats
    assert (after.count, after.low) == (2, before.low)


def test_intervals_agree_with_published_values():
    assert interval("assertion", 10, 1, 0) == pytest.approx((0.7225, 1), abs=1e-4)
    assert interval("assertion", 100, 0.5, 0.25) == pytest.approx((0.4038, 0.5962), abs=1e-4)
    for count, t in (7, 2.447), (11, 2.228), (31, 2.042):
        assert interval("metric", count, 0, count - 1)[1] == pytest.approx(t, abs=2e-3)
