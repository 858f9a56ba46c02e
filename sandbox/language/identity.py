"""Finds the part of a condition that reads only a session's agent and its environment."""

import ast

_IDENTITY = ("agent_id", "environment")


def reads_only_identity(tree: ast.AST) -> bool:
    """Tell whether the name `session` stands only directly before one of those two attributes.

    That name is an expression's only way to the session. Where it is passed on, compared, printed
    or bound anew, nothing is proved.
    """
    harmless = {
        id(node.value)
        for node in ast.walk(tree)
        if isinstance(node, ast.Attribute) and node.attr in _IDENTITY
    }
    uses = (node for node in ast.walk(tree) if isinstance(node, ast.Name) and node.id == "session")
    return all(id(node) in harmless for node in uses)


def scope_of(condition: ast.Expression) -> ast.Expression | None:
    """Return a test of the agent and the environment that is false where they rule a session out.

    It is the condition with every other part taken to come out in the session's favour. A condition
    that tests neither has no scope.
    """
    scope = ast.fix_missing_locations(ast.Expression(_may_be(True, condition.body)))
    names = (node.id for node in ast.walk(scope) if isinstance(node, ast.Name))
    return scope if "session" in names else None


def _may_be(wanted: bool, node: ast.expr, in_a_test: bool = False) -> ast.expr:
    """Return an expression that tells whether `node` may be `wanted` for this identity."""
    match node:
        case ast.BoolOp(operator, parts):
            needs_all = isinstance(operator, ast.And) == wanted
            each = [_may_be(wanted, part, in_a_test) for part in parts]
            return ast.BoolOp(ast.And() if needs_all else ast.Or(), each)
        case ast.UnaryOp(ast.Not(), operand):
            return _may_be(not wanted, operand, in_a_test)
        # A test is copied for each branch, so following one within another would double the size.
        case ast.IfExp(test, body, otherwise) if not in_a_test:
            branches: list[ast.expr] = [
                ast.BoolOp(ast.And(), [_may_be(taken, test, True), _may_be(wanted, branch)])
                for taken, branch in ((True, body), (False, otherwise))
            ]
            return ast.BoolOp(ast.Or(), branches)
        case ast.Call(ast.Name("ConditionResult" | "bool"), [first, *_]):
            return _may_be(wanted, first, in_a_test)
        case ast.Call(ast.Name("ConditionResult"), [], keywords):
            for keyword in keywords:
                if keyword.arg == "applicable":
                    return _may_be(wanted, keyword.value, in_a_test)
    if isinstance(node, ast.Starred) or not reads_only_identity(node):
        return ast.Constant(True)
    return node if wanted else ast.UnaryOp(ast.Not(), node)
