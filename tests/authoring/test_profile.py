import pickle

import pytest

from authoring.profiles.grounding import profile_warnings
from authoring.profiles.profile import Profile, access_code
from fleet.grpc.authoring.messages import profile_message
from sandbox.sessions.parse import session_from_document
from tests.support.common import document, event

RESULTS = 'session.events_of_type("tool_result")'


def profile_of(*sessions):
    return Profile.of(session_from_document(document("s", *events)) for events in sessions)


def test_keys_with_their_types_presence_and_common_values():
    call = event(
        "call", tool_name="a", goal="Pay Ann", mode="fast", input={"items": [{"n": 1}] * 2}
    )
    found = profile_of([call, event("call", mode=None)], [call], [call]).event_types["call"]
    assert (found.count, found.sessions) == (4, 3)
    assert found.keys["mode",].types == {"text": 3, "null": 1}
    assert found.keys["input", "items", None, "n"].count == 3
    assert [found.common_values((key,)) for key in ("tool_name", "mode", "goal")] == [
        ["a"],
        ["fast"],
        [],
    ]
    assert (
        access_code(("input", "items", None, "n")) == '(e.payload.get("input") or {}).get("items")'
    )


def test_it_says_what_the_views_hold():
    def call(name, arguments, **result):
        return event("tool_use", tool_name=name, input=arguments), event("tool_result", **result)

    events = [
        event("agent_start", attributes={"release": "1.4.0"}),
        event("model_response", model="small", input_tokens=None),
        *call("mail", {"to": 1}, is_error=True),
        *call("look", '{"rare": 1, "id": 2}', output='{"n": 1}'),
        *call("look", {"id": 3}, output="plain", status="FAILED"),
    ]
    found = profile_message(profile_of(events))
    assert [
        (t.name, t.calls, t.failed, t.json_text_outputs, [key.name for key in t.argument_keys])
        for t in found.tools
    ] == [("look", 2, 1, 1, ["id", "rare"]), ("mail", 1, 1, 0, ["to"])]
    assert [each.name for each in found.failure_keys] == ["is_error", "status"]
    assert [(each.name, each.count) for each in found.models] == [("small", 1)]
    assert [each.code for each in found.attributes] == ['session.attributes.get("release")']
    model_calls = next(view for view in found.views if view.view == "model_calls")
    assert "input_tokens" not in [each.path for each in model_calls.fields]
    assert not found.cut_short


def test_frequent_keys_come_first_and_a_cut_list_says_so():
    uses = [event("tool_use", tool_name=f"t{n}", input={f"k{n}": 1}) for n in range(300)]
    found = profile_message(profile_of(uses))
    [payloads] = found.event_types
    assert [key.path for key in payloads.keys[:2]] == ["input", "tool_name"]
    assert payloads.keys_cut_short and payloads.keys[1].common_values_cut_short
    assert found.cut_short == ["tools"]


def test_its_size_is_bounded():
    def size(count):
        events = (
            [event(f"type_{n % 150}"), event("e", id=str(n), **{f"k{n}": {f"j{n}": 1}})]
            for n in range(count)
        )
        return len(pickle.dumps(profile_of(*events)))

    assert size(3000) < 1.05 * size(300)


@pytest.mark.parametrize(
    ("source", "code", "mentions"),
    [
        ('session.count("tool_call")', "unknown_event_type", "tool_"),
        (
            '[e for e in session.events if e.event_type in ("error", "eror")]',
            "unknown_event_type",
            "`error`?",
        ),
        (f'[e.payload.get("status") for e in {RESULTS}]', "unknown_key", "% have `error`"),
        (
            '[e for e in session.events if e.event_type == "tool_use" and "error" in e.payload]',
            "unknown_key",
            "tool_result has",
        ),
        (
            '[(e.payload.get("input") or {}).get("qery") for e in session.events]',
            "unknown_key",
            "`query`?",
        ),
        (
            f'[e for e in {RESULTS} if e.payload["tool_name"] == "websearch"]',
            "unknown_value",
            "`web_search`?",
        ),
        (
            '"ok" in [e.payload.get("outcome") for e in session.events[-1:]]',
            "unknown_value",
            "failure, success",
        ),
        ('session.environment == "prod"', "unknown_value", "production"),
        (f'[e.payload["error"] for e in {RESULTS}]', "sometimes_absent", '.get("error")'),
        ('[c.name == "websearch" for c in session.tool_calls]', "unknown_value", "`web_search`?"),
        ('[c.arguments.get("qery") for c in session.tool_calls]', "unknown_key", "`query`?"),
        ('[m for m in session.messages if m.role == "agent"]', "unknown_value", "assistant"),
        ('session.outcome == "Success"', "unknown_value", "`success`?"),
        ('session.attributes.get("release")', "empty_view", "`attributes`"),
        ("[c.cut_off for c in session.model_calls]", "empty_view", "no model call has recorded"),
        ("1 / len(session.tool_calls)", "division_by_zero", "max(1, ...)"),
        ("1 / session.event_count", "division_by_zero", "max(1, ...)"),
        (f"((r := [e for e in {RESULTS}]), 1 / len(r))[-1]", "division_by_zero", "empty session"),
    ],
)
def test_warnings(profile, source, code, mentions):
    [warning] = profile_warnings({"code": source}, profile)
    assert (warning.severity, warning.code) == ("warning", code)
    assert mentions in warning.message


@pytest.mark.parametrize(
    "sources",
    [
        {"code": f'[e.payload["error"] for e in {RESULTS} if "error" in e.payload]'},
        {"code": '[e.payload["tool_name"] for e in session.events if e.event_type == "tool_use"]'},
        {"code": '[e for e in session.events if e.payload.get("content") == "never seen"]'},
        {"code": f'1 / len({RESULTS}) if session.count("tool_result") else 0'},
        {"code": "1 / max(1, session.event_count) + 1 / (len(session.events) or 1)"},
        {"code": "[1 / session.event_count for e in session.events], '%d' % session.event_count"},
        {"code": '[(c.error, c.output.get("any")) for c in session.tool_calls]'},
        {"code": "1 / len(session.tool_calls)", "condition": "len(session.tool_calls) > 0"},
        {"code": "1 / len(session.events)", "condition": 'session.count("tool_use") > 0'},
    ],
)
def test_sound_code_gets_no_warning(profile, sources):
    assert profile_warnings(sources, profile) == []


def test_a_warning_has_its_place(profile):
    [warning] = profile_warnings({"condition": '("é",\n session.count("nope"))'}, profile)
    assert (warning.field, warning.line, warning.column) == ("condition", 2, 16)
