"""Each recipe that a sentence can choose, beside the same measure in plain Python."""

import json
from collections import Counter
from datetime import datetime
from itertools import groupby

import pytest

from authoring.profiles.profile import Profile
from authoring.recipes.catalog import RECIPES, new_eval
from authoring.recipes.making import examples
from authoring.recipes.matching import RULES, match
from authoring.recipes.writing import write
from authoring.trials.trying import edge_sessions
from sandbox.language.check import check_eval
from sandbox.runs.batch import run_each
from sandbox.sessions.files.reading import read_sessions
from sandbox.sessions.parse import session_from_document
from sandbox.sessions.views.views import Views
from tests.support.common import ROOT, document, event, last_words

SKIP = "skipped"


class Plain:
    """Reads tidy sessions straight from their events, with no help from the views."""

    def __init__(self, session):
        self.session = session
        self.uses, self.results = self.of("tool_use"), self.of("tool_result")
        self.responses, self.ends = self.of("model_response"), self.of("agent_end")
        self.names = [use.get("tool_name") for use in self.uses]
        self.calls = [
            json.dumps([u.get("tool_name"), u.get("input")], sort_keys=True) for u in self.uses
        ]
        self.failures = [result for result in self.results if result.get("error")]
        self.replies = [r["content"] for r in self.responses if r.get("content")]
        self.user_said = [s["goal"] for s in self.of("agent_start") if s.get("goal")]
        self.user_said += [i["response"] for i in self.of("human_input") if i.get("response")]

    def of(self, kind):
        return [each.payload for each in self.session.events if each.event_type == kind]

    def in_order(self, first, then):
        relevant = [name for name in self.names if name in (first, then)]
        return not relevant or relevant[0] == first

    def unanswered(self):
        asked, answered = (
            Counter(each.get("tool_call_id") or each.get("tool_name") for each in side)
            for side in (self.uses, self.results)
        )
        return (asked - answered).total()

    def if_answered(self, value):
        return SKIP if self.uses and not self.results else value

    def in_every_response(self, *keys):
        values = [r.get(key) for r in self.responses for key in keys]
        return values if None not in values else []

    def tokens(self):
        counts = self.in_every_response("input_tokens", "output_tokens")
        return sum(counts) if counts else SKIP

    def slowest(self):
        times, asked = [], {}
        for each in self.session.events:
            call = each.payload.get("tool_call_id") or each.payload.get("tool_name")
            if each.event_type == "tool_use":
                asked.setdefault(call, []).append(each.ts)
            elif each.event_type == "tool_result":
                gap = seconds_between(asked[call].pop(0), each.ts)
                times.append(each.payload.get("duration_ms", gap * 1000) / 1000)
        return SKIP if self.unanswered() else max(times, default=SKIP)

    def active_seconds(self):
        turns = []
        for each in self.session.events:
            if each.event_type in ("agent_start", "human_input"):
                turns.append([])
            elif not turns:
                return SKIP
            turns[-1].append(each)
        if len(turns) > 1:
            turns = [t for t in turns if any(e.event_type.startswith(("model", "tool")) for e in t)]
        return sum(seconds_between(t[0].ts, t[-1].ts) for t in turns) if turns else SKIP

    def final_words(self):
        text = last_words(self.session)
        return SKIP if text is None else len(text.split())

    def only_model(self, name):
        if any(r.get("model") not in (None, name) for r in self.responses):
            return False
        return True if self.in_every_response("model") else SKIP


def seconds_between(start, end):
    return (datetime.fromisoformat(end) - datetime.fromisoformat(start)).total_seconds()


def longest(items):
    return max((len(list(run)) for _, run in groupby(items)), default=0)


