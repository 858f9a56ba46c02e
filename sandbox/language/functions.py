"""The `evaluate` that a function eval must define, and the one change that is made to its code."""

import ast
from collections.abc import Iterator

from sandbox.guest.functions import ENDS_THE_RUN, RAISE_IF_ENDING
from sandbox.language.likely_faults import LikelyFault, is_bare_value, lead_faults, outcomes
from sandbox.language.refusals import Flaw
from sandbox.language.syntax import Tree, own_nodes
from sandbox.runs.result_kinds import KINDS

_TO_SKIP = 'return a result, or `ConditionResult(False, "reason")` to skip the session'


def entry_point(tree: ast.Module) -> ast.FunctionDef | None:
    """Return the module's `evaluate`, if it has one."""
    functions = [each for each in tree.body if isinstance(each, ast.FunctionDef)]
    return next((each for each in reversed(functions) if each.name == "evaluate"), None)


def ends_of(tree: Tree) -> list[ast.expr]:
    """Return the expressions whose value an eval's code may give, in either language."""
    if isinstance(tree, ast.Expression):
        return list(outcomes(tree.body))
    if not (function := entry_point(tree)):
        return []
    returns = [node for node in own_nodes(function) if isinstance(node, ast.Return)]
    return [outcome for each in returns if each.value for outcome in outcomes(each.value)]


def entry_refusals(tree: ast.Module) -> Iterator[Flaw]:
    """Refuse a module that could never give a result."""
    if not (function := entry_point(tree)):
        message = "a function eval must define `def evaluate(session):` at its top level"
        yield Flaw(tree, "no_evaluate", message)
        return
    spec = function.args
    positional = len(spec.posonlyargs + spec.args)
    if not positional or positional - len(spec.defaults) > 1 or None in spec.kw_defaults:
        message = "evaluate is called with the session alone; write `def evaluate(session):`"
        yield Flaw(function, "bad_evaluate", message)
    elif any(isinstance(node, ast.Yield | ast.YieldFrom) for node in own_nodes(function)):
        yield Flaw(function, "bad_evaluate", "evaluate cannot yield; return its result")


def result_faults(tree: Tree, key: str, kind: str) -> Iterator[LikelyFault]:
    """Warn wherever code surely gives nothing, or no result of the eval's key and kind."""
    if isinstance(tree, ast.Module) and (function := entry_point(tree)):
        yield from _empty_returns(function)
    for end in ends_of(tree):
        if isinstance(tree, ast.Expression) and is_bare_value(end):
            message = f"the code must give `EvalResult({KINDS[kind].leading(key)})`"
            yield end, "not_a_result", message
        yield from lead_faults(end, key, kind)


def _empty_returns(function: ast.FunctionDef) -> Iterator[LikelyFault]:
    if _may_reach_the_end(function.body):
        yield function.body[-1], "no_result", f"evaluate may end here with nothing; {_TO_SKIP}"
    for node in own_nodes(function):
        match node:
            case ast.Return(None | ast.Constant(None)):
                yield node, "no_result", f"returning nothing fails the run; {_TO_SKIP}"


def _may_reach_the_end(block: list[ast.stmt]) -> bool:
    match block[-1:]:
        case [ast.Return() | ast.Raise() | ast.While(ast.Constant(True))]:
            return False
        case [ast.If(_, body, otherwise)]:
            return _may_reach_the_end(body) or _may_reach_the_end(otherwise)
        case [ast.For(orelse=otherwise) | ast.While(orelse=otherwise)]:
            return _may_reach_the_end(otherwise)
        case [ast.Try(body, handlers, otherwise, final)]:
            ways = [otherwise or body, *(handler.body for handler in handlers)]
            return _may_reach_the_end(final) and any(map(_may_reach_the_end, ways))
    return True


def let_ending_errors_through(tree: ast.Module) -> None:
    """Have each `try` raise again a MemoryError, or the error for a fact that was not recorded.

    `except Exception` around `json.loads` would otherwise score a huge document as invalid. A
    `finally` is skipped for these errors, because it could swallow them by returning or raising.
    """
    for node in list(ast.walk(tree)):
        if not isinstance(node, ast.Try):
            continue
        if node.finalbody:
            check = ast.Expr(ast.Call(ast.Name(RAISE_IF_ENDING, ast.Load()), [], []))
            node.finalbody.insert(0, ast.fix_missing_locations(ast.copy_location(check, node)))
        if node.handlers:
            first = ast.ExceptHandler(ast.Name(ENDS_THE_RUN, ast.Load()), None, [ast.Raise()])
            node.handlers.insert(0, ast.fix_missing_locations(ast.copy_location(first, node)))
