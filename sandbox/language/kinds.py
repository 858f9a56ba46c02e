"""Infers which expressions are surely an event, a tool call, a model call or a message."""

import ast
from collections import defaultdict

from sandbox.language import vocabulary as words
from sandbox.language.syntax import nodes_in

_KEEP_THEIR_ITEMS = ("sorted", "list", "tuple")
_MOST_STEPS = 20


class Kinds:
    """Infers the kind of item that an expression stands for.

    A variable has a kind only if every place that binds its name gives it the same one.
    """

    def __init__(self, tree: ast.AST) -> None:
        # For each name: an expression, and whether the name ranges over it or stands for it.
        self._bindings = defaultdict[str, list[tuple[ast.expr | None, bool]]](list)
        self._known: dict[tuple[str, bool], str | None] = {}
        understood: set[ast.AST] = set()

        def bind(name: str, place: ast.AST, source: ast.expr, ranges: bool) -> None:
            self._bindings[name].append((source, ranges))
            understood.add(place)

        for node in nodes_in(tree):  # It comes to a parent before its children.
            match node:
                case ast.comprehension(ast.Name() as to, source) | ast.For(
                    ast.Name() as to, source
                ):
                    bind(to.id, to, source, True)
                case ast.NamedExpr(ast.Name() as to, value) | ast.Assign([ast.Name() as to], value):
                    bind(to.id, to, value, False)
                case ast.Call(ast.Name("sorted" | "min" | "max"), [source], keywords):
                    for keyword in keywords:
                        if isinstance(keyword.value, ast.Lambda):
                            for parameter in keyword.value.args.args:
                                bind(parameter.arg, parameter, source, True)
                case (
                    ast.Name(name, ast.Store())
                    | ast.arg(name)
                    | ast.ExceptHandler(name=str(name))
                    | ast.FunctionDef(name)
                ) if (node not in understood):
                    self._bindings[name].append((None, True))
                case ast.alias(name, asname):
                    self._bindings[asname or name].append((None, True))
                case ast.Attribute(ast.Name(name), "append" | "extend" | "insert") | ast.Subscript(
                    ast.Name(name), _, ast.Store()
                ):
                    self._bindings[name].append((None, True))  # It may come to hold anything.

    def of(self, node: ast.expr, steps: int = 0) -> str | None:
        """Return the key of `vocabulary.ITEM_FIELDS` that this expression surely is."""
        match node:
            case ast.Name(name):
                return self._of_name(name, steps, items=False)
            case ast.Subscript(value, index) if not isinstance(index, ast.Slice):
                return self._of_items(value, steps + 1)
        return None

    def _of_items(self, node: ast.expr, steps: int) -> str | None:
        if steps > _MOST_STEPS:
            return None
        match node:
            case ast.Attribute(attr="events") | ast.Call(ast.Attribute(attr="events_of_type")):
                return words.EVENT
            case ast.Attribute(ast.Name("session"), view) | ast.Call(
                ast.Attribute(ast.Name("session"), "recorded"), [ast.Constant(str(view))]
            ):
                return words.ITEM_OF_VIEW.get(view)
            case ast.Name(name):
                return self._of_name(name, steps, items=True)
            case ast.Subscript(inner, ast.Slice()) | ast.NamedExpr(_, inner):
                return self._of_items(inner, steps + 1)
            case ast.Call(ast.Name(name), [inner]) if name in _KEEP_THEIR_ITEMS:
                return self._of_items(inner, steps + 1)
            case ast.ListComp(item) | ast.GeneratorExp(item):
                return self.of(item, steps + 1)
        return None

    def _of_name(self, name: str, steps: int, *, items: bool) -> str | None:
        if (name, items) not in self._known:
            self._known[name, items] = None  # A name may be bound in terms of itself.
            found: set[str | None] = set()
            for source, ranges in self._bindings.get(name, ()):
                if source is None or (ranges and items) or steps > _MOST_STEPS:
                    found.add(None)
                elif ranges or items:
                    found.add(self._of_items(source, steps + 1))
                else:
                    found.add(self.of(source, steps + 1))
            self._known[name, items] = found.pop() if len(found) == 1 else None
        return self._known[name, items]
