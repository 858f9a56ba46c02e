import ast
import random
import re

import pytest

from authoring.repair.formatting import format_eval, format_source
from authoring.repair.rewriting import rewrite
from sandbox.language.syntax import parse_expression
from tests.sandbox.language.test_reference import generate

COMMENT = re.compile(r"# (?:first|last|note \d+)")


def roughened(rng, source):
    """Line breaks, blanks and comments wherever the parentheses allow them."""

    def gap(match):
        return match[0] + rng.choice(["", "", "  ", "\n", f"  # note {rng.randrange(999)}\n\t"])

    return f"# first\n  ({re.sub(r', | if | [+*<] ', gap, source)})  # last"


@pytest.mark.parametrize("seed", range(3))
def test_it_keeps_the_tree_and_the_comments_and_is_stable(seed):
    rng = random.Random(seed)
    changed = 0
    for _ in range(25):
        source = generate(rng, "RESULT", depth=2)
        source = source if 'f"' in source else roughened(rng, source)
        formatted = format_source(source)
        assert ast.dump(ast.parse(formatted, mode="eval")) == ast.dump(parse_expression(source))
        assert sorted(COMMENT.findall(formatted)) == sorted(COMMENT.findall(source))
        assert format_source(formatted) == formatted
        changed += formatted != source
    assert changed > 15


@pytest.mark.parametrize(
    ("source", "formatted"),
    [
        ("session.agent_id=='a'", 'session.agent_id == "a"'),
        ("\r\n    [1,\r\n     2]\r\n  ", "[1, 2]"),
        ("1 + \\\n  2\n", "1 + 2\n"),
        ("'  padded  '", "'  padded  '"),
        ("(x:=1)", "(x := 1)"),
    ],
)
def test_cases(source, formatted):
    assert format_source(source) == formatted


def test_a_syntax_error_is_a_problem_and_the_other_field_is_still_formatted(checker):
    formatted = format_eval({"condition": "1>0", "code": "f(1,,)"}, checker)
    assert formatted.sources == {"condition": "1 > 0", "code": "f(1,,)"}
    assert [(p.field, p.code, p.column) for p in formatted.problems] == [("code", "syntax", 5)]


def test_input_that_keeps_black_busy_is_cut_off(checker):
    source = "[" + ("f(" * 90 + "a" + ",b)" * 90 + ",") * 280 + "]"
    formatted = format_eval({"code": source}, checker)
    assert ([p.code for p in formatted.problems], formatted.sources["code"]) == (
        ["too_complex"],
        source,
    )
    assert format_eval({"code": "1+1"}, checker).sources == {"code": "1 + 1"}


@pytest.mark.parametrize(("line_end", "encoding"), [("\n", "utf-8"), ("\r\n", "utf-8-sig")])
def test_the_rest_of_the_file_stays(tmp_path, line_end, encoding):
    def saved(code):
        text = f"# é\nkey   = 'a'  # why\n\n  code = {code}  # after\nlabels = [ 'x', ]"
        return text.replace("\n", line_end).encode(encoding)

    (path := tmp_path / "a.toml").write_bytes(saved('"1+1"'))
    path.chmod(0o640)
    (tmp_path / "link.toml").symlink_to(path)
    rewrite(tmp_path / "link.toml", {"code": '[\n    "\\n",\n]\n'})
    assert path.read_bytes() == saved("'''\n[\n    \"\\n\",\n]\n'''")
    assert path.stat().st_mode & 0o777 == 0o640
