"""Finds loops over all steps that read a field which only some kinds of step have."""

import ast
from collections.abc import Iterator

from sandbox.language.syntax import COMPREHENSIONS, nodes_in
from sandbox.sessions.views.items import Message, ModelCall, ToolCall

_FIELDS = {"user": Message._fields, "model": ModelCall._fields, "tool": ToolCall._fields}


def fields_of_one_kind(tree: ast.AST) -> Iterator[tuple[ast.Attribute, str]]:
    """Give each such read that comes before any test, with what to do about it."""
    if any(isinstance(node, ast.Try) for node in nodes_in(tree)):
        return  # Failing may be provided for.
    for variable, first in _loops_over_steps(tree):
        for read in _always_read(first):
            kinds = [kind for kind, fields in _FIELDS.items() if read.attr in fields]
            is_of_the_step = isinstance(read.value, ast.Name) and read.value.id == variable
            if is_of_the_step and 0 < len(kinds) < len(_FIELDS):
                test = " or ".join(f'{variable}.kind == "{kind}"' for kind in kinds)
                yield read, f"not every step has `{read.attr}`; test `{test}` first"


def _loops_over_steps(tree: ast.AST) -> Iterator[tuple[str, ast.AST]]:
    """Give each loop's variable, and the first thing that the loop works out for every step."""
    for node in nodes_in(tree):
        if isinstance(node, ast.For):
            if isinstance(node.target, ast.Name) and _is_all_steps(node.iter):
                yield node.target.id, node.body[0]
        elif isinstance(node, COMPREHENSIONS):
            item = node.key if isinstance(node, ast.DictComp) else node.elt
            after = [*(clause.iter for clause in node.generators[1:]), item]
            for clause, following in zip(node.generators, after, strict=True):
                if isinstance(clause.target, ast.Name) and _is_all_steps(clause.iter):
                    yield clause.target.id, [*clause.ifs, following][0]


def _is_all_steps(node: ast.expr) -> bool:
    match node:
        case ast.Attribute(ast.Name("session"), "steps") | ast.Call(
            ast.Attribute(ast.Name("session"), "recorded"), [ast.Constant("steps")]
        ):
            return True
    return False


def _always_read(node: ast.AST) -> Iterator[ast.Attribute]:
    """Give the attributes that are read whichever way the tests within a node go."""
    waiting = [node]
    while waiting:
        match part := waiting.pop():
            case ast.BoolOp(values=[first, *_]) | ast.IfExp(first) | ast.If(first):
                waiting.append(first)
            case ast.Lambda() | ast.For() | ast.While() | ast.FunctionDef():
                pass
            case _ if not isinstance(part, COMPREHENSIONS):
                if isinstance(part, ast.Attribute):
                    yield part
                waiting += ast.iter_child_nodes(part)
