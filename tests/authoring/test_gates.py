import shlex
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from authoring.verdicts.baselines import baseline_verdicts
from authoring.verdicts.comparison import Comparison, Pair
from authoring.verdicts.gates import Requirement, not_passed_verdicts
from authoring.verdicts.tallies import Tally
from authoring.verdicts.verdict import Allowances
from sandbox.runs.run import Result, Run

STRICT = Allowances()


def run(value, kind="score", unit=None, session_id="s", **others):
    """A value is a number, a bool, a (number, unit), a status, "unseen" or "elsewhere"."""
    blank = Run(session_id, "check", "1", "skipped", reason_code="condition_false")
    if value == "unseen":
        return replace(blank, reason_code="not_recorded_tokens")
    if value == "elsewhere":
        return replace(blank, out_of_scope=True)
    if isinstance(value, str):
        return replace(blank, status=value)
    value, unit = value if isinstance(value, tuple) else (value, unit)
    if isinstance(value, bool):
        lead = Result("check", "assertion", bool_value=value)
    else:
        lead = Result("check", "metric" if unit else kind, value, unit=unit)
    more = [Result(key, "metric", number) for key, number in others.items()]
    return Run(session_id, "check", "1", "succeeded", [lead, *more])


def tally(*values, **more):
    made = Tally()
    for number, value in enumerate(values):
        made.add(run(value, session_id=f"s{number}", **more))
    return made


def trials(**tasks):
    made = Tally()
    for task, values in tasks.items():
        for value in values:
            made.add(run(value), task.strip("_"))
    return made


def held_to(old, new, allowed=STRICT):
    new.count_missing_tasks(old)
    return baseline_verdicts({"check@1": old}, {"check@1": new}, allowed)[-1]


def metric(*values, unit="ms"):
    return tally(*values, kind="metric", unit=unit)


def required(text, tallies, allowed=STRICT):
    return [verdict.state for verdict in Requirement.parse(text).verdicts(tallies, allowed)]


@pytest.mark.parametrize(
    ("text", "found", "state"),
    [
        ("check>=0.9", tally(*[True] * 9, False), "passed"),
        ("check>0.9", tally(*[True] * 9, False), "failed"),
        (" check >= 0.4 ", tally(0.7, 0.1, "skipped"), "passed"),
        ("check<0.4", tally(0.7, 0.1), "failed"),
        ("check>=0.400001", tally(0.7, 0.1), "failed"),
        ("check==0.4", tally(0.7, 0.1), "passed"),
        ("check>=1e308", metric(1.5e308, 1.5e308), "passed"),
        ("check<=-1", metric(-3, 1), "passed"),
        ("cost<=2", tally(1, cost=2), "passed"),
        ("cost<2", tally(1, cost=2), "failed"),
        ("check<=1", tally(), "failed"),
        ("check<=1", tally("skipped"), "failed"),
        ("check<=1", tally(1, "failed"), "failed"),
        ("check<=1", tally(1, "timed_out"), "failed"),
        ("chekc<=1", tally(1), "failed"),
        ("check<=9", metric((1, "s"), (1, "ms")), "failed"),
        ("check>=0.75", tally(1, 1, 1, "unseen"), "passed"),
        ("check>=0.76", tally(1, 1, 1, "unseen"), "failed"),
        ("check<=0.25", tally(0, 0, 0, "unseen"), "passed"),
        ("check<=0.24", tally(0, 0, 0, "unseen"), "failed"),
        ("check==0", tally(0, 0, 0, "unseen"), "failed"),
        ("check<=9", metric(1, 1, 1, "unseen"), "failed"),
        ("cost<=9", tally(1, 1, 1, "unseen", cost=1), "failed"),
        ("check>=1", tally(1, "skipped"), "passed"),
        ("check>=1", tally(1, "skipped", "skipped"), "failed"),
        ("check>=1", tally(1, *["elsewhere"] * 19), "passed"),
    ],
)
def test_a_requirement_passes_only_if_the_mean_is_known_to_meet_it(text, found, state):
    assert required(text, {"check@1": found}) == [state]


def test_versions_are_judged_apart_and_an_evals_key_means_its_own_result():
    found = {"check@1": tally(1), "check@2": tally(0.6), "other@1": tally(1, check=0)}
    assert required("check>=0.7", found) == ["passed", "failed"]


@pytest.mark.parametrize("text", "check >=1 a>=nan a<inf a=>1 a=1 a>=90% 0<a<1 A>=1 a>=".split())
def test_what_is_no_requirement(text):
    with pytest.raises(ValueError):
        Requirement.parse(text)


