import pytest

from authoring.trials import choosing, trying
from authoring.trials.choosing import Candidates, latest_of_each
from authoring.trials.compare import compare_chosen
from sandbox.sessions.parse import session_from_document
from tests.support.common import document, event, fields

CALLS = "sum(c.name == 'send_email' for c in session.tool_calls)"


def session(number, *tools, **more):
    events = [event("tool_use", tool_name=name) for name in ("think", *tools)]
    return session_from_document(document(f"s{number}", *events, **more))


@pytest.fixture(scope="module")
def rare():
    """Only the last three of twelve call the tool, and only the very last calls it twice."""
    calls = [0] * 9 + [1, 1, 2]
    return [session(n, *["send_email"] * count) for n, count in enumerate(calls)]


@pytest.fixture
def tried(context, wait):
    def tried(sessions, verdict, **more):
        given = fields(f"EvalResult(assertions={{'check': {verdict}}})", result="assertion")
        found = wait(context.try_out(given | more, sessions, edges=False))
        return [run.session_id for run in found.runs], found

    return tried


def test_the_sessions_that_call_a_named_tool_come_first_in_either_language(tried, rare):
    shown, found = tried(Candidates(rare, 2), f"{CALLS} < 2")
    assert (shown, found.looked_at, found.notes) == (["s9", "s11"], 3, [])
    code = f"def evaluate(session):\n    return {CALLS} < 2\n"
    assert tried(Candidates(rare, 2), "", code=code, language="function")[0] == shown


def test_it_goes_on_until_it_meets_the_other_outcome_or_a_failure(tried, rare):
    assert tried(Candidates(rare, 3), "session.event_count < 3")[0] == ["s0", "s1", "s11"]
    shown, found = tried(Candidates(rare, 2), "1 / (3 - session.event_count) > 0")
    assert (shown, found.ok) == (["s0", "s11"], False)
    _, found = tried(Candidates(rare[:9], 2), f"{CALLS} < 2")
    assert "on all 9 sessions" in found.notes[0]
    assert found.notes[1] == "None of the 9 sessions to choose from calls `send_email`."


def test_skipped_sessions_are_counted_and_shown_only_for_want_of_others(tried, rare):
    shown, found = tried(Candidates(rare, 4), "True", condition="session.event_count > 1")
    assert (shown, found.looked_at, found.skipped) == (["s0", "s9", "s10", "s11"], 12, 9)


def test_named_sessions_are_all_tried_in_their_order(tried, rare):
    shown, found = tried(rare[8:], f"{CALLS} < 2", condition="session.event_count > 1")
    assert (shown, found.looked_at, found.skipped) == (["s8", "s9", "s10", "s11"], 4, 1)


def test_the_search_gives_up_on_a_slow_eval_and_says_so(tried, rare, monkeypatch):
    monkeypatch.setattr(trying, "PATIENCE_MS", 0)
    _, found = tried(Candidates(rare, 2), "True")
    assert (found.looked_at, found.notes[-1]) == (2, "It is slow, so it met only 2 of 12 sessions.")


def test_a_comparison_goes_on_until_something_changes(context, wait, forking_jails, rare):
    def compared(most, **more):
        old = forking_jails.program("EvalResult(Score(0))", **more)
        new = forking_jails.program("EvalResult(Score(session.event_count // 2))", **more)
        found = wait(compare_chosen(context, old, new, Candidates(rare, 2), most))
        return found.looked_at, found.skipped, found.sessions, found.changed

    assert compared(12) == (10, 0, 10, 1)
    assert compared(4) == (4, 0, 4, 0)
    assert compared(2, condition="session.event_count > 1") == (11, 9, 2, 2)


def test_means_over_chosen_sessions_say_that_they_are_not_of_all(
    forking_jails, wait, context, rare
):
    program = forking_jails.program("EvalResult(Score(0))")
    found = wait(compare_chosen(context, program, program, Candidates(rare, 2), 2))
    assert f"chosen among {len(rare)} as the likeliest to change" in found.means_in_words()[-1]


def test_what_is_looked_at_is_bounded_and_of_every_agent(monkeypatch):
    monkeypatch.setattr(choosing, "LOOKED_AT", 4)
    given = [session(n, agent_id=agent) for n, agent in enumerate("aaaaab")]

    def taken(size):
        return [each.session_id for each in latest_of_each(given, lambda _: size, 2)]

    assert taken(1) == ["s0", "s5", "s1", "s2"]
    assert taken(choosing.LOOKED_AT_BYTES) == ["s0", "s5"]
