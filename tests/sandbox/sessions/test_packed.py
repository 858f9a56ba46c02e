import gzip
import json
import zipfile

import pytest

from sandbox.paths import Unreadable
from sandbox.sessions.files.growing import GrowingFiles
from sandbox.sessions.files.reading import Readers, read_sessions
from tests.sandbox.sessions.logs.test_inspect import LOG, archive
from tests.support.common import document

LINES = "".join(json.dumps(document(name)) + "\n" for name in "ab").encode()


def names(items):
    return [each.message if isinstance(each, Unreadable) else each.session_id for each in items]


def read(path, data, readers=None):
    path.write_bytes(data)
    return names(read_sessions([path.parent], readers))


@pytest.mark.parametrize("name", ["a.jsonl.gz", "a.1.gz", "a.jsonl"])
def test_gzip_is_told_by_its_content(tmp_path, name):
    assert read(tmp_path / name, gzip.compress(LINES)) == ["a", "b"]


def test_a_gzip_file_that_is_cut_short_gives_no_part_of_itself(tmp_path):
    [message] = read(tmp_path / "a.jsonl.gz", gzip.compress(LINES)[:-6])
    assert message.startswith("the gzip file is damaged or cut short")


@pytest.mark.parametrize("data", [gzip.compress(LINES), archive(LOG)], ids=["gzip", "zip"])
def test_what_unpacks_past_the_limit_is_refused(tmp_path, data):
    [message] = read(tmp_path / "a.gz", data, Readers(unpacked_bytes=100))
    assert message.startswith("it unpacks to more than the limit")


def test_another_zip_archive_is_refused(tmp_path):
    with zipfile.ZipFile(path := tmp_path / "a.zip", "w") as other:
        other.writestr("a.jsonl", LINES)
    [message] = names(read_sessions([path]))
    assert "only if it is a log of Inspect's" in message


def test_a_damaged_archive_gives_only_messages_and_whole_samples(tmp_path):
    data, path = archive(LOG), tmp_path / "a.eval"
    path.write_bytes(data)
    whole = list(read_sessions([path]))
    for position in range(0, len(data), 7):
        path.write_bytes(data[:position] + b"\xf7" + data[position + 1 :])
        assert all(isinstance(e, Unreadable) or e in whole for e in read_sessions([path]))


@pytest.mark.parametrize(
    ("name", "data", "count"),
    [
        ("a.jsonl.gz", gzip.compress(LINES), 2),
        ("a.jsonl", gzip.compress(LINES), 2),
        ("a.eval", archive(LOG), 1),
    ],
    ids=["gzip", "misnamed", "zip"],
)
def test_a_followed_file_is_unpacked_once_it_stops_changing(tmp_path, name, data, count):
    expected = read(tmp_path / name, data)
    files = GrowingFiles([tmp_path], Readers())
    looks = [names(item for p in files.changed() for item in files.read(p)) for _ in range(3)]
    assert looks == [[], expected, []] and len(expected) == count


def test_the_files_of_a_folder_that_were_not_read_are_counted(tmp_path):
    for name in "a.txt", "b.csv", "c.tar.gz", "d.log", "x.meta.json", "calls.jsonl.record", ".x":
        (tmp_path / name).write_text("{}")
    readers = Readers()
    assert read(tmp_path / "a.jsonl", LINES, readers) == ["a", "b"]
    [note] = readers.notes()
    assert note.startswith(f"4 files were not read, such as {tmp_path / 'a.txt'}, ")
