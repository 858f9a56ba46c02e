"""Formats source with black, which is meant to run in the checker process."""

import ast
import re
import textwrap
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from sandbox.evals.eval import Language
from sandbox.language.check import SOURCE_BYTES, field_problems, language_of
from sandbox.language.checker import CPU_SECONDS, Checker, TooComplex
from sandbox.language.problems import Problem
from sandbox.language.syntax import BadSource, parse_source


@dataclass(frozen=True)
class Formatted:
    """Holds the formatted sources. A source that has a problem comes back as it was."""

    sources: dict[str, str]
    problems: list[Problem]


def sources_of(fields: Mapping[str, Any]) -> dict[str, str]:
    """Return an eval's condition and code by field name, leaving out any that is blank."""
    found = {name: fields.get(name) for name in SOURCE_BYTES}
    return {name: text for name, text in found.items() if isinstance(text, str) and text.strip()}


def format_eval(fields: Mapping[str, Any], checker: Checker) -> Formatted:
    """Format the condition and code in the checker process, and report what prevents it."""
    sources = sources_of(fields)
    problems = list(field_problems(sources))
    for name in [name for name in sources if name not in {p.field for p in problems}]:
        try:
            text = checker.call(format_source, sources[name], language_of(fields, name))
        except BadSource as error:
            problems.append(error.problem_in(name))
        except TooComplex:
            message = f"formatting was cut off after {CPU_SECONDS} s; the text is unchanged"
            problems.append(Problem("error", name, 1, 1, "too_complex", message))
        else:
            if len(text.encode()) <= SOURCE_BYTES[name]:
                sources[name] = text
            else:
                message = "formatted, it would be past the size limit; the text is unchanged"
                problems.append(Problem("error", name, 1, 1, "too_large", message))
    return Formatted(sources, problems)


def format_source(source: str, language: Language = "expression") -> str:
    """Return the source as black formats it, or unchanged if that would alter its meaning.

    A result of one line has no line end, unless the source had one.
    """
    import black.mode
    import black.parsing

    meaning = ast.dump(_essence(parse_source(source, language)))
    mode = black.Mode(target_versions={black.mode.TargetVersion.PY312})
    text = re.sub(r"\r\n?", "\n", source)
    if language == "function":
        text = textwrap.dedent(text)
    text = re.sub(r"\A((?:[ \t\f]*+(?:#.*+)?\n)*+)[ \t\f]+", r"\1", text)
    try:
        for _ in range(3):
            if text == (text := black.format_str(text, mode=mode)):
                break
        # black trims a lone string as if it were a docstring.
        if ast.dump(_essence(parse_source(text, language))) != meaning:
            return source
    except (black.parsing.InvalidInput, BadSource):  # black's grammar is not quite Python's
        return source
    return text if text.count("\n") > 1 or source.endswith("\n") else text.rstrip("\n")


def _essence(tree: ast.AST) -> ast.AST:
    """Drop what means nothing to an eval: the `u` prefix of strings, and docstrings' text."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Constant):
            node.kind = None
        elif isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
            node.value.value = ""
    return tree
