"""The default-deny policy for function evals.

RestrictedPython refuses every kind of syntax that it does not know to be safe, private names and
attributes, those that lead to a frame, and `import *`. It would guard everything else when the code
runs. This policy settles the rest now instead, against lists, so the code needs no guards.
"""

import ast
from collections.abc import Iterator
from typing import Any

from RestrictedPython.transformer import RestrictingNodeTransformer

from sandbox import limits
from sandbox.language import function_vocabulary as allowed
from sandbox.language import vocabulary as words
from sandbox.language.kinds import Kinds
from sandbox.language.policy import views_given_to
from sandbox.language.problems import did_you_mean
from sandbox.language.refusals import (
    DICTS,
    SESSION,
    Flaw,
    private_name,
    unknown_attribute,
    unknown_name,
)
from sandbox.language.syntax import own_nodes
from sandbox.sessions.views.items import VIEWS

_IN_ANNOTATIONS = ast.Subscript, ast.Tuple, ast.List, ast.BinOp, ast.BitOr, ast.Constant, ast.Load
_NAMES_IN_REACH = "docs/language.md lists the builtins and libraries that a function eval has"


class FunctionPolicy(RestrictingNodeTransformer):
    """Collects a module's refusals, the views that it may read, and the libraries it imports."""

    def __init__(self, tree: ast.Module) -> None:
        super().__init__()
        self.refusals: list[Flaw] = []
        self.views: set[str] = set()
        self.libraries: set[str] = set()
        self._kinds = Kinds(tree)
        nodes = list(ast.walk(tree))
        self._called = {node.func: node for node in nodes if isinstance(node, ast.Call)}
        imports = [each for node in nodes if isinstance(node, ast.Import) for each in node.names]
        self._modules = {each.asname or each.name: each.name for each in imports}
        self._assigns_session = any(
            isinstance(node, ast.Name) and node.id == "session" and _is_store(node)
            for node in nodes
        )
        declared = {name for node in nodes if isinstance(node, ast.Global) for name in node.names}
        self._scope = declared | set(_bound_in(tree))
        self.node_contents_visit(tree)

    def _refuse(self, refusal: Flaw) -> None:
        """Record a refusal, unless the one before it is about the same text."""
        if not (self.refusals and _extent(self.refusals[-1].node) == _extent(refusal.node)):
            self.refusals.append(refusal)

    def visit(self, node: ast.AST) -> ast.AST:
        """Check a node. RestrictedPython's guarded version of it is not needed."""
        if len(self.refusals) < limits.PROBLEMS_PER_FIELD:
            super().visit(node)
        return node

    def error(self, node: ast.AST, info: str) -> None:
        """Take a refusal from RestrictedPython, and add what to do about it."""
        if 'starts with "_"' in info:
            self._refuse(private_name(node, info.split('"')[1]))
        else:
            advice = allowed.INSTEAD_OF_NODE.get(type(node), "write it in another way")
            self._refuse(Flaw(node, "forbidden_syntax", f"{info.rstrip('.')[:200]}; {advice}"))

    def _without_guards(self, node: Any) -> Any:
        return self.node_contents_visit(node)

    # RestrictedPython would rewrite these, or refuse `counts[name] += 1` for want of a guard.
    guard_iter = visit_Assign = visit_AugAssign = visit_Subscript = visit_Call = _without_guards

    def _refuse_syntax(self, node: Any) -> Any:
        self.not_allowed(node)

    # These, which it allows, make or use objects with attributes that are not on the lists.
    visit_ClassDef = visit_With = visit_TemplateStr = _refuse_syntax

    def visit_Global(self, node: ast.Global | ast.Nonlocal) -> Any:
        """Allow a function to assign to a name outside it."""
        for name in node.names:
            self.check_name(node, name)

    visit_Nonlocal = visit_Global

    def visit_comprehension(self, node: ast.comprehension) -> Any:
        """Allow any comprehension that is not `async`."""
        if node.is_async:
            self._refuse(Flaw(node.target, "forbidden_syntax", "remove `async`"))
        self.node_contents_visit(node)

    def visit_FunctionDef(self, node: ast.FunctionDef | ast.Lambda) -> Any:
        """Check a function, within which its own names are in reach too."""
        if isinstance(node, ast.FunctionDef):
            self.check_name(node, node.name)
            self._check_binding(node, node.name)
            self._check_annotation(node.returns)
            for each in *node.decorator_list, *node.type_params:
                self.visit(each)
        self.visit(node.args)
        outer, self._scope = self._scope, self._scope | set(_bound_in(node))
        for part in node.body if isinstance(node.body, list) else [node.body]:
            self.visit(part)
        self._scope = outer

    visit_Lambda = visit_FunctionDef

    def visit_arg(self, node: ast.arg) -> Any:
        """Check a parameter."""
        self.check_name(node, node.arg)
        self._check_binding(node, node.arg)
        self._check_annotation(node.annotation)

    def visit_AnnAssign(self, node: ast.AnnAssign) -> Any:
        """Allow an assignment with an annotation."""
        self._check_annotation(node.annotation)
        for part in filter(None, (node.target, node.value)):
            self.visit(part)

    def _check_annotation(self, node: ast.AST | None) -> None:
        """An annotation is never evaluated, so it may name any type."""
        if isinstance(node, ast.Name):
            self.check_name(node, node.id)
        elif isinstance(node, _IN_ANNOTATIONS):
            for child in ast.iter_child_nodes(node):
                self._check_annotation(child)
        elif node:
            self.visit(node)

    def visit_Import(self, node: ast.Import) -> Any:
        """Allow only the listed libraries."""
        for each in node.names:
            self._check_library(node, each.name)
            if self._modules[name := each.asname or each.name] != each.name:
                self._check_binding(node, name)
        super().visit_Import(node)

    def visit_ImportFrom(self, node: ast.ImportFrom) -> Any:
        """Allow only the listed names of the listed libraries."""
        library = "." * node.level + (node.module or "")
        self._check_library(node, library)
        super().visit_ImportFrom(node)
        for each in node.names:
            self._check_binding(each, each.asname or each.name)
            if each.name != "*" and not each.name.startswith("_"):
                self._check_library_name(each, library, each.name)

    def _check_library(self, node: ast.AST, library: str) -> None:
        if library in allowed.LIBRARY_NAMES:
            self.libraries.add(library)
            return
        listed = f"an eval may import {', '.join(allowed.LIBRARY_NAMES)}"
        advice = allowed.INSTEAD_OF_LIBRARY.get(library, listed)
        message = f"`{library[:80]}` cannot be imported; {advice}"
        self._refuse(Flaw(node, "forbidden_import", message))

    def _check_library_name(self, node: ast.AST, library: str, name: str) -> None:
        known = allowed.LIBRARY_NAMES.get(library)
        if known and name not in known:
            advice = did_you_mean(name, known, f"it has {', '.join(known)}")
            message = f"`{library}.{name[:80]}` is not allowed; {advice}"
            # A name that is merely near, as `load` is to `loads`, may mean something else.
            self._refuse(Flaw(node, "unknown_attribute", message))

    def _check_binding(self, node: ast.AST, name: str) -> None:
        if name in self._modules:
            message = f"`{name}` is an imported library; give this another name"
            self._refuse(Flaw(node, "library_as_value", message))

    def visit_ExceptHandler(self, node: ast.ExceptHandler) -> Any:
        """Check the name that an exception is given."""
        self._check_binding(node, node.name or "")
        super().visit_ExceptHandler(node)

    def visit_Name(self, node: ast.Name) -> Any:
        """Allow a variable in reach, or a listed builtin."""
        name = node.id
        if name != "print" or _is_store(node):
            self.check_name(node, name)
        if _is_store(node):
            self._check_binding(node, name)
        elif name in self._modules:
            message = f"a library is no value; use one of its names, as in `{name}.NAME`"
            self._refuse(Flaw(node, "library_as_value", message))
        elif not self._is_in_reach(name):
            advice = allowed.INSTEAD_OF_NAME.get(name) or _how_to_import(name)
            nearby = [*allowed.GLOBAL_NAMES, *sorted(self._scope)[:200]]
            self._refuse(unknown_name(node, nearby, advice, _NAMES_IN_REACH))

    def _is_in_reach(self, name: str) -> bool:
        return name in self._scope or name in allowed.GLOBAL_NAMES

    def visit_Attribute(self, node: ast.Attribute) -> Any:
        """Allow reading a listed attribute."""
        name, owner = node.attr, node.value
        super().visit_Attribute(_without_owner(node))
        if not isinstance(node.ctx, ast.Load):
            message = "an attribute cannot be changed; use a variable or a dict"
            self._refuse(Flaw(node, "assignment", message))
        if isinstance(owner, ast.Name) and owner.id in self._modules:
            if not name.startswith("_"):
                self._check_library_name(node, self._modules[owner.id], name)
            return
        is_session = isinstance(owner, ast.Name) and owner.id == "session"
        kind = SESSION if is_session and not self._assigns_session else self._kinds.of(owner)
        is_unknown = isinstance(owner, ast.Name) and not self._is_in_reach(owner.id)
        if not (is_unknown or name.startswith("_") or _may_exist(node, kind)):
            called = node in self._called and not kind
            advice = allowed.METHODS, allowed.INSTEAD_OF_ATTRIBUTE
            self._refuse(unknown_attribute(node, kind, called, *advice))
        if name in VIEWS:
            self.views.add(name)
        elif name == "recorded":
            self.views.update(views_given_to(self._called.get(node)))
        self.visit(owner)


