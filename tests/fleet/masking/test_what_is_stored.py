"""With masking on, nothing raw is stored, and sessions are still found and counted once."""

import gzip
import json
import tempfile

import pytest

from authoring.masking import masker
from authoring.masking.rules import OwnPattern
from fleet.core.encryption import SecretKeys
from fleet.core.filters.fields import Filter
from fleet.ingest import events
from fleet.records.audit import EntryFilter
from fleet.records.feedback import NewFeedback
from fleet.store.accounts import own_keys
from sandbox.sessions.fields import ERROR_CHARACTERS
from tests.fleet.ingest.test_files import upload, upload_all
from tests.sandbox.sessions.logs.test_inspect import LOG
from tests.support import log_writers, trace_writers
from tests.support.common import document, event, flat
from tests.support.feedback import give, listed
from tests.support.local import EVERYTHING, refusal
from tests.support.masking import KINDS, Marked, mask
from tests.support.span_reading import chat
from tests.support.stored_rows import tables_that_hold
from tests.support.trace_writers import log, logs_request, span

WRITERS = [
    getattr(module, name)
    for module in (log_writers, trace_writers)
    for name in dir(module)
    if name.startswith("write_")
]
QUOTING = "EvalResult(Score(1), summary=str([e.payload for e in session.events])[:900])"
ANA = "ana@shop.org"


def as_document(local, name, text=ANA):
    said = event("human_input", response=text), event("agent_end")
    local.submit(document(name, *said, attributes={"user_id": text}))


def as_events(local, name, text=ANA):
    start = flat("agent_start", 0, name, attributes={"user_id": text})
    local.send(start, flat("human_input", 1, name, response=text), flat("agent_end", 2, name))


def as_spans(local, name, text=ANA):
    named = {"gen_ai.operation.name": "chat", "session.id": name, "user.id": text}
    trace = sum(name.encode())
    local.send_spans(span(1, attributes=named | chat([text], "Hello"), trace=trace))


def as_logs(local, name, text=ANA):
    named = {"session.id": name, "user.id": text} | chat([text], "Hello")
    record = log("gen_ai.client.inference.operation.details", attributes=named)
    local.do(local.services.spans.add, lambda: logs_request([record]))


every_way = pytest.mark.parametrize("send", [as_document, as_events, as_spans, as_logs])


def test_no_way_and_no_format_stores_a_marked_value(local, monkeypatch):
    marked = Marked.new()
    mask(local, *KINDS)
    local.deploy("quote", QUOTING)
    for number, send in enumerate([as_document, as_events, as_spans, as_logs]):
        send(local, f"{number}{marked.address}", marked.text)
    for number, write in enumerate(WRITERS):
        taken = upload(local, f"file{number}.json", write(marked.conversation(f"s{number}")))
        assert taken.session_ids and marked.mark not in str(taken), write
    sample = LOG["samples"][0] | {"metadata": {"customer": marked.text}}
    assert upload(local, "log.json", json.dumps(LOG | {"samples": [sample]}).encode()).session_ids
    give(local, marked.address, f"0{marked.address}", note=marked.text, author=marked.address)
    on_the_page = NewFeedback(f"0{marked.address}", "page", True, marked.text)
    local.do(local.services.reviews.give, on_the_page, "")
    result = {"gen_ai.evaluation.name": "judge", "gen_ai.evaluation.score.value": 1}
    result |= {"gen_ai.evaluation.explanation": marked.text, "session.id": f"0{marked.address}"}
    judged = logs_request([log("gen_ai.evaluation.result", attributes=result)])
    local.do(local.services.spans.add, lambda: judged)
    staged, stage = [], events._staged
    monkeypatch.setattr(events, "_staged", lambda parts: staged.append(parts) or stage(parts))
    local.send(*(flat("note", 0, f"many{n}", text=marked.text) for n in range(7)))
    local.work(after=4000)
    assert staged and marked.mark not in str(staged)
    assert len(local.current()) >= 4 + len(WRITERS) and len(listed(local)) == 3
    assert local.read(marked.tables) == set()
    assert {"runs", "documents", "span_chunks"} <= local.read(tables_that_hold, "[email:")


def test_a_value_that_is_split_between_streamed_pieces_is_masked(local):
    mask(local, "email")
    turns = ("user", "Who?"), ("model", "It is ana@sh"), ("model", "op.org.")
    pieces = [{"role": role, "parts": [{"text": text}]} for role, text in turns]
    [name] = upload_all(local, ("a.json", json.dumps({"contents": pieces}).encode())).session_ids
    stored = json.dumps(local.export(name))
    assert "It is [email:" in stored and "op.org" not in stored


@pytest.mark.parametrize(
    ("value", "kept"),
    [
        ("ana.silva@shop.org", 14),
        ("4916 3385 0608 2832", 18),
        (f"eyJ{'a' * 9}.eyJ{'b' * 9}.c2lnbmVk", 27),
    ],
)
def test_a_value_that_the_end_of_a_long_error_cuts_is_not_left_in_part(local, value, kept):
    mask(local, *KINDS)
    said = f"{'x' * (ERROR_CHARACTERS - kept - 1)} {value} was refused"
    result = {"type": "tool_result", "tool_use_id": "1", "content": said, "is_error": True}
    call = {"type": "tool_use", "id": "1", "name": "pay", "input": {}}
    messages = [{"role": "assistant", "content": [call]}, {"role": "user", "content": [result]}]
    [name] = upload(local, "a.json", json.dumps(messages).encode()).session_ids
    stored = local.export(name)
    assert '"error": "xxx' in json.dumps(stored) and value[:9] not in json.dumps(stored)
    assert local.submit(stored).duplicate


