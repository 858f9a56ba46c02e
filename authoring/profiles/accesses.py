"""Finds what an eval's source reads from its session, as far as its syntax tells."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Literal

from authoring.profiles.meanings import Count, Many, Meaning, Piece
from authoring.profiles.profile import SESSION
from sandbox.language.likely_faults import callee
from sandbox.language.syntax import COMPREHENSIONS, Tree
from sandbox.sessions.unrecorded import UNRECORDED
from sandbox.sessions.views.items import SEQUENCES, VIEWS


@dataclass(frozen=True)
class Context:
    """What is known at one place in an expression: its variables and the tests made so far."""

    names: dict[str, Meaning] = field(default_factory=dict)
    guards: tuple[ast.expr, ...] = ()  # tests that were made on the way here
    in_event_loop: bool = False


class Accesses:
    """Walks source and lists, by kind of access, each node with what it reads."""

    def __init__(self, tree: Tree, guards: tuple[ast.expr, ...] = ()) -> None:
        self.keys: list[tuple[ast.Constant, Piece]] = []
        self.indexed: list[tuple[ast.Subscript, Piece]] = []  # with [], and not tested first
        self.compared: list[tuple[ast.Constant, Piece]] = []
        self.divisors: list[tuple[ast.expr, Count]] = []  # not tested first
        self.views: list[ast.Attribute] = []  # of the session
        self.shown_parts: list[ast.Constant] = []  # the views given to `session.recorded`
        self.event_tests: list[ast.Constant] = []  # the types that an `event_type` is compared with
        self.asks_unrecorded = False
        self.fields: list[tuple[ast.Attribute, Piece]] = []  # of a view's item
        self._assigned: dict[str, tuple[Meaning, ast.expr]] = {}
        if isinstance(tree, ast.Module):
            self._block(tree.body, Context(guards=guards))
        else:
            self._meaning(tree.body, Context(guards=guards))

    def _block(self, statements: list[ast.stmt], context: Context) -> None:
        for statement in statements:
            context = self._statement(statement, context)

    def _statement(self, node: ast.stmt, context: Context) -> Context:
        """Note what a statement reads, and return what is known after it."""
        after = _knowing(context, dict.fromkeys(_changed_by(node)))
        match node:
            case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(
                ast.Name(name), _, ast.expr() as value
            ):
                self._assigned[name] = None, value
                return _knowing(after, {name: self._meaning(value, context)})
            case ast.If(test, body, otherwise):
                self._meaning(test, context)
                self._block(body, _after(test, context, holds=True))
                self._block(otherwise, _after(test, context, holds=False))
                return _after(test, after, holds=False)  # as after an early return
            case ast.For(target, source, body, otherwise):
                inner, items = after, self._meaning(source, context)
                if isinstance(items, Many) and isinstance(target, ast.Name):
                    inner = replace(_knowing(after, {target.id: items.item}), in_event_loop=True)
                self._block([*body, *otherwise], inner)
            case ast.While(test, body, otherwise):
                self._meaning(test, after)
                self._block([*body, *otherwise], _after(test, after, holds=True))
            case ast.Try(body, handlers, otherwise, final):
                indexed, divisors = len(self.indexed), len(self.divisors)
                self._block(body, context)
                del self.indexed[indexed:], self.divisors[divisors:]  # Failing is provided for.
                for block in *(handler.body for handler in handlers), otherwise, final:
                    self._block(block, after)
            case ast.FunctionDef(body=body):
                self._block(body, after)
            case _:
                self._meaning(node, context)
        return after

    def _meaning(self, node: ast.AST, context: Context) -> Meaning:
        match node:
            case ast.Name(name):
                return context.names.get(name, self._assigned.get(name, (None,))[0])
            case ast.NamedExpr(target, value):
                self._assigned[target.id] = (meaning := self._meaning(value, context)), value
                return meaning
            case ast.Attribute(ast.Name("session"), name):
                if name == UNRECORDED:
                    self.asks_unrecorded = True
                elif name in (*VIEWS, "duration_ms"):
                    self.views.append(node)
                return _SESSION_FIELDS.get(name)
            case ast.Attribute(value, name):
                event = self._meaning(value, context)
                if isinstance(event, Piece) and event.kind == "event" and name in _EVENT_PARTS:
                    return replace(event, kind=_EVENT_PARTS[name])
                if isinstance(event, Piece) and event.kind == "item":
                    if not (view := _view_with(name, event.view)):
                        return None
                    self.fields.append((node, part := Piece("payload", path=(name,), view=view)))
                    return None if name == "output" else part  # The profile keeps no output's keys.
            case ast.Call():
                return self._call(node, context)
            case ast.Subscript():
                return self._subscript(node, context)
            case ast.Compare(left, [op], [right]):
                self._compare(left, op, right, context)
            case ast.BinOp(left, ast.Div() | ast.FloorDiv() | ast.Mod(), right):
                self._meaning(left, context)
                count = self._meaning(right, context)
                is_text = isinstance(getattr(left, "value", None), str)
                if isinstance(count, Count) and not (is_text or context.in_event_loop):
                    if not self._subjects(right) & self._tested(context):
                        self.divisors.append((right, count))
            case ast.BoolOp(op, values):
                meanings = []
                for value in values:
                    meanings.append(self._meaning(value, context))
                    context = _after(value, context, holds=isinstance(op, ast.And))
                is_defaulted = isinstance(op, ast.Or) and not isinstance(meanings[0], Count)
                return meanings[0] if is_defaulted else None
            case ast.IfExp(test, body, otherwise):
                self._meaning(test, context)
                self._meaning(body, _after(test, context, holds=True))
                self._meaning(otherwise, _after(test, context, holds=False))
            case ast.Lambda(arguments, body):
                hidden = dict.fromkeys(argument.arg for argument in arguments.args)
                self._meaning(body, replace(_knowing(context, hidden), in_event_loop=True))
            case ast.ListComp(generators=[ast.comprehension(ifs=[test])]) if _is_final_reply(test):
                # Reading the final reply skips by itself, so looking for its step hides nothing.
                shown = len(self.shown_parts)
                found = self._comprehension(node, context)
                del self.shown_parts[shown:]
                return found
            case _ if isinstance(node, COMPREHENSIONS):
                return self._comprehension(node, context)
            case _:
                for child in ast.iter_child_nodes(node):
                    self._meaning(child, context)
        return None

    def _call(self, node: ast.Call, context: Context) -> Meaning:
        method = node.func.attr if isinstance(node.func, ast.Attribute) else None
        owner = node.func.value if isinstance(node.func, ast.Attribute) else node.func
        target = self._meaning(owner, context)
        arguments = [self._meaning(each, context) for each in [*node.args, *node.keywords]]
        text = _text(node.args[0]) if node.args else None
        if isinstance(owner, ast.Name) and owner.id == "session":
            if method == "recorded":
                if not (text and text.value in (*SEQUENCES, "steps")):
                    return Many(Piece("other"))
                self.shown_parts.append(text)
                return _SESSION_FIELDS[str(text.value)]
            if text and method in ("count", "events_of_type"):
                self.compared.append((text, Piece("event_type")))
            events = Many(Piece("event", frozenset([str(text.value)] if text else [])))
            return events if method == "events_of_type" else Count(True)
        if method == "get" and text:
            return self._key(target, text)
        first = arguments[0] if arguments else None
        if callee(node) in ("len", "sum") and isinstance(first, Many):
            return Count(whole=callee(node) == "len")
        return first if callee(node) in ("list", "tuple", "set", "sorted") else None

    def _subscript(self, node: ast.Subscript, context: Context) -> Meaning:
        whole = self._meaning(node.value, context)
        self._meaning(node.slice, context)
        if isinstance(whole, Many):
            return whole if isinstance(node.slice, ast.Slice) else whole.item
        is_read = isinstance(node.ctx, ast.Load)
        if is_read and (text := _text(node.slice)) and (key := self._key(whole, text)):
            if repr(text.value) not in self._tested(context):
                self.indexed.append((node, key))
            return key
        return None

    def _key(self, owner: Meaning, name: ast.Constant) -> Piece | None:
        if not (isinstance(owner, Piece) and owner.kind == "payload"):
            return None
        self.keys.append((name, key := replace(owner, path=(*owner.path, str(name.value)))))
        return key

    def _compare(self, left: ast.expr, op: ast.cmpop, right: ast.expr, context: Context) -> None:
        first, second = self._meaning(left, context), self._meaning(right, context)
        pairs: list[tuple[Meaning, ast.expr]] = []
        if isinstance(op, ast.Eq | ast.NotEq):
            pairs = [(first, right), (second, left)]
        elif isinstance(op, ast.In | ast.NotIn):
            pairs = [(first, each) for each in getattr(right, "elts", [])]
            if isinstance(second, Many):
                pairs.append((second.item, left))
            elif (text := _text(left)) and isinstance(second, Piece) and second.path in _DICT_PATHS:
                self._key(second, text)
        for piece, other in pairs:
            if isinstance(piece, Piece) and (text := _text(other)):
                self.compared.append((text, piece))
                if piece.kind == "event_type":
                    self.event_tests.append(text)

    def _comprehension(
        self, node: ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp, context: Context
    ) -> Meaning:
        over_session = False
        for clause in node.generators:
            source = self._meaning(clause.iter, context)
            names: dict[str, Meaning] = {
                name.id: None for name in ast.walk(clause.target) if isinstance(name, ast.Name)
            }
            if isinstance(source, Many):
                over_session = True
                if isinstance(clause.target, ast.Name):
                    names[clause.target.id] = source.item
            in_loop = context.in_event_loop or over_session
            context = replace(context, names=context.names | names, in_event_loop=in_loop)
            for test in clause.ifs:
                self._meaning(test, context)
                context = _after(test, context, holds=True)
        parts = [node.key, node.value] if isinstance(node, ast.DictComp) else [node.elt]
        item, *_ = [self._meaning(part, context) for part in parts]
        return Many(item if isinstance(item, Piece) else Piece("other")) if over_session else None

    def _subjects(self, node: ast.expr, depth: int = 0) -> set[str]:
        """Return the spellings under which a test of this divisor could appear."""
        found = {_spelling(node)}
        match node:
            case ast.Call(ast.Name("len"), [inner]):
                found |= self._subjects(inner, depth)
            case ast.NamedExpr(target, inner):
                found |= {target.id} | self._subjects(inner, depth)
            case ast.Name(name) if name in self._assigned and depth < 5:
                found |= self._subjects(self._assigned[name][1], depth + 1)
        return found

    def _tested(self, context: Context) -> set[str]:
        found = {_spelling(node) for guard in context.guards for node in _expressions(guard)}
        return found | {"events"} if any(s.startswith("events ") for s in found) else found


_DICT_PATHS = ((), ("attributes",), ("arguments",))
_EVENT_PARTS: dict[str, Literal["payload", "event_type"]] = {
    "payload": "payload",
    "event_type": "event_type",
}
_SESSION_FIELDS: dict[str, Meaning] = {
    "events": Many(Piece("event")),
    "event_count": Count(True),
    "duration_ms": Count(False),
    "agent_id": Piece("agent_id"),
    "environment": Piece("environment"),
    "outcome": Piece("payload", path=("outcome",), view=SESSION),
    "attributes": Piece("payload", path=("attributes",), view=SESSION),
    **{view: Many(Piece("item", view=view)) for view in (*SEQUENCES, "steps")},
}


def _view_with(name: str, view: str) -> str | None:
    """Return the one view whose profile tells about this field of an item of `view`."""
    if name in ("step", "kind", UNRECORDED):
        return None  # Every item has these, and the profile does not count them.
    if view != "steps":
        return view
    having = [each for each, item in SEQUENCES.items() if name in item._fields]
    return having[0] if len(having) == 1 else None


def _is_final_reply(test: ast.expr) -> bool:
    """Tell whether a test holds only for what equals the final reply."""
    match test:
        case ast.BoolOp(ast.And(), values):
            return any(map(_is_final_reply, values))
        case ast.Compare(_, [ast.Eq()], [ast.Attribute(ast.Name("session"), "final_reply")]):
            return True
    return False


def _changed_by(node: ast.stmt) -> Iterator[str]:
    """Give the variables that a statement may bind, or may add to."""
    for part in ast.walk(node):
        match part:
            case ast.Name(name, ast.Store()) | ast.arg(name):
                yield name
            case ast.Subscript(ast.Name(name), _, ast.Store()):
                yield name
            case ast.Attribute(ast.Name(name), "append" | "extend" | "update" | "setdefault"):
                yield name


def _knowing(context: Context, names: dict[str, Meaning]) -> Context:
    return replace(context, names=context.names | names)


def _text(node: ast.AST) -> ast.Constant | None:
    return node if isinstance(node, ast.Constant) and isinstance(node.value, str) else None


def _expressions(node: ast.expr) -> Iterator[ast.expr]:
    return (each for each in ast.walk(node) if isinstance(each, ast.expr))


def _spelling(node: ast.expr) -> str:
    match node:
        case ast.Call(ast.Attribute(ast.Name("session"), "count" | "events_of_type"), [kind]):
            return f"events {ast.unparse(kind)}"
        case ast.Call(ast.Attribute(ast.Name("session"), "recorded"), [ast.Constant(view)]):
            return f"session.{view!s}"
        case ast.Attribute(ast.Name("session"), "events" | "event_count"):
            return "events"
    return ast.unparse(node)


def _after(test: ast.expr, context: Context, *, holds: bool) -> Context:
    """Return the context that applies once `test` is known to hold, or not to."""
    names = dict(context.names)
    both = isinstance(test, ast.BoolOp) and isinstance(test.op, ast.And)
    for part in test.values if both and isinstance(test, ast.BoolOp) else [test]:
        match part:
            case ast.Compare(
                ast.Attribute(ast.Name(name), "event_type"), [ast.Eq() | ast.In()], [other]
            ) if holds and isinstance(event := names.get(name), Piece):
                texts = [_text(each) for each in getattr(other, "elts", [other])]
                if all(texts):
                    names[name] = replace(event, types=frozenset(str(t.value) for t in texts if t))
    return replace(context, names=names, guards=(*context.guards, test))
