"""Drafting from a sentence: what it reads, what it declines, and what it then suggests."""

import shlex
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from authoring.recipes.catalog import RECIPES, configure, gathered
from authoring.recipes.matching import NoRecipe, match
from authoring.recipes.writing import write
from sandbox.language.check import check_eval


@pytest.mark.parametrize(
    ("description", "passes"),
    [
        ("No more than 10 tool calls", "at most 10 tool calls"),
        ("Fail if there are more than ten tool calls", "at most 10 tool calls"),
        ("Flag sessions with fewer than 2 tool calls", "at least 2 tool calls"),
        ("Pass if it makes more than 2 tool calls, otherwise fail", "more than 2 tool calls"),
        ("Never call send_email twice", "under 2 calls of send_email"),
        ("Keep it under 1.5k tokens so that we stay in budget", "under 1,500 tokens"),
        (
            "Never call issue_refund; fail the session if it does.",
            "there are no calls of issue_refund",
        ),
        ("Don\u2019t send an email", "there are no calls of send_email"),
        ("Flag sessions that never call take_note", "it calls take_note"),
        ("The agent may not call issue_refund", "there are no calls of issue_refund"),
        ("The agent may call issue_refund at most twice", "at most 2 calls of issue_refund"),
        ("Up to 2 tool errors are fine", "at most 2 failed tool calls"),
        ("Is issue_refund called? Fail if so", "there are no calls of issue_refund"),
        ("The agent must escalate to a human", "at least 1 hand-offs to a person"),
        ("Fail unless take_note is called", "it calls take_note"),
        (
            "Never issue_refund before get_customer",
            "issue_refund is never called without an earlier get_customer",
        ),
        (
            "No issue_refund without get_customer first",
            "issue_refund is never called without an earlier get_customer",
        ),
    ],
)
def test_numbers_and_negation(profile, description, passes):
    assert write(match(description, profile).recipe).notes[0].endswith(f" {passes}.")


def test_agent_and_environment_become_the_condition(profile):
    found = match("For the support agent, except in staging: at most 5 tool calls", profile)
    condition = 'session.environment != "staging" and session.agent_id == "support"'
    assert write(found.recipe, "key").fields["condition"] == condition


@pytest.mark.parametrize(
    ("description", "reason"),
    [
        ("Was the agent polite?", "polite"),
        ("Count unnecessary tool calls", "unnecessary"),
        ("At most 5 tool calls and under 1000 tokens", "one thing"),
        ("At most 5 tool calls. Retries do not count.", "retries"),
        ("Too many tool calls", "as a number"),
        ("Finish within 30", "one thing"),
        ("Never call isue_refund", "did you mean issue_refund"),
        ("It must call open_ticket", "no session calls open_ticket"),
        ("No reply is cut off", "`stop_reason`"),
        ("Count tool calls in dev", "no session has the environment"),
    ],
)
def test_it_declines_rather_than_guess(profile, description, reason):
    with pytest.raises(NoRecipe, match=reason) as caught:
        match(description, profile)
    assert len(caught.value.nearest) == 3


WORDS = sorted({word for recipe in RECIPES.values() for word in recipe.example.split()})
WORDS += [
    "'{a}\\'",
    '"it\'s"',
    "`x_y`",
    "@0",
    "#",
    "9" * 400,
    "between",
    "0",
    "%",
    "flag",
    "NEG",
    "İ",
]


@settings(max_examples=400)
@given(st.lists(st.sampled_from(WORDS), min_size=1, max_size=6).map(" ".join))
def test_any_description_is_declined_or_gives_a_sound_eval(profile, checker, description):
    try:
        found = match(description, profile)
    except NoRecipe as error:
        assert all(each.command.startswith("evalfleet new ") for each in error.nearest)
        return
    assert (
        check_eval(
            write(
                found.recipe,
            ).fields,
            checker,
        ).problems
        == []
    )


def test_a_sentence_whose_meaning_could_be_lost_is_declined(profile):
    lines = Path(__file__).with_name("misleading_sentences.txt").read_text().splitlines()
    drafted = {}
    for line in lines:
        try:
            drafted[line] = match(line, profile).recipe
        except NoRecipe:
            continue
    assert len(lines) > 200 and drafted == {}


@pytest.mark.parametrize(
    ("description", "command"),
    [
        ("The agent may call issue_refund", "call_budget --set tool=issue_refund"),
        ("Tool errors are fine", "tool_errors --set limit=none"),
        (
            "Only call issue_refund if get_customer was called",
            "tool_order --set first=get_customer --set then=issue_refund",
        ),
        (
            "Warn me when get_customer returns nothing",
            "reply_length --set where=tool_outputs --set tool=get_customer",
        ),
        ("The agent escalates to a human", "hand_offs --set limit=none"),
        ("Flag replies that leak an API key", "secrets"),
        ("The final reply must be valid JSON", "valid_json"),
        (
            "p90 tool latency of at most 2 seconds in production",
            "latency_percentile --set percentile=90 --set unit=s --set limit=2"
            " --set environment=production",
        ),
        (
            "Never call issue_refund more than once. Double refunds are dear.",
            "call_budget --set tool=issue_refund --set limit=1",
        ),
        (
            """Replies never say "it's $HOME, `x`" rudely""",
            """phrase --set text='it'"'"'s $HOME, `x`' --set limit=0""",
        ),
    ],
)
def test_it_suggests_a_command_that_works(profile, description, command):
    with pytest.raises(NoRecipe) as caught:
        match(description, profile)
    best = caught.value.nearest[0]
    assert (best.command, best.missing) == (f"evalfleet new {command}", [])
    _, _, name, *options = shlex.split(best.command)
    values = gathered(name, [each.split("=", 1) for each in options[1::2]])
    assert configure(name, values) == configure(name, best.values)


def test_a_suggestion_leaves_an_unknown_required_value_empty(profile):
    with pytest.raises(NoRecipe) as caught:
        match("The price in issue_refund must be at most 500 dollars", profile)
    [found] = [each for each in caught.value.nearest if each.name == "argument_bounds"]
    assert found.missing == ["argument"]
    assert found.command.endswith("--set tool=issue_refund --set limit=500 --set argument=")


@pytest.mark.parametrize(
    ("description", "with_waits"),
    [
        ("How long does it take from start to finish?", True),
        ("The end-to-end time must be under 2 minutes", True),
        ("Measure the wall-clock time", True),
        ("session duration", True),
        ("The agent must finish within 2 minutes", False),
    ],
)
def test_the_time_on_the_clock_includes_the_waits_for_a_person(profile, description, with_waits):
    assert match(description, profile).recipe.include_waits is with_waits
