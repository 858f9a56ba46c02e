"""The default-deny policy for expressions.

A node passes only if the vocabulary lists it. Every attribute is settled here, so the tree needs no
guards and is compiled as it was written.
"""

import ast
from collections.abc import Callable, Iterable, Iterator

from sandbox import limits
from sandbox.language import vocabulary as words
from sandbox.language.kinds import Kinds
from sandbox.language.refusals import (
    DICTS,
    SESSION,
    Flaw,
    private_name,
    unknown_attribute,
    unknown_name,
)
from sandbox.language.syntax import COMPREHENSIONS, nodes_in
from sandbox.sessions.views.items import SEQUENCES, VIEWS

type Scope = frozenset[str]


class Policy:
    """Collects an expression's refusals. It uses no recursion, and changes nothing."""

    def __init__(self, tree: ast.Expression) -> None:
        self.refusals: list[Flaw] = []
        self.portable = len(nodes_in(tree)) <= words.PORTABLE_NODE_COUNT
        self.views: set[str] = set()  # those that the expression may read
        self._kinds = Kinds(tree)
        self._called: dict[ast.AST, ast.Call] = {}
        self._consumed: set[ast.AST] = set()
        self._scope: Scope = _assigned_in(tree)  # the variables in reach of the current node
        self._pending: list[tuple[ast.AST, Scope]] = [(tree, self._scope)]
        while self._pending and len(self.refusals) < limits.PROBLEMS_PER_FIELD:
            node, self._scope = self._pending.pop()
            self._visit(node)

    def _visit(self, node: ast.AST) -> None:
        """Refuse a node that the vocabulary lacks, or else apply the rule for its type."""
        if self._allows(node, node):
            rule: Callable[[ast.AST], object] = self._check_contents
            if isinstance(node, COMPREHENSIONS):
                rule = self._comprehension  # type: ignore[assignment]
            getattr(self, f"_check_{type(node).__name__.lower()}", rule)(node)

    def _check_contents(self, node: ast.AST) -> None:
        """Check a node's operators now, and queue its other children."""
        children = list(ast.iter_child_nodes(node))
        for child in children:
            if not hasattr(child, "lineno"):  # an operator or a context, which has no place
                self._allows(child, node)
        self._queue([child for child in children if hasattr(child, "lineno")], self._scope)

    def _allows(self, node: ast.AST, place: ast.AST) -> bool:
        kind = type(node)
        if kind in words.EXTENSION_NODES:
            self.portable = False
        elif kind not in words.PORTABLE_NODES:
            otherwise = f"{kind.__name__} is not part of the language; remove it"
            self._refuse(place, "forbidden_syntax", words.INSTEAD_OF_NODE.get(kind, otherwise))
            return False
        return True

    def _queue(self, nodes: Iterable[ast.AST | None], scope: Scope) -> None:
        self._pending += [(node, scope) for node in nodes if node][::-1]

    def _refuse(self, node: ast.AST, code: str, text: str) -> None:
        self.refusals.append(Flaw(node, code, text))

    def _check_name(self, node: ast.Name) -> None:
        name = node.id
        if name == "_" and name in self._scope:
            self.portable = False
        elif name.startswith("_"):
            self.refusals.append(private_name(node, name))
        elif name not in self._scope and name not in words.GLOBAL_NAMES:
            nearby = [*words.GLOBAL_NAMES, *sorted(self._scope)[:200]]
            advice = words.INSTEAD_OF_NAME.get(name)
            self.refusals.append(unknown_name(node, nearby, advice, _NAMES_IN_REACH))
        elif name == "Finding" and name not in self._scope:
            self.portable = False

    def _check_attribute(self, node: ast.Attribute) -> None:
        name = node.attr
        if isinstance(node.ctx, ast.Store):
            self._refuse(node, "assignment", _NO_ASSIGNMENT)
        elif name.startswith("_"):
            self.refusals.append(private_name(node, name))
        elif name in words.METHODS and node not in self._called:
            message = f"`{name}` is a method; call it, as in `.{name}(...)`"
            self._refuse(node, "bare_method", f"{message} (as a sort key: `lambda x: x.{name}()`)")
        elif not self._may_exist(node):
            self._refuse_attribute(node)
        elif name in words.EXTENSION_FIELDS:
            self.portable = False
        elif name == "agent_id" and not self._is_session(node.value):
            self.portable = False
        if name in VIEWS:
            # The session may go by another name, so only an item's field is surely no view.
            if not self._kinds.of(node.value) or self._is_session(node.value):
                self.views.add(name)
        elif name == "recorded":
            self.views.update(views_given_to(self._called.get(node)))
        self._queue([node.value], self._scope)

    def _is_session(self, node: ast.expr) -> bool:
        return isinstance(node, ast.Name) and node.id == "session" and node.id not in self._scope

    def _may_exist(self, node: ast.Attribute) -> bool:
        name, owner = node.attr, node.value
        if name not in words.VIEW_FIELDS:
            return name in words.FIELDS or name in words.METHODS
        if self._is_session(owner):
            return name in words.SESSION_FIELDS
        if kind := self._kinds.of(owner):
            return name in words.ITEM_FIELDS[kind]
        return not (isinstance(owner, ast.Attribute) and owner.attr in DICTS)

    def _refuse_attribute(self, node: ast.Attribute) -> None:
        kind = SESSION if self._is_session(node.value) else self._kinds.of(node.value)
        called, instead = node in self._called, words.INSTEAD_OF_ATTRIBUTE
        self.refusals.append(unknown_attribute(node, kind, called, words.METHODS, instead))

    def _check_subscript(self, node: ast.Subscript) -> None:
        if isinstance(node.ctx, ast.Store):
            self._refuse(node, "assignment", _NO_ASSIGNMENT)
        self._check_contents(node)

    def _check_binop(self, node: ast.BinOp) -> None:
        if isinstance(node.op, ast.Pow):
            exponent = node.right.value if isinstance(node.right, ast.Constant) else None
            if type(exponent) is not int or exponent not in words.PORTABLE_EXPONENTS:
                self.portable = False
        self._check_contents(node)

    def _check_call(self, node: ast.Call) -> None:
        self._called[node.func] = node
        builtin = None
        if isinstance(node.func, ast.Name) and node.func.id not in self._scope:
            builtin = node.func.id
        if builtin == "EvalResult" and any(k.arg == "findings" for k in node.keywords):
            self.portable = False
        joins = isinstance(node.func, ast.Attribute) and node.func.attr == "join"
        # Given several arguments, min and max return one of them instead of consuming the first.
        picks = builtin in ("min", "max") and len(node.args) > 1
        if (joins or builtin in words.GENERATOR_CONSUMERS) and not picks:
            self._consumed.update(a for a in node.args[:1] if isinstance(a, ast.GeneratorExp))
        if builtin in words.KEY_FUNCTION_TAKERS:
            keys = [keyword.value for keyword in node.keywords if keyword.arg == "key"]
            self._consumed.update(key for key in keys if isinstance(key, ast.Lambda))
        self._check_contents(node)

    def _check_namedexpr(self, node: ast.NamedExpr) -> None:
        if node.target.id.startswith("_"):
            self.refusals.append(private_name(node.target, node.target.id))
        self._queue([node.value], self._scope)

    def _check_lambda(self, node: ast.Lambda) -> None:
        if node not in self._consumed:
            message = "a lambda may only be the `key=` of the builtins sorted, min and max"
            self._refuse(node, "misplaced_lambda", f"{message}; write its body in place")
        spec = node.args
        parameters = [*spec.posonlyargs, *spec.args, spec.vararg, *spec.kwonlyargs, spec.kwarg]
        for parameter in filter(None, parameters):
            if parameter.arg.startswith("_") and parameter.arg != "_":
                self.refusals.append(private_name(parameter, parameter.arg))
        self._queue([*spec.defaults, *spec.kw_defaults], self._scope)
        names = {parameter.arg for parameter in parameters if parameter}
        self._queue([node.body], self._scope | names | _assigned_in(node.body))

    def _comprehension(
        self, node: ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp
    ) -> None:
        if isinstance(node, ast.GeneratorExp) and node not in self._consumed:
            takers = ", ".join(words.GENERATOR_CONSUMERS)
            message = f"a generator may only be consumed by join or the builtins {takers}"
            self._refuse(node, "misplaced_generator", f"{message}; use `[...]` to make a list")
        inner = self._scope | {
            name.id
            for clause in node.generators
            for name in ast.walk(clause.target)
            if isinstance(name, ast.Name) and isinstance(name.ctx, ast.Store)
        }
        self._queue([node.key, node.value] if isinstance(node, ast.DictComp) else [node.elt], inner)
        for position, clause in enumerate(node.generators):
            if clause.is_async:
                self._refuse(clause.target, "forbidden_syntax", "remove `async`")
            self._queue([clause.target, *clause.ifs], inner)
            self._queue([clause.iter], inner if position else self._scope)


_NO_ASSIGNMENT = "an attribute or item cannot be assigned to; use a plain name"
_NAMES_IN_REACH = "an eval has `session`, its own variables and the builtins " + " ".join(
    sorted(name for name in words.GLOBAL_NAMES if name.islower() and name != "session")
)


def views_given_to(call: ast.Call | None) -> Iterable[str]:
    """Return the views that a call of `session.recorded` may be asked for."""
    match call:
        case ast.Call(args=[ast.Constant(str(view))]) if view in SEQUENCES:
            return [view]
    return ["steps"]  # They are made of all the sequences.


def _assigned_in(body: ast.AST) -> Scope:
    """Return the names that `:=` binds here. It reaches out of comprehensions, not lambdas."""
    return frozenset(n.target.id for n in _outside_lambdas(body) if isinstance(n, ast.NamedExpr))


def _outside_lambdas(body: ast.AST) -> Iterator[ast.AST]:
    pending = [body]
    while pending:
        node = pending.pop()
        yield node
        pending += [node.args] if isinstance(node, ast.Lambda) else ast.iter_child_nodes(node)
