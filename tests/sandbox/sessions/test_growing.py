import json

import pytest

from sandbox.paths import Unreadable
from sandbox.sessions.files.growing import GrowingFiles
from sandbox.sessions.files.reading import Readers
from tests.support.common import document


@pytest.fixture
def look(tmp_path):
    files = GrowingFiles([tmp_path], Readers())

    def once():
        found = [item for path in files.changed() for item in files.read(path)]
        return [item.message if isinstance(item, Unreadable) else item.session_id for item in found]

    return once


def line(session_id):
    return json.dumps(document(session_id)) + "\n"


def append(path, text):
    with path.open("a") as file:
        file.write(text)


@pytest.mark.parametrize("name", ["a.jsonl", "a.json"])
def test_each_line_is_read_once(tmp_path, look, name):
    append(tmp_path / name, line("a") + line("b")[:20])
    assert (look(), look()) == (["a"], [])
    append(tmp_path / name, line("b")[20:] + line("c"))
    assert (look(), look()) == (["b", "c"], [])


def test_a_file_that_is_written_anew_is_read_from_its_start(tmp_path, look):
    (tmp_path / "a.jsonl").write_text(line("a"))
    assert look() == ["a"]
    (tmp_path / "a.jsonl").write_text(line("longer") + line("b"))
    assert look() == ["longer", "b"]
    (tmp_path / "a.jsonl").write_text(line("c"))
    assert look() == ["c"]


def test_one_value_is_read_once_it_holds_still(tmp_path, look):
    text = json.dumps(document("a"), indent=2)
    append(tmp_path / "a.json", text[:30])
    assert look() == []
    append(tmp_path / "a.json", text[30:])
    assert (look(), look(), look()) == ([], ["a"], [])


def test_an_unknown_format_is_named_once(tmp_path, look):
    append(tmp_path / "a.jsonl", '{"level": 1}\n')
    assert len(look()) == 1
    append(tmp_path / "a.jsonl", '{"level": 2}\n')
    assert look() == []
