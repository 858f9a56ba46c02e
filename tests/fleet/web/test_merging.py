"""Putting a form's changes on top of a colleague's."""

from fleet.alerts.rules import Rule
from fleet.results.dashboards import View
from fleet.web.widgets.merging import on_top_of


def test_a_list_keeps_what_each_added_and_loses_what_each_removed():
    read, mine, theirs = (View(name="a", featured_keys=list(keys)) for keys in ("ab", "bmx", "atx"))
    assert on_top_of(theirs, mine, read).featured_keys == ["t", "x", "m"]


def test_filters_that_are_saved_as_one_text_are_merged_by_item():
    mine = View(name="a", score_filters="tone:0.5..", attributes="team:x")
    theirs = View(name="a", score_filters="cost:..3", attributes="release:2")
    merged = on_top_of(theirs, mine, View(name="a")).ended(None)
    assert [each.name for each in merged.score_filters] == ["cost", "tone"]
    assert set(merged.attributes) == {("release", "2"), ("team", "x")}


def test_thresholds_are_merged_by_key():
    levels = {"green": 0.9, "amber": 0.5}
    read, mine, theirs = (
        View(name="a", thresholds=dict.fromkeys(keys, levels)) for keys in ("ab", "bm", "at")
    )
    assert set(on_top_of(theirs, mine, read).thresholds) == {"m", "t"}


def test_an_alerts_threshold_goes_with_its_direction():
    read, mine = (Rule(name="a", key="k", below=level) for level in (0.8, 0.5))
    merged = on_top_of(Rule(name="a", key="k", above=0.9), mine, read)
    assert (merged.below, merged.above) == (0.5, None)