def test_an_upload_needs_no_temporary_file(local, monkeypatch, tmp_path):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "absent"))
    packed = gzip.compress(json.dumps(document("s1", event("agent_end"))).encode())
    assert upload(local, "s1.json.gz", packed).session_ids == ["s1"]


def test_a_session_without_an_id_is_not_named_by_a_plain_hash(local, new_local):
    said = json.dumps([{"role": "user", "content": ANA}, {"role": "assistant", "content": "Hi"}])
    [plain] = upload(new_local(), "a.json", said.encode()).session_ids
    mask(local, "email")
    [keyed] = upload(local, "a.json", said.encode()).session_ids
    assert keyed != plain and local.export(plain)["session_id"] == keyed
    assert local.submit(local.export(keyed)).duplicate
    mask(local)
    assert upload(local, "a.json", said.encode()).duplicates == 1


def test_it_is_off_by_default_and_for_another_organisation(local, new_local):
    other = new_local()
    mask(local, "email")
    for each in local, other:
        as_document(each, "s1")
    assert other.export()["attributes"] == {"user_id": ANA}
    mask(other, "email")
    as_document(other, "s2")
    assert other.export("s2")["attributes"] != local.export()["attributes"]


@every_way
@pytest.mark.parametrize("name", ["s1", ANA])
def test_a_repeat_counts_once_whatever_the_rules_were(local, send, name):
    local.deploy()
    for kinds in (), ("email",), ():
        mask(local, *kinds)
        for each in name, f"late-{name}" if kinds or local.sessions() else name:
            send(local, each)
        local.work(after=4000)
    assert len(local.sessions()) == len(local.evaluations()) == 2
    assert len(set(local.counts())) == 1
    assert ANA not in json.dumps(local.export(f"late-{name}"))


def test_an_export_that_is_submitted_again_is_a_repeat(local):
    mask(local, *KINDS)
    as_document(local, ANA, Marked.new().text)
    assert local.submit(local.export(ANA)).duplicate


def test_a_session_is_found_by_the_id_that_it_was_sent_with(local):
    mask(local, "email")
    local.deploy()
    as_events(local, ANA)
    as_spans(local, ANA)
    local.do(local.services.feedback.add, [NewFeedback(ANA, "thumb", True, author=ANA)])
    local.work(after=4000)
    [stored] = local.sessions()
    assert stored.startswith("[email:") and list(local.current(session_ids=[ANA])) == [stored]
    assert local.export(ANA)["session_id"] == stored and "count" in local.explain(ANA)
    assert local.re_evaluate(ANA) and [each.waiting for each in listed(local)] == [False]
    local.do(local.services.feedback.withdraw, ANA, "thumb", ANA)
    assert listed(local) == []
    local.delete(ANA)
    assert local.sessions() == {}
    for wanted in EntryFilter(session_id=ANA), EntryFilter(attributes=[("user_id", ANA)]):
        entries = local.do(local.services.audit.page, wanted, EVERYTHING).items
        assert entries[0].action == "session.delete"


def test_a_deletion_by_attribute_finds_every_form_also_once_masking_is_off(local):
    as_document(local, "raw")
    mask(local, "email")
    as_document(local, "masked")
    as_document(local, "another's", "bo@shop.org")
    mask(local, patterns=[OwnPattern("customer", "ana@")])
    as_document(local, "by a pattern")
    mask(local)
    found = local.do(local.services.deleter.matches, Filter(attributes=[("user_id", ANA)]))
    assert list(found.session_ids) == ["raw", "masked", "by a pattern"]


@every_way
@pytest.mark.parametrize("before", [(), ("email",)])
def test_a_deleted_session_stays_deleted_when_its_id_takes_another_form(local, send, before):
    mask(local, *before)
    send(local, ANA)
    local.delete(ANA)
    mask(local, *(() if before else ("email",)))
    send(local, ANA)
    local.work(after=4000)
    assert local.sessions() == {}


@every_way
def test_a_server_with_the_wrong_key_refuses_content(local, monkeypatch, send):
    mask(local, "email")
    monkeypatch.setattr(local.database, "secret_keys", SecretKeys("wrong" * 8))
    with refusal("cannot_mask"):
        send(local, "s1")
    assert local.sessions() == {}


def test_it_cannot_be_set_without_a_secret_key(local, monkeypatch):
    monkeypatch.setattr(local.database, "secret_keys", SecretKeys())
    with refusal("no_secret_key"):
        mask(local, "email")


def test_a_rotation_changes_no_placeholder(local, monkeypatch):
    old, new = "old" * 12, "new" * 12
    monkeypatch.setattr(local.database, "secret_keys", SecretKeys(old))
    mask(local, "email")
    as_document(local, "s1")
    local.call(local.database.write(own_keys.rotate, SecretKeys(f"{new},{old}")))
    local.database.secret_keys = SecretKeys(new)
    as_document(local, "s2")
    assert local.export("s1")["attributes"] == local.export("s2")["attributes"]


def test_a_request_past_a_limit_of_masking_is_refused_whole(local, monkeypatch):
    mask(local, "email")
    monkeypatch.setattr(masker, "MOST_VALUES", 1)
    with refusal("too_much_to_mask"):
        as_events(local, "s1", f"{ANA} bo@shop.org")
    assert local.sessions() == {}
