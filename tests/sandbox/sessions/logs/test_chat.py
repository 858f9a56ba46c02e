import pytest

from sandbox.sessions.logs.chat import ChatReader, MessageLinesReader
from sandbox.sessions.parse import BadSession
from tests.support.log_reading import LOG, feed, read_damaged, said, sessions, views

ASK = {"role": "user", "content": "Refund A1"}
DONE = {"role": "assistant", "content": "Done."}


def call(call_id, name):
    return {"id": call_id, "type": "function", "function": {"name": name, "arguments": '{"n": 1}'}}


OPENAI = [
    {"role": "system", "content": "Be brief."},
    ASK,
    {"role": "assistant", "content": "", "tool_calls": [call("a", "look"), call("b", "refund")]},
    {"role": "tool", "tool_call_id": "b", "content": "Error: too much"},
    {"role": "tool", "tool_call_id": "a", "content": "found"},
    {"role": "assistant", "content": None, "function_call": {"name": "mail", "arguments": "{"}},
    {"role": "function", "name": "mail", "content": "sent"},
    DONE,
]
ANTHROPIC = [
    ASK,
    {
        "role": "assistant",
        "content": [
            {"type": "thinking", "thinking": "Hm."},
            {"type": "text", "text": "Looking."},
            {"type": "server_tool_use", "id": "s", "name": "web_search", "input": {"query": "q"}},
            {
                "type": "web_search_tool_result",
                "tool_use_id": "s",
                "content": {"type": "web_search_tool_result_error", "error_code": "unavailable"},
            },
            {"type": "text", "text": "Trying."},
            {"type": "tool_use", "id": "t", "name": "refund", "input": {}},
        ],
        "usage": {"input_tokens": 4, "cache_read_input_tokens": 96, "output_tokens": 7},
    },
    {
        "role": "user",
        "content": [
            {"type": "tool_result", "tool_use_id": "t", "is_error": True, "content": "refused"},
            {"type": "text", "text": "Leave it."},
        ],
    },
]
RESPONSES = {
    "input": [
        ASK,
        {"type": "reasoning", "summary": []},
        {"type": "function_call", "id": "i", "call_id": "a", "name": "look", "arguments": "{}"},
        {"type": "custom_tool_call", "call_id": "b", "name": "sql", "input": "select 1"},
        {"type": "function_call_output", "call_id": "a", "output": "found"},
        {"type": "custom_tool_call_output", "call_id": "b", "output": "1"},
    ],
    "output": [
        {"type": "web_search_call", "id": "w", "status": "failed", "action": {"query": "q"}},
        {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "I"}]},
    ],
    "usage": {"input_tokens": 9, "input_tokens_details": {"cached_tokens": 5}, "output_tokens": 1},
    "incomplete_details": {"reason": "max_output_tokens"},
}


def test_openai_calls_find_their_results_and_nothing_is_invented():
    found = views(ChatReader, [OPENAI])
    assert [(c.name, c.arguments, c.output, c.failed) for c in found.tool_calls] == [
        ("look", {"n": 1}, "found", False),
        ("refund", {"n": 1}, "Error: too much", False),
        ("mail", "{", "sent", False),
    ]
    assert [c.text for c in found.model_calls] == [None, None, "Done."]
    assert said(found) == [("user", "Refund A1"), ("assistant", "Done.")]
    assert (found.duration_ms, found.input_tokens, found.outcome) == (None, None, None)


def test_results_without_ids_or_names_answer_the_last_calls_in_order():
    asked = {"role": "assistant", "tool_calls": [call("a", "look"), call("b", "refund")]}
    answers = [{"role": "tool", "content": "one"}, {"role": "tool", "content": "two"}]
    found = views(ChatReader, [[ASK, asked, *answers]])
    assert [(c.name, c.output) for c in found.tool_calls] == [("look", "one"), ("refund", "two")]


def test_anthropic_blocks():
    found = views(ChatReader, [{"messages": ANTHROPIC}])
    assert [(c.name, c.error) for c in found.tool_calls] == [
        ("web_search", "unavailable"),
        ("refund", "refused"),
    ]
    assert [text for _, text in said(found)] == ["Refund A1", "Looking.\nTrying.", "Leave it."]
    assert (found.input_tokens, found.output_tokens) == (100, 7)


def test_the_items_of_one_response_are_one_model_call():
    found = views(ChatReader, [RESPONSES])
    assert [(c.name, c.answered, c.failed) for c in found.tool_calls] == [
        ("look", True, False),
        ("sql", True, False),
        ("web_search", True, True),
    ]
    assert [(c.text, c.input_tokens, c.cached_tokens, c.cut_off) for c in found.model_calls] == [
        (None, None, None, None),
        ("I", 9, 5, True),
    ]


