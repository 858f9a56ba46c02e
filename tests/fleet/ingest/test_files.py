"""The upload of a trace or a log."""

import gzip

from fleet.core.limits import UPLOADED_FILE_BYTES
from tests.sandbox.sessions.logs.test_inspect import LOG, archive
from tests.support.span_reading import chat
from tests.support.trace_writers import otlp_bytes, span

CALL = {"gen_ai.operation.name": "chat", "session.id": "talk"} | chat(["Hi"], "Hello")


def test_a_turn_in_a_file_of_its_own_says_that_it_replaces_the_other(local):
    def take(trace):
        async def save(path):
            path.write_bytes(otlp_bytes([span(1, attributes=CALL, trace=trace)]))

        return local.do(local.services.files.take, "turn.pb", save)

    first, again, second = take(1), take(1), take(2)
    assert (first.session_ids, first.notes, again.duplicates, again.notes) == (["talk"], [], 1, [])
    assert second.notes[0].startswith("talk now holds only what this file has")


def upload(local, name, data):
    async def save(path):
        path.write_bytes(data)

    return local.do(local.services.files.take, name, save)


def test_packed_files_are_unpacked(local):
    packed = gzip.compress(otlp_bytes([span(1, attributes=CALL)]))
    assert upload(local, "turn.pb.gz", packed).session_ids == ["talk"]
    [session_id] = upload(local, "run.eval", archive(LOG)).session_ids
    assert session_id.startswith("desk-7-2-")


def test_a_file_may_not_unpack_to_more_than_may_be_uploaded(local):
    taken = upload(local, "a.gz", gzip.compress(bytes(UPLOADED_FILE_BYTES + 1), 1))
    assert taken.notes == ["a.gz: it unpacks to more than the limit of 64 MiB"]
