"""Parses a field's text into the syntax tree of an expression or a module, of bounded depth."""

import ast
import re
import textwrap
import warnings
from collections.abc import Iterator

from sandbox import limits
from sandbox.evals.eval import Eval, Language
from sandbox.language.problems import Problem, character_column, source_lines

type Tree = ast.Expression | ast.Module  # of an expression, or of a function eval

COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_FIRST_INDENT = re.compile(r"\A((?:[ \t]*+(?:#[^\r\n]*+)?[\r\n])*+[ \t]*)[ \t]")
_USE_A_FUNCTION = 'set language = "function" and write `def evaluate(session):`'
_TOO_DEEP = (
    f"nesting is deeper than the limit of {limits.NESTING} levels; name parts with `:=`, and write"
    " a long chain of `+` as `sum([...])`"
)


class BadSource(Exception):
    """The source cannot be parsed in its language. The attributes say why and where."""

    def __init__(self, code: str, message: str, line: int = 1, column: int = 1) -> None:
        super().__init__(code, message, line, column)
        self.code, self.message, self.line, self.column = code, message, line, column

    def problem_in(self, field: str) -> Problem:
        """Return this as an error in one field of an eval."""
        return Problem("error", field, self.line, self.column, self.code, self.message)


def place_of(node: ast.AST, source: str) -> tuple[int, int]:
    """Return the line and the character column at which a node starts, both from 1."""
    line = getattr(node, "lineno", 1)
    return line, character_column(source, line, getattr(node, "col_offset", 0))


def without_margins(source: str) -> str:
    """Let an indented expression parse, as is common in TOML, without moving any character."""
    return _FIRST_INDENT.sub("\\1\f", source.rstrip(" \t\r\n"))  # a form feed resets the indent


def own_nodes(scope: ast.AST) -> Iterator[ast.AST]:
    """Give the nodes of a module or a function, without going into the functions within it."""
    pending = list(ast.iter_child_nodes(scope))
    while pending:
        yield (node := pending.pop())
        if not isinstance(node, ast.FunctionDef | ast.Lambda):
            pending += ast.iter_child_nodes(node)


def parse_source(source: str, language: Language) -> Tree:
    """Return the tree of source in either language, or raise BadSource."""
    return parse_module(source) if language == "function" else parse_expression(source)


def trees_of(eval_: Eval) -> list[Tree]:
    """Return the trees of an accepted eval's condition and code."""
    return [parse_expression(eval_.condition or "True"), parse_source(eval_.code, eval_.language)]


def parse_module(source: str) -> ast.Module:
    """Return the tree of a function eval's code, which may be indented as a whole."""
    _check_characters(source)
    opening = "if True:\n" if _FIRST_INDENT.match(source) and source.strip() else ""
    added_lines = opening.count("\n")
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(opening + source)
    except (RecursionError, MemoryError):
        raise BadSource("too_deep", _TOO_DEEP) from None
    except (SyntaxError, ValueError) as error:
        if source.lstrip().startswith("```"):
            raise BadSource("syntax", "remove the Markdown fence around the code") from None
        line, column = getattr(error, "lineno", 1) or 1, getattr(error, "offset", 1) or 1
        message = f"not Python: {getattr(error, 'msg', error)}"
        raise BadSource("syntax", message, max(1, line - added_lines), max(1, column)) from None
    if opening:
        ast.increment_lineno(tree, -added_lines)
        match tree.body:
            case [ast.If(body=body, orelse=[])]:
                tree.body = body
            case _:
                raise BadSource("syntax", "indent every line alike, or do not indent the first")
    _check_depth(tree, source)
    return tree


def _check_characters(source: str) -> None:
    if bad := re.search(r"[\x00\ud800-\udfff]", source):
        before = source_lines(source[: bad.start()])
        message = f"the character {bad[0]!a} cannot stand in source; write it as that escape"
        raise BadSource("bad_character", message, len(before), len(before[-1]) + 1)


def parse_expression(source: str) -> ast.Expression:
    """Return the tree of one expression, or raise BadSource with advice for its author."""
    _check_characters(source)
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(without_margins(source), mode="eval")
    except (RecursionError, MemoryError):
        raise BadSource("too_deep", _TOO_DEEP) from None
    except (SyntaxError, ValueError) as error:
        raise _explained(source, error) from None
    _check_depth(tree, source)
    return tree


def _explained(source: str, error: Exception) -> BadSource:
    if source.lstrip().startswith("```"):
        return BadSource("syntax", "remove the Markdown fence around the expression")
    try:
        with warnings.catch_warnings(action="ignore"):
            statements = ast.parse(textwrap.dedent(source)).body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        reason = getattr(error, "msg", str(error))
        if "too many nested" in reason:
            return BadSource("too_deep", _TOO_DEEP)
        line, column = getattr(error, "lineno", 1) or 1, getattr(error, "offset", 1) or 1
        return BadSource("syntax", f"not a Python expression: {reason}", line, max(1, column))
    if not statements:
        return BadSource("empty", "it is empty; write one expression")
    culprit = next((s for s in statements if not isinstance(s, ast.Expr)), statements[-1])
    match culprit:
        case ast.Import() | ast.ImportFrom():
            advice = f"to import a library, {_USE_A_FUNCTION}"
        case ast.FunctionDef():
            advice = f"to define a function, {_USE_A_FUNCTION}"
        case ast.Assign() | ast.AugAssign() | ast.AnnAssign():
            advice = "compare with `==`, or name a value with `(name := value)`"
        case ast.Return():
            advice = "leave out `return`"
        case ast.Expr():
            advice = "put parentheses around one that spans lines"
        case _:
            advice = "use comprehensions for loops, and `a if test else b` for choices,"
            advice += f" or {_USE_A_FUNCTION}"
    text = source_lines(source)[culprit.lineno - 1]
    message = f"this must be one expression, with no statements; {advice}"
    return BadSource("statement", message, culprit.lineno, len(text) - len(text.lstrip()) + 1)


def nodes_in(tree: ast.AST) -> list[ast.AST]:
    """Return what `ast.walk` gives, but more quickly. A check goes over a tree many times."""
    nodes = [tree]
    for node in nodes:
        for name in node._fields:
            value = getattr(node, name, None)
            if isinstance(value, ast.AST):
                nodes.append(value)
            elif isinstance(value, list):
                nodes += [item for item in value if isinstance(item, ast.AST)]
    return nodes


def _check_depth(tree: ast.AST, source: str) -> None:
    pending: list[tuple[ast.AST, int, int]] = [(tree, 0, 0)]
    while pending:
        node, depth, comprehensions = pending.pop()
        depth += isinstance(node, ast.expr | ast.stmt)
        comprehensions += isinstance(node, COMPREHENSIONS)
        if depth > limits.NESTING:
            raise BadSource("too_deep", _TOO_DEEP, *place_of(node, source))
        if comprehensions > limits.COMPREHENSION_NESTING:
            message = (
                f"comprehensions are nested deeper than the limit of"
                f" {limits.COMPREHENSION_NESTING}; use several `for` clauses in one"
            )
            raise BadSource("too_deep", message, *place_of(node, source))
        pending += [(child, depth, comprehensions) for child in ast.iter_child_nodes(node)]
