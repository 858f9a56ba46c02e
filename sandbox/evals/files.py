"""Evals from TOML files and folders of them."""

import json
import re
import tomllib
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sandbox import limits
from sandbox.evals.tests import EvalTest, read_tests
from sandbox.language.problems import Problem
from sandbox.paths import Unreadable, find_files


@dataclass(frozen=True)
class EvalFile:
    """An eval file's text and fields, which have not been checked, and its tests.

    The tests are no part of the eval, so they are not among its `fields`.
    """

    path: Path
    text: str
    fields: dict[str, Any]
    tests: Sequence[EvalTest] = ()
    test_problems: Sequence[Problem] = ()

    def line_of_test(self, number: int) -> int:
        """Return the line on which a test begins, or where all do if they share a list."""
        headers = list(re.finditer(r"^[ \t]*\[\[[ \t]*tests[ \t]*\]\]", self.text, re.M))
        if number <= len(headers):
            found: re.Match[str] | None = headers[number - 1]
        else:
            found = re.search(r"^(?:tests[ \t]*=|\[tests\b)", self.text, re.M)
        return self.text.count("\n", 0, found.start()) + 1 if found else 1

    def place_of(self, problem: Problem) -> tuple[int, int]:
        """Return the problem's line and column in the file, or its field's if escapes hide them."""
        if problem.field == "tests":
            return self.line_of_test(problem.line), 1
        name = re.escape(problem.field)
        field = re.search(
            rf"^[ \t]*[\"']?{name}[\"']?[ \t]*=[ \t]*(?:'''|\"\"\"|'|\")?", self.text, re.M
        )
        if not field:
            return 1, 1
        source = self.fields.get(problem.field)
        is_source = problem.field in ("code", "condition") and isinstance(source, str)
        start = self.text.find(str(source), field.end()) if is_source else -1
        if start < 0:
            return self.text.count("\n", 0, field.start()) + 1, 1
        margin = start - self.text.rfind("\n", 0, start) - 1 if problem.line == 1 else 0
        return self.text.count("\n", 0, start) + problem.line, margin + problem.column


def read_eval_files(paths: Iterable[Path]) -> Iterator[EvalFile | Unreadable]:
    """Read these files, and the .toml files in these folders."""
    for path in find_files(paths, (".toml",)):
        yield path if isinstance(path, Unreadable) else read_eval_file(path)


def read_eval_file(path: Path) -> EvalFile | Unreadable:
    """Read one file, or say why it cannot be read."""
    text = ""
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(limits.EVAL_FILE_BYTES + 1)
        if len(text) > limits.EVAL_FILE_BYTES:
            return Unreadable(path, None, "an eval file may take 1 MiB, and its code 128 KiB")
        fields = tomllib.loads(text)
        tests, problems = read_tests(fields.pop("tests", []))
        return EvalFile(path, text, fields, tests, problems)
    except OSError as error:
        return Unreadable(path, None, str(error.strerror))
    except UnicodeDecodeError:
        return Unreadable(path, None, "not UTF-8 text; save it as UTF-8")
    except (ValueError, RecursionError) as error:
        if not (place := re.search(r"at line (\d+), column (\d+)", str(error))):
            return Unreadable(path, None, f"not TOML: {error}")
        line, column = map(int, place.groups())
        found = text.split("\n")[line - 1][column - 1 : column]
        # Text that was copied from a page has spaces and quotes that only look like plain ones.
        name = "" if found.isascii() else unicodedata.name(found, "").lower()
        cause = f"; the character there is a {name}" if name else ""
        return Unreadable(path, line, f"not TOML: {error}{cause}")


def toml_text(fields: Mapping[str, Any]) -> str:
    """Write an eval file that reads back as exactly these fields, and is safe to print."""
    if fields.get("language") == "expression":  # The default goes without saying.
        fields = {**fields, "language": None}
    names = "key version result language name labels sample timeout_seconds condition code".split()
    return "".join(f"{name} = {toml_value(fields[name])}\n" for name in names if fields.get(name))


def toml_value(value: object) -> str:
    """Write a value as TOML, choosing the kind of string that is easiest to read."""
    if isinstance(value, list):
        return f"[{', '.join(map(toml_value, value))}]"
    if not isinstance(value, str):
        return str(value).removesuffix(".0")
    if value.replace("\n", "").isprintable():
        if "\n" in value and "'''" not in value and not value.endswith("'"):
            return f"'''\n{value}'''"
        if '"' in value and "'" not in value and "\n" not in value:
            return f"'{value}'"
    quoted = json.dumps(value, ensure_ascii=False)
    return "".join(c if c.isprintable() else f"\\U{ord(c):08x}" for c in quoted)