@pytest.mark.parametrize(
    ("old", "new", "state"),
    [
        (tally(0.55), tally(0.5), "passed"),
        (tally(0.55), tally(0.499), "failed"),
        (tally(0.1), tally(1), "passed"),
        (tally(True), tally(True, False), "failed"),
        (metric(1000), metric(1050), "passed"),
        (metric(-1000), metric(-950), "passed"),
        (metric(1000), metric(1051), "failed"),
        (metric(1000), metric(949), "failed"),
        (metric(0), metric(0.01), "failed"),
        (metric(1), metric(1, unit="s"), "failed"),
        (tally(1), tally(True), "failed"),
        (tally(1), tally("skipped"), "failed"),
        (tally("skipped"), tally(1), "failed"),
        (tally(1, "failed"), tally(1), "failed"),
        (tally(1), tally(1, "failed"), "failed"),
        (tally(1, 1), tally(1, "unseen"), "failed"),
        (tally(0.5, 0.5), tally(1, "unseen"), "passed"),
        (tally(1, "unseen"), tally(1, "unseen"), "passed"),
        (tally(1, 1, "unseen"), tally(1, "unseen"), "failed"),
        (metric(1, 1), metric(1, "unseen"), "failed"),
        (metric(1, "unseen"), metric(1, "unseen"), "passed"),
        (tally(1, 1, *["skipped"] * 18), tally(1, *["skipped"] * 19), "passed"),
        (tally(1, 1, 1, *["skipped"] * 17), tally(1, *["skipped"] * 19), "failed"),
        (trials(a=[1], b=[0]), trials(a=[1], b=[0, 0, 0]), "passed"),
        (trials(a=[1], b=[0]), trials(a=[0.8] * 9, b=[0]), "failed"),
        (trials(a=[1], b=[1]), trials(a=[1]), "failed"),
        (trials(a=[1], b=[1]), trials(a=[1], b=["elsewhere"]), "failed"),
        (trials(a=[1]), trials(a=[1], b=[0]), "passed"),
        (trials(a=[1]), trials(b=[1]), "failed"),
        (trials(a=[1], _=[1, 1]), trials(a=[1], _=[0, 0]), "failed"),
    ],
)
def test_a_baseline_passes_only_a_move_that_is_known_to_be_allowed(old, new, state):
    assert held_to(old, new, Allowances(max_drop=0.05)).state == state


def test_a_baseline_that_held_no_eval_fails():
    old = {"idle@1": tally("skipped"), "cost@1": metric(9)}
    new = {"idle@1": tally("skipped"), "cost@1": metric(1)}

    def states(**more):
        return [each.state for each in baseline_verdicts(old | more, new | more, STRICT, ["cost"])]

    assert states() == ["not applied", "not applied", "failed"]
    assert states(check=tally(1)) == ["not applied", "not applied", "passed"]


@pytest.mark.parametrize(("share", "state"), [(0.25, "passed"), (0.24, "failed")])
def test_unseen_sessions_are_left_out_up_to_a_share_of_those_in_scope(share, state):
    found = {"check@1": tally(True, True, True, "unseen", "elsewhere")}
    allowed = Allowances(max_unseen=share)
    assert required("check>=1", found, allowed) == [state]
    assert [each.state for each in not_passed_verdicts(found, allowed)] == [state]


def test_a_failing_gate_names_its_sessions_and_the_flags_that_accept_it():
    found = {"check@1": tally(1, "unseen", "skipped")}
    [verdict] = Requirement.parse("check>=0.9").verdicts(found, STRICT)
    assert {each.label: each.names for each in verdict.named} == {
        "unseen": ["s1"],
        "skipped": ["s2"],
    }
    assert verdict.accepted_with == "--max-unseen 0.334 --min-scored 0.333"


def test_a_drop_is_said_to_be_within_chance_only_if_it_is():
    def reason(tasks):
        old, new = (trials(**{f"t{n}": [value] for n in range(tasks)}) for value in (True, False))
        return held_to(old, new).reason

    assert ("within chance" in reason(2), "within chance" in reason(10)) == (True, False)


def compared(*pairs):
    found = Comparison()
    for old, new in pairs:
        found.add(Pair("s", run(old), run(new)))
    return found


def test_a_comparison_puts_failures_and_new_skips_first():
    found = compared(*[("skipped", 1)] * 30, (1, "unseen"), (1, "failed"), (1, 0.5))
    assert [pair.new.status for pair in found.status_changes[:3]] == [
        "failed",
        "skipped",
        "succeeded",
    ]
    assert found.troubles() == [
        "the new version failed on 1 of 33 sessions",
        "the new version skips 1 of the 3 sessions that the old one scored",
    ]
    assert found.means_in_words() == [
        "the mean goes from 1 to 0.5 (-0.5), over the 1 of 33 sessions that both scored",
        "old: 3 scored, 30 skipped; new: 31 scored, 1 failed, 1 unseen",
    ]


