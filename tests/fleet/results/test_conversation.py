import json
from dataclasses import replace

import pytest

from fleet.core.access import Caller
from fleet.results.conversation.readable import exact, readable
from fleet.results.conversation.reading import ExcerptRequest
from fleet.web.session.facts import figures_of, warning_for
from tests.support.common import document, event, flat
from tests.support.local import refusal

DAY = 86_400


def read(local, **wanted):
    return local.do(local.services.conversations.read, "s1", ExcerptRequest(**wanted))


def texts(reading):
    return [part.text for shown in reading.passages for part in shown.parts]


def warning(local):
    return warning_for(local.do(local.services.conversations.stored, "s1"), read(local))


def test_it_follows_late_events_a_replacement_and_a_deletion_and_is_no_one_elses(local, new_local):
    local.send(flat("tool_use", 1, tool_name="find"), flat("model_response", 3, input_tokens=7))
    assert figures_of(read(local).totals)[4] == ("Tool calls", "1", "1 without a result")
    local.send(flat("tool_result", 2, tool_name="find", error="Gone"), flat("model_response", 4))
    reading = read(local, search="gONE")
    assert (reading.failures, reading.matches, texts(reading)) == ([0], {0: 1}, ["Gone"])
    assert figures_of(reading.totals) == [
        ("Outcome", None, ""),
        ("Duration", "3.0 s", ""),
        ("Messages", "0", ""),
        ("Model calls", "2", ""),
        ("Tool calls", "1", "1 failed"),
        ("Input tokens", None, "known for only 1 of 2 calls"),
        ("Output tokens", None, ""),
    ]
    assert read(local, search="gONE", raw=True).matches == {1: 1}
    assert read(local, search=".*").matches == {}
    for said in "Hello", "Hello again":
        local.submit(document("s1", event("agent_start", goal=said)))
        assert texts(read(local, first=500)) == [said]

    service, stranger = local.services.conversations, new_local().caller
    with refusal("session_not_found"):
        local.call(service.read(stranger, "s1", ExcerptRequest()))
    scores_only = replace(local.caller, permissions=frozenset(["evaluations:read"]))
    with refusal("missing_permission"):
        local.call(service.read(scores_only, "s1", ExcerptRequest()))
    with refusal("missing_permission"):
        local.call(
            service.stored(Caller(local.caller.organisation, frozenset(), "id", "nobody"), "s1")
        )
    with refusal("invalid_filter"):
        read(local, search="x" * 201)
    local.delete()
    assert not service._kept
    with refusal("session_not_found"):
        read(local)


def test_what_retention_took_is_not_shown_and_the_rest_has_no_totals(local):
    local.restart(retention_days=1)
    local.send(flat("agent_start", goal="Old"), flat("agent_end", 1))
    local.work(10)
    assert (texts(read(local)), warning(local)) == (["Old"], "")
    local.work(2 * DAY)
    assert (read(local).passages, read(local).totals) == ([], None)
    assert "past the retention period" in warning(local)
    local.send(flat("human_input", 5, response="New"))
    reading = read(local)
    assert (texts(reading), reading.totals) == (["New"], None)
    assert reading.passages[0].passage.offset_ms == 5000
    assert "has taken some" in warning(local)


@pytest.mark.parametrize(
    ("value", "written"),
    [
        ({"code": 'a = "é"\nb', "n": 1, "id": "1"}, 'code:\n  a = "é"\n  b\nn: 1\nid: "1"'),
        ([{"a": [1, 2], "b": {}}, None], "- a: [1, 2]\n  b: {}\n- null"),
        ({"day": "2026-05-10", "none": "", "pad": "a "}, 'day: 2026-05-10\nnone: ""\npad: "a "'),
        (["a\nb"], "- a\n  b"),
        ("\x1b[31mred\x1b[0m", "red"),
    ],
)
def test_values_are_written_without_escapes(value, written):
    assert readable(value) == written


def test_raw_text_loses_nothing_and_depth_does_not_multiply_its_size():
    awkward = {"a": "\x00\ud83d\x1b[0m", "n": 2**64 + 1}
    assert json.loads(exact(awkward).encode()) == awkward
    deep = [[]] * 20_000
    for _ in range(90):
        deep = [deep]
    assert readable(deep) == exact(deep) == json.dumps(deep, separators=(",", ":"))