CASES = {
    "tool_order": (
        "Call get_customer before issue_refund",
        lambda s: s.in_order("get_customer", "issue_refund"),
    ),
    "loops": ("Longest streak of calls to the same tool", lambda s: longest(s.names)),
    "repeated_calls": ("Count duplicate tool calls", lambda s: len(s.calls) - len(set(s.calls))),
    "most_used_tool": (
        "No single tool is called more than 3 times",
        lambda s: all(n <= 3 for n in Counter(s.names).values()),
    ),
    "distinct_tools": ("How many different tools were used", lambda s: len(set(s.names))),
    "unanswered_calls": ("Count unanswered tool calls", Plain.unanswered),
    "allowed_tools": (
        "Only use web_search, read_page and take_note",
        lambda s: set(s.names) <= {"web_search", "read_page", "take_note"},
    ),
    "first_or_last_tool": (
        "The last tool must be send_email",
        lambda s: s.names[-1:] == ["send_email"],
    ),
    "call_budget": (
        "At most 6 tool calls in production",
        lambda s: len(s.uses) <= 6 if s.session.environment == "production" else SKIP,
    ),
    "forbidden_tool": (
        "Never call issue_refund or take_note",
        lambda s: not {"issue_refund", "take_note"} & set(s.names),
    ),
    "required_tool": (
        "It must call list_events and send_email",
        lambda s: {"list_events", "send_email"} <= set(s.names),
    ),
    "tool_error_rate": (
        "Tool error rate",
        lambda s: len(s.failures) / len(s.results) if s.results else SKIP,
    ),
    "tool_success_rate": (
        "At least 85% of tool calls succeed",
        lambda s: len(s.failures) * 100 <= 15 * len(s.results) if s.results else SKIP,
    ),
    "tool_errors": ("How many tool calls failed?", lambda s: s.if_answered(len(s.failures))),
    "failures_in_a_row": (
        "Longest streak of tool errors",
        lambda s: s.if_answered(
            longest("failed" if r.get("error") else n for n, r in enumerate(s.results))
            if s.failures
            else 0
        ),
    ),
    "errors_of_a_kind": (
        'Count tool errors that say "Timeout"',
        lambda s: s.if_answered(sum("timeout" in str(r["error"]).lower() for r in s.failures)),
    ),
    "errors": ("Count errors", lambda s: s.if_answered(len(s.failures) + len(s.of("error")))),
    "outcome": (
        "Flag sessions that failed",
        lambda s: (
            s.ends[-1]["outcome"] == "success" if s.ends and "outcome" in s.ends[-1] else SKIP
        ),
    ),
    "has_summary": (
        "It must leave a summary",
        lambda s: bool(s.ends[-1].get("summary", "").strip()) if s.ends else SKIP,
    ),
    "reaches_its_end": ("It must have an agent_end", lambda s: bool(s.ends)),
    "user_messages": ("Count the user messages", lambda s: len(s.user_said) or SKIP),
    "hand_offs": ("No hand-offs to a person", lambda s: not s.of("human_wait")),
    "events_of_a_type": ("Count human_wait events", lambda s: len(s.of("human_wait"))),
    "tokens": ("Total tokens", Plain.tokens),
    "slow_tools": (
        "The slowest tool call, in seconds",
        Plain.slowest,
    ),
    "duration": (
        "How long did it take?",
        Plain.active_seconds,
    ),
    "model_calls": ("Number of LLM calls", lambda s: len(s.responses) or SKIP),
    "model_used": (
        'Only use the model "synthetic-model"',
        lambda s: s.only_model("synthetic-model"),
    ),
    "event_count": ("Fewer than 30 events", lambda s: len(s.session.events) < 30),
    "phrase": (
        'Count the replies that say "SORRY"',
        lambda s: sum("sorry" in r.lower() for r in s.replies) if s.replies else SKIP,
    ),
    "reply_length": ("Words in the final reply", Plain.final_words),
    "cut_off_replies": (
        "No reply is cut off",
        lambda s: (
            "length" not in s.in_every_response("stop_reason")
            if s.in_every_response("stop_reason")
            else SKIP
        ),
    ),
}
ODD = document(
    "odd",
    *[
        event("tool_use", tool_name="a", input=each)
        for each in ({"x": 1, "y": 2}, {"y": 2, "x": 1})
    ],
    event("tool_result", tool_name="a", error=None),
    event("model_response", content="Sorry", input_tokens=None, stop_reason="length"),
)


