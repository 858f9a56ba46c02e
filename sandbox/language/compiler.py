"""Checks one field's source against the policy and compiles it, in the checker process."""

import __future__

import ast
import marshal
import warnings
from dataclasses import dataclass, field
from itertools import chain, islice

from sandbox import limits
from sandbox.evals.eval import Language
from sandbox.language.functions import (
    ends_of,
    entry_refusals,
    let_ending_errors_through,
    result_faults,
)
from sandbox.language.identity import reads_only_identity, scope_of
from sandbox.language.likely_faults import (
    NO_LEADING_RESULT,
    likely_faults,
    never_leads,
    result_keys,
)
from sandbox.language.policy import Policy
from sandbox.language.problems import Problem, character_column
from sandbox.language.syntax import BadSource, Tree, parse_source, place_of


@dataclass(frozen=True)
class Compiled:
    """Holds one field's problems and, if it was accepted, its bytecode and the views it reads."""

    problems: list[Problem]
    portable: bool = False
    bytecode: bytes | None = None  # None when a problem is an error
    views: frozenset[str] = frozenset()
    result_keys: dict[tuple[int, ...], str] = field(default_factory=dict)
    libraries: frozenset[str] = frozenset()
    reads_only_identity: bool = False


def compile_field(
    field: str, source: str, lead: tuple[str, str] | None, language: Language = "expression"
) -> Compiled:
    """Check and compile the source of a condition or of code.

    `lead` is the key and kind of the result that the source must lead with, if any.
    """
    try:
        tree = parse_source(source, language)
    except BadSource as error:
        return Compiled([error.problem_in(field)])
    if isinstance(tree, ast.Module):
        from sandbox.language.function_policy import FunctionPolicy  # Expressions need not load it.

        policy = FunctionPolicy(tree)
        refusals, portable = [*policy.refusals, *entry_refusals(tree)], False
        views, libraries = frozenset(policy.views), frozenset(policy.libraries)
    else:
        checked = Policy(tree)
        refusals, portable = checked.refusals, checked.portable
        views, libraries = frozenset(checked.views), frozenset()
    problems = [
        Problem("error", field, *place_of_name(r.node, source), r.code, r.message) for r in refusals
    ]
    findings = chain(result_faults(tree, *lead) if lead else (), likely_faults(tree))
    always_fails = lead is not None and never_leads(tree, ends_of(tree), *lead)
    for node, code, message in islice(findings, limits.PROBLEMS_PER_FIELD):
        is_error = always_fails and code == NO_LEADING_RESULT
        place = place_of_name(node, source)
        problems.append(Problem("error" if is_error else "warning", field, *place, code, message))
    problems.sort(key=lambda problem: (problem.line, problem.column))
    if any(problem.severity == "error" for problem in problems):
        return Compiled(problems)
    try:
        bytecode = _bytecode(tree, field)
    except SyntaxError as error:  # a repeated keyword, a misplaced `:=` or `*`
        line = error.lineno or 1
        column = character_column(source, line, (error.offset or 1) - 1)
        return Compiled([Problem("error", field, line, column, "syntax", error.msg), *problems])
    if len(bytecode) > limits.COMPILED_BYTES:
        message = f"its constants take over {limits.COMPILED_BYTES // limits.MIB} MiB; use fewer"
        return Compiled([Problem("error", field, 1, 1, "too_large", message), *problems])
    keys = dict(result_keys(tree, lead[0])) if lead else {}
    portable = portable and _parses_as_written(source)
    only_identity = field == "condition" and reads_only_identity(tree)
    return Compiled(problems, portable, bytecode, views, keys, libraries, only_identity)


def _bytecode(tree: Tree, field: str) -> bytes:
    """Return the marshalled code. That of a condition is a pair: its own code, and its scope's."""
    mode, flags = "eval", 0
    if isinstance(tree, ast.Module):
        let_ending_errors_through(tree)
        # With this flag, annotations are never evaluated.
        mode, flags = "exec", __future__.annotations.compiler_flag
    with warnings.catch_warnings(action="ignore"):
        code = compile(tree, f"<{field}>", mode, flags, dont_inherit=True, optimize=0)
        if field != "condition" or isinstance(tree, ast.Module):
            return marshal.dumps(code)
        scope = scope_of(tree)
        scope_code = compile(scope, "<scope>", mode, dont_inherit=True) if scope else None
        return marshal.dumps((code, scope_code))


def place_of_name(node: ast.AST, source: str) -> tuple[int, int]:
    """Return a node's line and column; for an attribute, those of the name after the dot."""
    if isinstance(node, ast.Attribute) and node.end_lineno and node.end_col_offset:
        end = character_column(source, node.end_lineno, node.end_col_offset)
        return node.end_lineno, max(1, end - len(node.attr))
    return place_of(node, source)


def _parses_as_written(source: str) -> bool:
    try:
        with warnings.catch_warnings(action="ignore"):
            ast.parse(source, mode="eval")
    except SyntaxError:  # an indented expression, which is an extension
        return False
    return True