@pytest.mark.parametrize(
    "pairs", [[((2, "s"), (2, "ms"))], [((1, "s"), (1, "s")), ((5, "ms"), (2, "s"))]]
)
def test_a_comparison_has_no_mean_across_units(pairs):
    found = compared(*pairs)
    assert (found.changed, found.mean_shift, found.both_scored, found.moved_most) == (
        1,
        None,
        0,
        [],
    )
    assert "not compared" in found.means_in_words()[0]


def test_what_only_the_new_version_cannot_see_counts_at_its_worst():
    found = compared((0.2, 0.2), (1, "unseen"), ("unseen", "unseen"), (0.2, 0.2))
    limits = (0.33, 0), (0.34, 0), (0, 0.25)
    assert [found.verdict("check", *each).state for each in limits] == [
        "failed",
        "passed",
        "passed",
    ]


TRIALS = st.lists(
    st.tuples(
        st.sampled_from(["a", "b", "c", ""]),
        st.sampled_from([0, 0.25, 0.9, 1, 1, "skipped", "elsewhere", "unseen"]),
    ),
    min_size=1,
    max_size=8,
)
KINDS = st.sampled_from(["score", "metric", "assertion"])
SHARES = st.sampled_from([0, 0.1, 0.5])


def tallied(sessions, kind, by_task):
    made = Tally()
    for task, value in sessions:
        is_verdict = kind == "assertion" and not isinstance(value, str)
        made.add(run(value > 0.5 if is_verdict else value, kind), task if by_task else None)
    return made


def every_verdict(old, new, kind, by_task, allowed):
    old, new = tallied(old, kind, by_task), tallied(new, kind, by_task)
    verdicts, found = [held_to(old, new, allowed)], {"check@1": new}
    for text in "check>=0.5", "check<0.5", "check==1":
        verdicts += Requirement.parse(text).verdicts(found, allowed, {"check@1": old})
    return verdicts + not_passed_verdicts(found, allowed)


@settings(max_examples=400, derandomize=True)
@given(TRIALS, TRIALS, KINDS, st.booleans(), SHARES, SHARES, st.data())
def test_losing_sight_of_sessions_never_rescues_a_gate(old, new, kind, by_task, drop, least, data):
    old = [(task, value) for task, value in old if value != "unseen"]  # They are an allowance.
    fates = st.sampled_from([None, "unseen", "unseen", "unseen", "failed"])
    blinded = [
        (task, value if isinstance(value, str) else data.draw(fates) or value)
        for task, value in new
    ]
    allowed = Allowances(drop, 0, least)
    before, after = (every_verdict(old, each, kind, by_task, allowed) for each in (new, blinded))
    for was, now in zip(before, after, strict=True):
        assert was.state != "failed" or now.state == "failed"


@settings(max_examples=200, derandomize=True)
@given(TRIALS, KINDS, st.booleans())
def test_equal_inputs_pass_their_baseline(sessions, kind, by_task):
    sessions = [("a", 1), *[(task or "b", value) for task, value in sessions]]
    assert every_verdict(sessions, sessions, kind, by_task, STRICT)[0].state == "passed"


@settings(max_examples=400, derandomize=True)
@given(TRIALS, TRIALS, KINDS, st.booleans())
def test_the_flags_that_a_gate_suggests_do_accept_it(old, new, kind, by_task):
    for position, verdict in enumerate(every_verdict(old, new, kind, by_task, STRICT)):
        words = shlex.split(verdict.accepted_with)
        flags = {
            name[2:].replace("-", "_"): value
            for name, value in zip(words[::2], words[1::2], strict=True)
        }
        text = flags.pop("require", None)
        allowed = Allowances(**{name: float(value) for name, value in flags.items()})
        if text:
            before, after = tallied(old, kind, by_task), tallied(new, kind, by_task)
            after.count_missing_tasks(before)
            [again] = Requirement.parse(text).verdicts(
                {"check@1": after}, allowed, {"check@1": before}
            )
            assert again.state == "passed"
        elif flags:
            assert every_verdict(old, new, kind, by_task, allowed)[position].state != "failed"


@pytest.mark.parametrize(("drop", "state"), [(0.2, "passed"), (0.19, "failed")])
def test_unseen_trials_count_at_their_worst_within_their_own_task(drop, state):
    old, new = trials(a=[0.8], b=[0.6]), trials(a=[0.8, "unseen"], b=[0.6])
    assert held_to(old, new, Allowances(max_drop=drop)).state == state


@pytest.mark.parametrize(("value", "bound"), [(0.25, ">=0.25"), (0.75, "<=0.75")])
def test_a_missed_equality_suggests_a_bound_on_the_side_of_the_mean(value, bound):
    [verdict] = Requirement.parse("check==0.5").verdicts({"check@1": tally(value)}, STRICT)
    assert verdict.accepted_with == f"--require 'check{bound}'"


def test_every_unseen_session_counts_against_an_upper_bound():
    assert required("check<=0.49", {"check@1": tally(0, 0, "unseen", "unseen")}) == ["failed"]
