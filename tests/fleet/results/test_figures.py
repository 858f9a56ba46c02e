from datetime import timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fleet.core.filters.fields import Filter
from fleet.core.forms import filled
from fleet.records.aggregates import GroupStats, Point
from fleet.results import cards, timelines
from fleet.results.thresholds import Threshold
from sandbox import figures
from tests.support.local import MAY, refusal

FINITE = st.floats(allow_nan=False, allow_infinity=False)


def test_rounding_says_nothing_untrue():
    shares = [(300, 301), (1, 1), (0, 5), (1, 30_000), (99_999, 100_000), (1, 2)]
    assert [figures.percent(*each) for each in shares] == (
        "99.7% 100% 0% 0.00333% 99.999% 50%".split()
    )
    values = [999.7, 0.7996, 0.99999, 1234567.8, 10_000.0, 0.00002, -0.0, 1e300, 3]
    assert list(map(figures.number, values)) == (
        "999.7 0.7996 0.99999 1,234,568 10,000 0.00002 0 1e+300 3".split()
    )
    assert (figures.number(0.79996, [0.8]), figures.share(0.79996, [0.8])) == ("0.79996", "79.996%")
    assert (figures.share(0.07, [0.07]), figures.amount(2.5, "s")) == ("7%", "2.5 s")


@given(FINITE, st.floats(-1e-3, 1e-3))
def test_a_written_number_stays_on_its_side_of_a_mark(value, offset):
    mark = value * (1 + offset)
    read = float(figures.number(value, [mark]).replace(",", ""))
    assert (read < mark, read > mark) == (value < mark, value > mark)


def test_a_threshold_has_a_direction_and_a_scale():
    def colours(**fields):
        return [Threshold(**fields).colour(value) for value in (1, 5, 9)]

    assert colours(green=5, amber=5, better="lower") == ["green", "green", "red"]
    assert colours(green=2, amber=5) == ["green", "amber", "red"]
    assert colours(green=5, amber=5) == ["red", "green", "green"]
    with refusal("invalid_request"):
        filled(Threshold, {"green": 2, "amber": 5, "better": "higher"})

    def misfits(threshold, *scales):
        stats = [GroupStats("k", *scale, 1, 1, None, None, 0, 0, 0) for scale in scales]
        return [topic.misfit for topic in cards.topics(stats, [], [], {"k": threshold})]

    units = ("metric", "s"), ("metric", "ms")
    assert misfits(Threshold(green=2, amber=5, kind="metric", unit="s"), *units) == [False, True]
    assert misfits(Threshold(green=2, amber=5), *units) == [True, True]
    assert misfits(Threshold(green=2, amber=5), units[0]) == [False]
    assert misfits(Threshold(green=90, amber=50), ("assertion", "")) == [True]


def test_buckets_are_joined_to_suit_the_window():
    minute, day = timedelta(minutes=1), timedelta(days=1)
    assert timelines.width_for(90 * day, minute) == day
    assert timelines.width_for(9000 * day, 7 * day) == 7 * day
    points = [Point(MAY, 3, 1.0), Point(MAY + minute, 1, 0.0), Point(MAY + 5 * day, 1, 0.5)]
    dots = timelines.dots(points, day, Filter())
    assert [(dot.count, dot.value) for dot in dots] == [(4, pytest.approx(0.75)), (1, 0.5)]
