import io
import tomllib
import zipfile

import pytest

from authoring.profiles.profile import Profile
from authoring.recipes.catalog import RECIPES, BadRecipe, Suggestion, new_eval
from authoring.trials.bundles import bundle
from examples import synthetic
from fleet.web.authoring.form import in_words
from fleet.web.authoring.merging import merged, next_version
from fleet.web.authoring.snapshot import BLANK, Snapshot, texts_of
from fleet.web.evals.typed_fields import percent_text, share_in
from fleet.web.recipes.form import in_a_sentence
from fleet.web.recipes.suggestions import first_values
from sandbox.evals.eval import Eval
from sandbox.language.check import field_problems
from sandbox.runs.run import Result, Run
from sandbox.sessions.parse import session_from_document
from tests.support.common import ONE, document, event

OUTCOME = new_eval("outcome", {}).fields
BUDGET = new_eval("event_count", {"limit": 20}).fields


def form(**texts):
    return Snapshot(fields=BLANK | texts)


def after(now, draft):
    result = merged(now, draft)
    return Snapshot(fields=now.texts | result.texts, drafted=result.drafted)


def test_a_second_draft_replaces_the_first_but_nothing_that_was_typed():
    first = after(form(timeout_seconds="5", version="3"), OUTCOME)
    first.fields["name"] = "Typed"
    second = after(first, BUDGET).texts
    typed = {"name": "Typed", "timeout_seconds": "5", "version": "3"}
    assert second == BLANK | texts_of(BUDGET) | typed


def test_a_joined_condition_demands_both_and_comes_apart_at_the_next_draft(jails):
    own = 'session.agent_id == "a" or session.agent_id == "b"  # ours'
    joined = after(form(key="mine", condition=own), OUTCOME)
    ended = [event("agent_end", outcome="success")]
    given = {name: value for name, value in joined.values.items() if name != "code"}
    statuses = [
        jails.run(joined.texts["code"], document("s", *events, agent_id=agent), **given).status
        for agent, events in (("a", ended), ("c", ended), ("a", ()))
    ]
    assert statuses == ["succeeded", "skipped", "skipped"]
    assert after(joined, BUDGET).texts["condition"] == own


def test_two_reasons_to_skip_are_never_joined_since_the_first_would_always_hold():
    own = 'ConditionResult(session.event_count > 3, "short")'
    result = merged(form(condition=own), OUTCOME)
    assert (result.texts["condition"], result.own_condition) == (own, "kept")


def test_an_eval_goes_through_the_form_unchanged():
    eval_ = Eval("k", "1", "metric", " 1\n", "True", "N", ["a", "b"], 2.5, 0.07, "function")
    assert Eval(**form(**texts_of(vars(eval_))).values) == eval_
    assert next_version("1.9-rc", ["1.9-rc", "1.10-rc"]) == "1.11-rc"


def test_a_fields_fault_is_a_sentence_in_the_words_of_the_form():
    values = form(key="Bad Key", version="1 0", timeout_seconds="soon", sample="200").values
    problems = field_problems({name: value for name, value in values.items() if value})
    assert [" ".join(in_words(each).split()[:3]) for each in problems] == [
        "The key must",
        "The version must",
        "The timeout must",
        "The sample must",
    ]


def test_a_percentage_is_read_exactly_or_not_at_all():
    assert [percent_text(share_in(each)) for each in ("7", "100", "0.001 %")] == [
        "7",
        "100",
        "0.001",
    ]
    assert {share_in(each) for each in ("0", "101", "nan", "sNaN", "1e9999999", "x", "")} == {None}


def test_a_recipes_form_opens_with_names_that_the_sessions_hold():
    profile = Profile.of(session_from_document(synthetic.session(n)) for n in range(12))
    left_to_the_author = set()
    for name, recipe in RECIPES.items():
        values = first_values(Suggestion(recipe), profile)
        assert set(values.get("tool") or ()) <= profile.tools.keys()
        try:
            new_eval(name, values)
        except BadRecipe as error:
            assert "`" not in in_a_sentence(str(error), name).partition(" ")[0]
            left_to_the_author.add(name)
    needs_a_text = {"argument_pattern", "argument_schema", "errors_of_a_kind", "phrase", "regex"}
    assert left_to_the_author == needs_a_text | {"cost"}
    assert first_values(Suggestion(RECIPES["argument_bounds"]), profile)["argument"] == "limit"
    understood = Suggestion(RECIPES["call_budget"], {"tool": ["x"]})
    assert first_values(understood, profile)["limit"] is None


@pytest.mark.parametrize(
    ("values", "said"),
    [
        ({"tool": ["a"], "limit": "x"}, "Limit should be a number."),
        ({"limit": "-1"}, "Limit should be greater than or equal to 0. Tool needs a value."),
    ],
)
def test_a_recipes_faults_are_sentences(values, said):
    with pytest.raises(BadRecipe) as caught:
        new_eval("forbidden_tool", values)
    assert in_a_sentence(str(caught.value), "forbidden_tool") == said


def test_a_download_expects_each_value_exactly_and_no_failure():
    eval_ = Eval("k", "1", "score", ONE)
    sessions = [session_from_document(document(name)) for name in ("../x", "skips", "fails")]
    runs = [
        Run("../x", "k", "1", "succeeded", [Result("k", "score", 1 / 3, True)]),
        Run("skips", "k", "1", "skipped"),
        Run("fails", "k", "1", "failed"),
    ]
    archive = zipfile.ZipFile(io.BytesIO(bundle(eval_, sessions, runs).content))
    assert tomllib.loads(archive.read("k.toml").decode())["tests"] == [
        {"sessions": "sessions/k/1-_x.json", "expect": 1 / 3},
        {"sessions": "sessions/k/2-skips.json", "expect": "skipped"},
    ]
    assert bundle(eval_, sessions, runs[2:]).name == "k.toml"