def test_a_response_beside_its_request_has_the_last_calls_counts():
    response = {
        "choices": [{"message": DONE, "finish_reason": "length"}],
        "usage": {"prompt_tokens": 8},
    }
    log = {"request": {"model": "m", "messages": [ASK, DONE, ASK]}, "response": response}
    assert [(c.model, c.input_tokens, c.cut_off) for c in views(ChatReader, [log]).model_calls] == [
        ("m", None, None),
        ("m", 8, True),
    ]


def test_one_count_beside_several_replies_is_given_to_none():
    usage = {"usage": {"prompt_tokens": 8}}
    assert views(ChatReader, [{"messages": [ASK, DONE]} | usage]).input_tokens == 8
    assert views(ChatReader, [{"messages": [ASK, DONE, ASK, DONE]} | usage]).input_tokens is None


def test_names_and_attributes():
    log = {"id": 7, "agent": "shop", "environment": "test", "metadata": {"expected": "Done."}}
    [session] = sessions(ChatReader, [log | {"messages": [ASK]}])
    assert (session.session_id, session.agent_id, session.environment) == ("7", "shop", "test")
    assert session.attributes == {"expected": "Done."}


def test_an_id_is_derived_from_the_content():
    one, same, other = sessions(ChatReader, [[ASK], [ASK], [ASK, DONE]])
    assert one == same and one.session_id != other.session_id


def test_a_greeting_stays_before_the_users_first_message():
    assert [role for role, _ in said(views(ChatReader, [[DONE, ASK]]))] == ["assistant", "user"]


def test_a_lone_time_gives_no_duration():
    first = ASK | {"timestamp": 1_778_414_400}
    assert views(ChatReader, [[first, DONE]]).duration_ms is None
    assert views(ChatReader, [[first, DONE | {"timestamp": 1_778_414_402}]]).duration_ms == 2000


def test_a_flat_event_with_messages_is_no_chat_log():
    event = {"type": "model_request", "session_id": "s", "timestamp": "t", "messages": [ASK]}
    assert not ChatReader().recognises(event)
    assert not MessageLinesReader().recognises(event | ASK)


def test_tool_calls_in_another_form_are_refused_and_not_passed_over():
    foreign = {"role": "assistant", "content": [{"kind": "tool_request", "tool": "look"}]}
    with pytest.raises(BadSession, match=r"messages\[1\]\.content has tool calls"):
        sessions(ChatReader, [[ASK, foreign]])


def test_a_message_a_line_is_one_conversation():
    assert views(MessageLinesReader, OPENAI).tool_calls == views(ChatReader, [OPENAI]).tool_calls
    named = [ASK | {"conversation_id": name} for name in "aba"]
    assert [each.session_id for each in sessions(MessageLinesReader, named)] == ["a", "b"]


def test_lines_that_grow_replace_their_session_and_may_be_read_again():
    reader = MessageLinesReader()
    feed(reader, [ASK])
    [early] = reader.gathered()
    feed(reader, [DONE])
    [late] = reader.gathered()
    assert (early.finished, late.finished) == (False, True)
    assert late.replaces == (early.session.session_id,)
    reader.restart(LOG)
    feed(reader, [ASK, DONE])
    assert [each.session for each in reader.gathered()] == [late.session]


def test_wrong_types_raise_only_bad_session():
    read_damaged(ChatReader, [OPENAI, {"messages": ANTHROPIC, "id": "a"}, RESPONSES])
    read_damaged(MessageLinesReader, OPENAI + ANTHROPIC + RESPONSES["input"])


def test_an_unknown_role_is_refused_and_not_passed_over():
    assert views(ChatReader, [[ASK, DONE | {"role": "Assistant "}]]).final_reply == "Done."
    with pytest.raises(BadSession, match=r"messages\[1\]\.role must be .* not 'bot'"):
        sessions(ChatReader, [[ASK, DONE | {"role": "bot"}]])


@pytest.mark.parametrize(
    "asks",
    [
        {"role": "assistant", "content": "", "toolCalls": [call("a", "look")]},
        {"role": "assistant", "additional_kwargs": {"tool_calls": [call("a", "look")]}},
        {
            "type": "ai",
            "content": "",
            "tool_calls": [{"id": "a", "name": "look", "args": {"n": 1}}],
        },
    ],
    ids=["JavaScript", "LlamaIndex", "LangChain"],
)
def test_other_libraries_places_for_openais_calls(asks):
    answer = {"type": "tool", "tool_call_id": "a", "content": "found"}
    found = views(ChatReader, [[ASK, asks, answer, {"type": "ai", "content": "Done."}]])
    assert [(c.name, c.arguments, c.output) for c in found.tool_calls] == [
        ("look", {"n": 1}, "found")
    ]
    assert found.final_reply == "Done."


@pytest.mark.parametrize(
    "beside", [{"toolInvocations": [{"toolName": "look"}]}, {"parts": [{"type": "tool-look"}]}]
)
def test_calls_beside_the_content_are_read(beside):
    found = views(ChatReader, [[ASK, DONE | beside]])
    assert [c.name for c in found.tool_calls] == ["look"]
    assert said(found)[-1] == ("assistant", "Done.")
