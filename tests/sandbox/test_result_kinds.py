import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from sandbox.figures import exact_share, exactly
from sandbox.runs.result_kinds import ASSERTION, METRIC, SCORE
from sandbox.runs.run import Result

NEAR_A_THRESHOLD = st.builds(
    lambda threshold, sign, power: min(1.0, abs(threshold + sign * 10**power)),
    st.sampled_from([0, 0.5, 0.8, 1]),
    st.sampled_from([-1, 1]),
    st.floats(-17, -1),
)


def test_a_score_just_below_one_is_not_shown_as_one():
    assert Result("k", "score", 0.99996, False, "ratio").shown == "0.99996 (not passed)"


@given(NEAR_A_THRESHOLD | st.floats(0, 1))
@example(0.79996)
def test_a_shown_score_stays_on_its_side_of_every_threshold(value):
    read = float(Result("k", "score", value).shown)
    for threshold in 0, 0.5, 0.8, 1:
        assert (read < threshold, read > threshold) == (value < threshold, value > threshold)


@given(st.floats(allow_nan=False))
def test_a_threshold_is_written_with_all_its_digits(value):
    assert float(exactly(value).replace(",", "")) == value


def test_a_sample_just_below_all_is_not_written_as_all():
    assert [exact_share(0.9999999), exact_share(0.07)] == ["99.99999%", "7%"]


def test_only_a_metric_has_no_worst_value():
    assert [kind.worst(must_stay_low=False) for kind in (SCORE, ASSERTION, METRIC)] == [0, 0, None]
    assert SCORE.worst(must_stay_low=True) == 1


@pytest.mark.parametrize(
    ("kind", "unit", "mean", "change"),
    [
        (SCORE, "", "0.25", "0.25"),
        (METRIC, "%", "0.25 %", "0.25 %"),
        (ASSERTION, "", "25%", "25 pts"),
    ],
)
def test_each_kind_writes_a_mean_and_a_change_on_its_own_scale(kind, unit, mean, change):
    assert (kind.write_mean(0.25, unit), kind.write_change(0.25, unit)) == (mean, change)