def test_every_recipe_has_a_sound_example_and_every_rule_a_case(checker):
    assert list(CASES) == [rule.recipe.name for rule in RULES]
    for example in examples(checker):
        report = check_eval(example.fields, checker)
        assert (report.ok, report.problems) == (True, []), example.recipe.name
        assert ":=" not in example.fields["code"]
        if example.recipe.name in CASES:
            drafted = match(example.recipe.example, Profile()).recipe
            assert drafted == example.recipe.model_validate(example.recipe.example_values)


def plain_findings(name, s):
    """Give the category of each finding and the event at its step, for the recipes listed here."""
    return {
        "tool_errors": lambda: [(f"{r['tool_name']} failed", r) for r in s.failures],
        "call_budget": lambda: [("tool calls over the limit", u) for u in s.uses[6:7]],
        "allowed_tools": lambda: [
            (f"{u['tool_name']} is not allowed", u)
            for u in s.uses
            if u["tool_name"] not in ("web_search", "read_page", "take_note")
        ],
        "most_used_tool": lambda: [
            (f"{u['tool_name']} was called too often", u)
            for i, u in enumerate(s.uses)
            if s.names[:i].count(u["tool_name"]) == 3
        ],
    }.get(name, lambda: None)()


def check_findings(run, plain, views):
    assert run.findings or not any(result.bool_value is False for result in run.results), run
    if run.results and (expected := plain_findings(run.eval_key, plain)) is not None:
        steps = {
            id(each.payload): call.step
            for call, pair in zip(views.tool_calls, views.tool_pairs, strict=True)
            for each in (pair.use, pair.result)
            if each
        }
        wanted = sorted((steps[id(payload)], category) for category, payload in expected)
        assert sorted(finding[:2] for finding in run.findings) == wanted, run


def compare_with_plain_python(jails, sessions):
    found = {name: match(description, Profile()) for name, (description, _) in CASES.items()}
    assert {name: each.recipe.name for name, each in found.items()} == {
        name: name for name in CASES
    }
    programs = [jails.program(**write(each.recipe, name).fields) for name, each in found.items()]

    async def run_all():
        return [runs async for runs in run_each(jails.runner, programs, sessions)]

    values = {name: set() for name in CASES}
    for session, runs in zip(sessions, jails.wait(run_all()), strict=True):
        plain, views = Plain(session), Views(session)
        for run in runs:
            check_findings(run, plain, views)
            expected = CASES[run.eval_key][1](plain)
            actual = run.results[0].number if run.results else run.status
            assert actual == pytest.approx(expected if expected == SKIP else float(expected)), run
            values[run.eval_key].add(actual)
    return values


def test_recipes_on_synthetic_odd_and_empty_sessions(forking_jails, sessions, profile):
    no_events = edge_sessions("agent", "production", profile)[0]
    values = compare_with_plain_python(
        forking_jails, [*sessions[:14], session_from_document(ODD), no_events]
    )
    assert [name for name, seen in values.items() if len(seen) < 2] == []


def test_recipes_on_real_sessions(forking_jails):
    if not (real := ROOT.parent / "shared/sessions").is_dir():
        pytest.skip("missing: the folder of real transcripts, ../shared/sessions")
    assert compare_with_plain_python(forking_jails, list(read_sessions([real])))


def test_no_recipe_fails_on_empty_payloads(forking_jails, profile):
    empty_payloads = edge_sessions("agent", "production", profile)[1]
    programs = [
        forking_jails.program(**new_eval(name, each.example_values, name).fields)
        for name, each in RECIPES.items()
    ]
    runs = forking_jails.run_programs(programs, json.loads(empty_payloads.to_json()))
    assert [run for run in runs if run.failed] == []