def _may_exist(node: ast.Attribute, kind: str | None) -> bool:
    if kind == SESSION:
        return node.attr in words.SESSION_FIELDS + words.SESSION_METHODS
    if kind:
        return node.attr in words.ITEM_FIELDS[kind]
    if isinstance(node.value, ast.Attribute) and node.value.attr in DICTS:
        return node.attr in (
            allowed.DICT_METHODS if node.value.attr == "payload" else allowed.METHODS
        )
    return node.attr in allowed.ATTRIBUTES


def _without_owner(node: ast.Attribute) -> ast.Attribute:
    """Return a copy of which RestrictedPython will check only the name."""
    return ast.copy_location(ast.Attribute(ast.Constant(None), node.attr, ast.Load()), node)


def _extent(node: ast.AST) -> list[int | None]:
    names = "lineno", "col_offset", "end_lineno", "end_col_offset"
    return [getattr(node, name, None) for name in names]


def _is_store(node: ast.Name) -> bool:
    return not isinstance(node.ctx, ast.Load)


def _how_to_import(name: str) -> str | None:
    if name in allowed.LIBRARY_NAMES:
        return f"add `import {name}`"
    for library, names in allowed.LIBRARY_NAMES.items():
        if name in names and len(name) > 4:
            return f"add `from {library} import {name}`"
    return None


def _bound_in(scope: ast.AST) -> Iterator[str]:
    """Give the names that a module or function binds, with those of its comprehensions."""
    for node in own_nodes(scope):
        match node:
            case ast.Name(name, ast.Store()) | ast.arg(name) | ast.ExceptHandler(name=str(name)):
                yield name
            case ast.FunctionDef(name) | ast.AsyncFunctionDef(name) | ast.ClassDef(name):
                yield name
            case ast.alias(name, asname):
                yield asname or name.partition(".")[0]
