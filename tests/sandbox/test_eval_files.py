import tomllib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sandbox.evals.files import read_eval_file, toml_text
from tests.support.common import fields


@given(st.text(st.sampled_from("'\"\\\n\r\t\x1b\x7f é😀a"), min_size=1))
def test_written_text_reads_back_exactly_and_is_safe_to_print(source):
    text = toml_text(fields(source, labels=[source], timeout_seconds=2.5))
    assert tomllib.loads(text) == fields(source, labels=[source], timeout_seconds=2.5)
    assert text.replace("\n", "").isprintable()


def test_a_byte_order_mark_and_windows_line_ends_change_nothing(tmp_path):
    path, wanted = tmp_path / "a.toml", fields("[\n1]\n")
    path.write_bytes(toml_text(wanted).replace("\n", "\r\n").encode("utf-8-sig"))
    assert read_eval_file(path).fields == wanted


def test_another_encoding_is_named(tmp_path):
    (path := tmp_path / "a.toml").write_bytes(toml_text(fields()).encode("utf-16"))
    assert "save it as UTF-8" in read_eval_file(path).message


def test_tests_are_no_field_of_the_eval(tmp_path):
    tests = '[[tests]]\nsessions = "a.json"\nsession = "s1"\nexpect = "skipped"\n'
    (path := tmp_path / "a.toml").write_text(toml_text(fields()) + tests)
    file = read_eval_file(path)
    assert (file.fields, file.test_problems) == (fields(), [])
    assert [(t.sessions, t.session, t.expect) for t in file.tests] == [("a.json", "s1", "skipped")]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ('[tests]\nsessions = "a"\nexpect = 1', "begin each test with"),
        ("tests = [1]", "begin each test with"),
        ('tests = [{sessions = "a"}]', "`expect` is missing"),
        ("[[tests]]\nexpect = 1", "`sessions` is missing"),
        ('[[tests]]\nsessions = ["a"]\nexpect = 1', "one file or folder"),
        ('[[tests]]\nsessions = "\\u0000"\nexpect = 1', "one file or folder"),
        ('[[tests]]\nsessions = "a"\nexpect = 1\nsession = 7', "id of one session"),
        ('[[tests]]\nsessions = "a"\nexpect = nan', "finite number"),
        (f'[[tests]]\nsessions = "a"\nexpect = {10**400}', "finite number"),
        ('[[tests]]\nsessions = "a"\nexpect = "true"', "finite number"),
        ('[[tests]]\nsessions = "a"\nexpect = 1\nexpected = 1', "did you mean `expect`?"),
    ],
    ids=lambda value: value[-20:],
)
def test_a_malformed_test_is_named_at_its_line(tmp_path, text, said):
    (path := tmp_path / "a.toml").write_text(toml_text(fields()) + text)
    file = read_eval_file(path)
    [problem] = file.test_problems
    assert (said in problem.message, file.place_of(problem), file.tests) == (True, (5, 1), [])


@pytest.mark.parametrize(
    ("line", "name"), [('key =\xa0"a"', "no-break space"), ("key = “a”", "double quotation mark")]
)
def test_a_character_that_only_looks_plain_is_named(tmp_path, line, name):
    (path := tmp_path / "a.toml").write_text(f"\n{line}", encoding="utf-8")
    found = read_eval_file(path)
    assert (found.line, found.message.endswith(name)) == (2, True)