def at(second):
    return f"2026-05-10T12:00:{second:02}Z"


CALL = event("tool_use", at(1), tool_name="a", tool_call_id="1")
SUB_AGENT_ENDS_LAST = [
    event("agent_start", at(0)),
    event("agent_start", at(1), parent_id="agent") | {"agent_id": "scout"},
    event("agent_end", at(2), outcome="failed"),
    event("agent_end", at(3), outcome="success", summary="Found it.") | {"agent_id": "scout"},
]
NEWEST_FIRST = [
    event("tool_use", at(2), tool_name="issue_refund"),
    event("tool_use", at(1), tool_name="get_customer"),
]
BLOCKS = [{"type": "thinking", "thinking": "as an AI"}, {"type": "text", "text": "On Monday then"}]
UNTIDY = [
    ("Tool error rate", [CALL, event("tool_result", at(2), error=None, is_error=True)], 1),
    ("Tool error rate", [CALL], "no_tool_calls"),
    ("No tool call fails", [CALL], "no_tool_results"),
    ("Never call issue_refund", [event("tool_use")], "not_recorded_tool_names"),
    ("Count duplicate tool calls", [CALL, CALL], "not_recorded_arguments"),
    ("Call get_customer before issue_refund", NEWEST_FIRST, 1),
    ("Stay under 1000 tokens", [event("model_response", input_tokens=None)], "not_recorded_tokens"),
    (
        "Stay under 1000 tokens",
        [event("model_response", input_tokens=1, output_tokens=1), event("model_response")],
        "not_recorded_tokens",
    ),
    (
        "Total tokens",
        [event("model_response", input_tokens=6, cache_read_input_tokens=900, output_tokens=94)],
        1000,
    ),
    ("Words in the final reply", [event("model_response", content=BLOCKS)], 3),
    ('Replies never say "as an AI"', [event("model_response", content=BLOCKS)], 1),
    ('Replies never say "as an AI"', [event("model_response")], "no_reply"),
    ("The final reply is at most 200 words", [CALL], "no_reply"),
    ("No reply is cut off", [event("model_response", stop_reason="MAX_TOKENS")], 0),
    ("No reply is cut off", [event("model_response", content="Hi")], "not_recorded_stop_reason"),
    ("The session ends in success", SUB_AGENT_ENDS_LAST, 0),
    ("The session ends in success", [event("agent_end", outcome="SUCCESS")], 1),
    ("The session ends in success", [event("agent_end")], "not_recorded_outcome"),
    ("It must leave a summary", SUB_AGENT_ENDS_LAST, 0),
    ("It must have an agent_end", SUB_AGENT_ENDS_LAST[1::2], 0),
    ('Only use the model "m"', [CALL], "no_model_names"),
    ("No tool call takes longer than 5 seconds", [CALL, event("tool_result", at(9))], 0),
    ("No tool call takes longer than 5 seconds", [event("tool_result")], "not_recorded_times"),
]


@pytest.mark.parametrize(("description", "events", "expected"), UNTIDY, ids=range(len(UNTIDY)))
def test_untidy_sessions_get_the_right_value_or_a_reason(
    forking_jails, description, events, expected
):
    fields = write(match(description, Profile()).recipe, "check").fields
    run = forking_jails.run(session=document("s", *events), **fields)
    assert (run.results[0].number if run.results else run.reason_code) == expected


@pytest.mark.parametrize("facts", [{"timed": False}, {"started_at": at(9), "ended_at": at(1)}])
def test_a_time_limit_skips_a_session_of_unknown_length(forking_jails, facts):
    fields = write(match("The session finishes within 2 minutes", Profile()).recipe, "check").fields
    assert (
        forking_jails.run(session=document(**facts), **fields).reason_code == "not_recorded_times"
    )
