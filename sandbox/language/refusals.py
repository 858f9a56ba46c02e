"""A flaw in source, and what both policies say of a name or attribute that they do not allow."""

import ast
from collections.abc import Collection, Mapping
from dataclasses import dataclass

from sandbox.language import vocabulary as words
from sandbox.language.problems import nearest

DICTS = {
    "payload": "a payload",
    "attributes": "`attributes`",
    "arguments": "`arguments`",
    "output": "an `output` that has keys",
}
SESSION = "a session"


@dataclass(frozen=True)
class Flaw:
    """Names a node that is refused or is likely a mistake, and says why."""

    node: ast.AST
    code: str
    message: str
    replacement: str | None = None  # source for what was surely meant, such as the right spelling
    wrap: str | None = None  # or a template for it, in which `{}` stands for the node's own source


def private_name(node: ast.AST, name: str) -> Flaw:
    """Refuse a name that begins with an underscore."""
    message = f"`{name[:80]}` is not allowed; use a name without a leading underscore"
    return Flaw(node, "private_name", message)


def unknown_name(
    node: ast.Name, in_reach: Collection[str], advice: str | None, otherwise: str
) -> Flaw:
    """Refuse a name. Without `advice`, suggest one that is in reach, or else say `otherwise`."""
    meant = None
    if not advice:
        meant = words.RENAMED_NAMES.get(node.id) or nearest(node.id, in_reach)
        advice = f"did you mean `{meant}`?" if meant else otherwise
    return Flaw(node, "unknown_name", f"unknown name `{node.id[:80]}`; {advice}", meant)


def unknown_attribute(
    node: ast.Attribute,
    kind: str | None,
    called: bool,
    methods: Collection[str],
    instead: Mapping[str, str],
) -> Flaw:
    """Refuse an attribute of something whose `kind` is SESSION, that of an item, or unknown."""
    name = node.attr
    advice, meant = instead.get(name), None
    known: list[str] = []
    if isinstance(node.value, ast.Attribute) and node.value.attr in DICTS and not called:
        advice = f'{DICTS[node.value.attr]} is a dict: use `.get("{name[:80]}")`'
    elif kind == SESSION:
        known = words.SESSION_FIELDS + words.SESSION_METHODS
        otherwise = f"a session has {', '.join(known)}"
    elif called:
        known = list(methods)
        otherwise = "only the methods in docs/language.md can be called"
    else:
        known = words.ITEM_FIELDS[kind] if kind else list(words.FIELDS)
        kind = kind or words.EVENT
        otherwise = f"{kind} has {', '.join(words.ITEM_FIELDS[kind])}"
        if kind == words.EVENT:
            otherwise += f'; for its data use `.payload.get("{name[:80]}")`'
    if not advice:
        renamed = words.RENAMED_ATTRIBUTES.get(name)
        meant = renamed if renamed in known else nearest(name, known)
        advice = f"did you mean `{meant}`?" if meant else otherwise
    return Flaw(node, "unknown_attribute", f"unknown attribute `{name[:80]}`; {advice}", meant)
