import json
import math
import tracemalloc
from datetime import datetime

import pytest

from examples import synthetic
from sandbox.paths import Unreadable
from sandbox.sessions.files.reading import Readers, read_sessions
from sandbox.sessions.model import Session, time_text
from sandbox.sessions.parse import BadSession, parse_document, parse_time, session_from_document
from tests.support.common import TIME, document, event, flat, write_lines

DOCUMENTS = [document("é1"), document("é2")]


def read(*paths):
    return list(read_sessions(paths))


def lines(separator):
    return separator.join(json.dumps(each, ensure_ascii=False) for each in DOCUMENTS)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.jsonl", lines("\n").encode()),
        ("a.jsonl", ("\r\n" + lines("\r\n\r\n") + "\r\n").encode("utf-8-sig")),
        ("a.txt", lines("\n").encode()),
        ("a.json", json.dumps(DOCUMENTS).encode()),
        ("a.json", json.dumps(DOCUMENTS, indent=2, ensure_ascii=False).encode("utf-16")),
        ("a.jsonl", json.dumps(DOCUMENTS, indent=2).encode()),
    ],
    ids=range(6),
)
def test_every_way_of_saving_reads_the_same(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    assert read(tmp_path / name) == [session_from_document(each) for each in DOCUMENTS]


@pytest.mark.parametrize("name", ["a.json", "a.jsonl"])
@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_several_values_in_utf_16_get_one_message_that_says_so(tmp_path, name, indent, encoding):
    text = "".join(json.dumps(each, indent=indent) + "\n" for each in DOCUMENTS)
    (tmp_path / name).write_text("\ufeff" + text, encoding, newline="\r\n")
    [found] = read(tmp_path / name)
    assert "save it as UTF-8" in found.message


def test_a_whole_number_with_a_point_is_the_same_id():
    def with_id(number):
        return session_from_document(document(number, event("a") | {"id": number}))

    assert with_id(12.0).to_json() == with_id(12).to_json()
    for unclear in 12.5, 2.0**53, math.inf:
        with pytest.raises(BadSession, match="session_id must be text"):
            with_id(unclear)


def test_a_bad_line_is_named_and_the_others_are_read(tmp_path):
    path = tmp_path / "a.jsonl"
    path.write_bytes(b'{"cut\n' + lines("\n[1]\n").encode() + b'\n{"session_id": "\xe9"}')
    found = read(path, tmp_path / "absent.json")
    assert [item.line if isinstance(item, Unreadable) else item.session_id for item in found] == [
        *(1, "é1", 3, "é2", 5, None)
    ]
    assert "UTF-8" in found[4].message


def test_flat_events_are_grouped_across_files_and_ordered(tmp_path):
    def flat(session_id, second, **payload):
        facts = {"session_id": session_id, "agent_id": "a", "environment": "dev", "type": "step"}
        return facts | {"timestamp": f"2026-05-10T12:00:0{second}"} | payload

    (tmp_path / "deep").mkdir()
    write_lines(tmp_path / "a.jsonl", [flat("x", 5, n=2), flat("y", 1)])
    write_lines(tmp_path / "deep/b.jsonl", [flat("x", 3, n=1)])
    x, y = read(tmp_path)
    assert [(e.id, e.payload) for e in x.events] == [(1, {"n": 1}), (2, {"n": 2})]
    assert (x.started_at, y.session_id) == ("2026-05-10T12:00:03.000000Z", "y")


def test_awkward_payloads_survive_the_canonical_form():
    sent = document("s", event("e", text="\0\ud83d", big=2**64 + 1, nan=math.nan))
    session = parse_document(json.dumps(sent).encode())
    assert repr(Session.from_json(session.to_json()).events[0].payload) == repr(
        sent["events"][0]["payload"]
    )


def test_the_revision_names_content_and_not_spelling():
    def revision(**changes):
        base = {"id": 1, "ts": TIME, "event_type": "e", "payload": {"a": 1, "b": 2}}
        return session_from_document(document("s", base | changes)).revision()

    same = revision(id="1", ts="2026-05-10T14:00:00+02:00", payload={"b": 2, "a": 1}, extra=1)
    assert revision() == same != revision(payload={"a": 1, "b": 3})


@pytest.mark.parametrize("ending", ["", "Z", "+00:00", ".5Z", ".123456", ".1234567Z", "-01:00"])
def test_times_are_read_as_python_reads_them(ending):
    written = f"2026-05-10T12:00:00{ending}"
    assert parse_time(written, "ts") == time_text(datetime.fromisoformat(written))
    with pytest.raises(BadSession):
        parse_time(written.replace("05-10", "02-30"), "ts")


def nested(levels):
    return {"a": nested(levels - 1)} if levels else 1


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"session_id": None}, "session_id is missing"),
        ({"session_id": "a\0"}, "control character"),
        ({"events": {}}, "events must be an array"),
        ({"events": [event("a"), event("b", "yesterday")]}, r"events\[1\].ts must be an ISO"),
        ({"events": [event("a", **nested(101))]}, "100 levels"),
        ({"events": [event("a", text="x" * 25 * 2**20)]}, "25 MiB"),
        ({"schema_version": "3"}, "schema_version"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_document_names_the_field(changes, message):
    with pytest.raises(BadSession, match=message):
        parse_document(json.dumps(document() | changes).encode())


def test_memory_does_not_grow_with_the_number_of_documents(tmp_path):
    def peak(count):
        path = write_lines(tmp_path / "a.jsonl", [synthetic.session(1)] * count)
        tracemalloc.start()
        assert sum(1 for _ in read_sessions([path])) == count
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    assert peak(300) < 1.5 * peak(10)


@pytest.mark.parametrize(
    "content",
    [
        b'{"level": "info", "msg": "up"}\n' * 5000,
        b"2026-05-10 INFO up\n" * 5000,
        json.dumps([{"a": 1}] * 50).encode(),
        b'{"type": "click", "timestamp": 1}\n' * 3,
        bytes(range(256)) * 9,
    ],
    ids=range(5),
)
@pytest.mark.parametrize("name", ["a.json", "a.jsonl", "a.pb"])
def test_a_file_in_no_known_format_gets_one_message(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    [found] = read(tmp_path)
    assert "UTF-8" in found.message or "OTLP traces" in found.message


def test_our_own_formats_are_not_mistaken_for_the_chat_that_they_quote(tmp_path):
    quoted = {"messages": [{"role": "user", "content": "Hi"}], "role": "user", "content": "Hi"}
    quoted |= {"input": quoted["messages"], "spans": [], "observations": [], "payload": {}}
    for number, sent in enumerate([document("s") | quoted, flat("model_request") | quoted]):
        [found] = read(write_lines(tmp_path / f"{number}.jsonl", [sent]))
        assert [each.event_type for each in found.events] in (["agent_end"], ["model_request"])


def test_sessions_that_share_an_id_are_told_of(tmp_path):
    path, readers = write_lines(tmp_path / "a.jsonl", [*DOCUMENTS, DOCUMENTS[1]]), Readers()
    assert len(list(read_sessions([path], readers))) == 3
    [note] = readers.notes()
    assert "1, such as é2" in note
