"""The profile and the warnings know what is unrecorded."""

import pytest

from authoring.model import prompts
from authoring.profiles.coverage import Coverage, Needs
from authoring.profiles.grounding import profile_warnings
from authoring.profiles.profile import Profile
from authoring.recipes.catalog import RECIPES, new_eval
from authoring.repair.formatting import sources_of
from authoring.trials.trying import TryOut
from sandbox.language.check import language_of
from sandbox.sessions.parse import session_from_document
from sandbox.sessions.unrecorded import WHOLE_VIEWS
from tests.support.common import SWITCH, document, event, without_content

LACKING = session_from_document(without_content())
WHOLE = session_from_document(
    document("whole", event("model_response", content="Hi"), event("tool_use", tool_name="lookup"))
)
BLANK = session_from_document(
    document(unrecorded=["tool_calls"], how_to_record={"tool_calls": SWITCH})
)
SEEN = 'any(c.name == "lookup" for c in session.recorded("tool_calls"))'
IN_EVENTS = 'any(e.event_type == "tool_use" for e in session.events)'


def warnings(code, *sessions, **more):
    return profile_warnings({"code": code, **more}, Profile.of(sessions))


def test_the_profile_counts_the_sessions_that_lack_each_fact():
    found = Profile.of([LACKING, BLANK, WHOLE]).unrecorded
    assert (found["tool_calls"].sessions, found["failed"].sessions) == (2, 1)
    assert found["tool_calls"].commonest_advice() == [SWITCH]


def test_an_unrecorded_field_is_absent_from_the_profile():
    profile = Profile.of([LACKING])
    assert profile.has_view("tool_calls", "name")
    assert not profile.has_view("tool_calls", "failed")


@pytest.mark.parametrize(
    "code",
    [
        '"tool_calls" in session.unrecorded',
        'any("failed" in c.unrecorded for c in session.tool_calls)',
        "[c.cache_write_tokens for c in session.model_calls]",
        f"{SEEN} or not session.unrecorded",
        f"{SEEN} or session.tool_calls",
        '1 / len(session.recorded("tool_calls")) if session.tool_calls else 0',
        IN_EVENTS,
    ],
)
def test_sound_code_gets_no_warning(code):
    assert warnings(code, WHOLE) == []


def test_the_items_of_a_shown_part_are_checked_like_the_views():
    [found] = warnings(f"session.unrecorded or {SEEN.replace('lookup', 'Lookup')}", WHOLE)
    assert "did you mean `lookup`" in found.message


@pytest.mark.parametrize("code", [f"not {SEEN}", f"not {IN_EVENTS}"])
def test_code_that_would_pass_without_having_looked_gets_a_warning(code):
    assert [each.code for each in warnings(code, LACKING)] == ["passes_unseen"]


@pytest.mark.parametrize("condition", ["not session.unrecorded", 'session.count("tool_use") > 0'])
def test_a_condition_can_do_the_skipping(condition):
    assert warnings(f"not {IN_EVENTS}", LACKING, condition=condition) == []


def test_a_view_that_all_sessions_lack_is_not_called_empty():
    [found] = warnings("session.tool_calls", BLANK)
    assert found.message.endswith(f"skips the 100% whose source does not show it. {SWITCH}")


def test_an_unrecorded_event_type_is_not_called_a_misspelling():
    assert warnings('session.count("tool_use")', BLANK) == []


def test_a_batch_that_lacks_a_view_is_not_said_to_have_had_none():
    coverage = Coverage({"check": Needs(frozenset(["tool_use"]), frozenset(["tool_calls"]))})
    list(coverage.watch([BLANK]))
    assert list(coverage.warnings()) == []


def test_a_model_is_told_what_is_unrecorded_but_no_senders_text():
    prompt = prompts.system(Profile.of([LACKING, WHOLE]))
    assert "unrecorded: tool_calls, in 50% of sessions" in prompt
    assert SWITCH not in prompt


def test_a_model_is_asked_to_mend_code_that_would_pass_unseen():
    tried = TryOut(warnings(f"not {SEEN}", WHOLE))
    assert "only the part that is shown" in prompts.repair({}, tried, whole_errors=False)
    assert TryOut([]).badness < tried.badness


@pytest.mark.parametrize("name", RECIPES)
def test_no_recipe_is_said_to_pass_unseen(name):
    fields = new_eval(name, RECIPES[name].example_values).fields
    lacking = session_from_document(document(unrecorded=list(WHOLE_VIEWS)))
    found = profile_warnings(sources_of(fields), Profile.of([lacking]), language_of(fields))
    assert "passes_unseen" not in [each.code for each in found]
