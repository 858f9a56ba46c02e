"""Makes the repairs that need no model, in the checker process.

Each repair edits the text in place, so comments stay.
"""

import ast
import re
import textwrap
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import pairwise

from authoring.profiles.grounding import flaws_in
from authoring.profiles.profile import Profile, literal
from authoring.repair.edits import Edit, EditableSource
from sandbox.evals.eval import Language
from sandbox.language import vocabulary as words
from sandbox.language.function_policy import FunctionPolicy
from sandbox.language.function_vocabulary import LIBRARY_NAMES
from sandbox.language.functions import ends_of, entry_point
from sandbox.language.kinds import Kinds
from sandbox.language.likely_faults import (
    PARAMETERS,
    arguments_of,
    callee,
    is_bare_value,
    is_bool,
    likely_faults,
    outcomes,
)
from sandbox.language.policy import Policy
from sandbox.language.problems import nearest
from sandbox.language.refusals import Flaw
from sandbox.language.syntax import BadSource, Tree, parse_module, parse_source
from sandbox.runs.result_kinds import KINDS

_FENCE = re.compile(r"```[\w+-]*[ \t]*\n(.*?)\n?[ \t]*```|\A\s*`+([^`]+)`+\s*\Z", re.DOTALL)
_ROUNDS = 10
# For these likely faults: the call to put round the value, and the reason to give.
_WRAPPERS = {
    "bool_as_number": ("float", "a number is needed, so the bool is in float(...)"),
    "bare_score": ("Score", "put the score in Score(...)"),
}


def repair(
    sources: Mapping[str, str],
    lead: tuple[str, str] | None,
    profile: Profile,
    language: Language = "expression",
    may_become_function: bool = False,
) -> tuple[dict[str, str], list[str]]:
    """Return the repaired fields and what was done. `lead` is the eval's key and result kind."""
    repaired, done = dict(sources), list[str]()
    for field, source in sources.items():
        source = re.sub(r"\r\n?", "\n", source)
        own: Language = language if field == "code" else "expression"
        text, changes = _unfenced(source, own) if own == "function" else _as_expression(source)
        if field == "code" and may_become_function and own != "function":
            if not _parses(text, own) and _defines_evaluate(_unfenced(source, "function")[0]):
                own = repaired["language"] = "function"
                text, changes = _unfenced(source, own)
                done.append('it defines evaluate, so its language is now "function"')
        for _ in range(_ROUNDS):
            try:
                tree = parse_source(text, own)
            except BadSource:
                break
            if changes:
                repaired[field] = text
                done += changes
            whole = EditableSource(text)
            edits = [*_spelling(tree, whole), *_shapes(tree, whole)]
            if not edits:  # With names put right, it is known what the source reads and gives.
                condition = repaired.get("condition") if field == "code" else None
                edits = list(_from_profile(tree, whole, condition, profile))
                edits += _leading_result(tree, whole, *lead) if lead and field == "code" else ()
            if not edits:
                break
            text, changes = whole.edited(edits)
    return repaired, list(dict.fromkeys(done))


def _parses(source: str, language: Language) -> bool:
    try:
        parse_source(source, language)
    except BadSource:
        return False
    return True


def _defines_evaluate(source: str) -> bool:
    return _parses(source, "function") and entry_point(parse_module(source)) is not None


def _unfenced(source: str, language: Language) -> tuple[str, list[str]]:
    if not _parses(source, language) and (fence := _FENCE.search(source)):
        return fence[1] or fence[2] or "", ["removed the Markdown fence"]
    return source, []


def _as_expression(source: str) -> tuple[str, list[str]]:
    if _parses(source, "expression"):
        return source, []
    source, changes = _unfenced(source, "expression")
    source = textwrap.dedent(source)
    try:
        with warnings.catch_warnings(action="ignore"):
            statements = ast.parse(source).body
    except (SyntaxError, ValueError):
        return source, changes
    whole, edits = EditableSource(source), []
    match statements:
        case [ast.FunctionDef(args=ast.arguments(args=[ast.arg("session")]), body=body) as outer]:
            start = whole.span(outer)[0], whole.span(body[0])[0]
            edits.append(Edit(*start, "", "took the expression out of its function"))
            statements = body
    if not statements or not isinstance(last := statements[-1], ast.Return | ast.Expr):
        return source, changes
    for statement in statements[:-1]:
        match statement:
            case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(
                ast.Name(name), _, ast.expr() as value
            ):
                why = "turned the assignments into `:=`"
                edits.append(whole.replacing(statement, f"({name} := {whole.of(value)}),", why))
            case _:
                return source, changes
    if isinstance(last, ast.Return):
        start_of_return = whole.span(last)[0]
        blanks = re.match(rb"return\s*", whole.data[start_of_return:])
        end = start_of_return + (blanks.end() if blanks else 0)
        edits.append(Edit(start_of_return, end, "", "removed `return`"))
    for before, after in pairwise(statements):
        gap = whole.span(before)[1], whole.span(after)[0]
        if whole.data[slice(*gap)].strip() == b";":
            edits.append(Edit(*gap, " ", "turned the assignments into `:=`"))
    source, more = whole.edited(edits)
    if len(statements) > 1:
        source = f"(\n{source.strip()}\n)[-1]\n"
    return source, changes + more


def _spelling(tree: Tree, whole: EditableSource) -> Iterator[Edit]:
    imported: set[str] = set()
    policy = FunctionPolicy(tree) if isinstance(tree, ast.Module) else Policy(tree)
    for refusal in policy.refusals:
        match refusal.node, refusal.replacement:
            case ast.Name(name), None if isinstance(tree, ast.Module):
                if refusal.code == "unknown_name" and name in LIBRARY_NAMES.keys() - imported:
                    imported.add(name)
                    margin = " " * tree.body[0].col_offset
                    yield Edit(0, 0, f"{margin}import {name}\n", f"imported `{name}`")
            case ast.Name(name) as node, str(meant):
                yield whole.replacing(node, meant, f"`{name}` is now `{meant}`")
            case ast.Attribute(attr=name) as node, str(meant):
                end = whole.span(node)[1]
                yield Edit(end - len(name.encode()), end, meant, f"`{name}` is now `{meant}`")
            case ast.Attribute(ast.Attribute() as owner, name) as node, None if (
                refusal.code == "unknown_attribute" and " is a dict" in refusal.message
            ):
                text = f"{whole.of(owner)}.get({literal(name)})"
                yield whole.replacing(node, text, f"`.{name}` is now `.get({literal(name)})`")


def _shapes(tree: ast.AST, whole: EditableSource) -> Iterator[Edit]:
    kinds = Kinds(tree)
    for node in ast.walk(tree):
        match node:
            case ast.Subscript(ast.Name(name) as owner, ast.Constant(str(key))) | ast.Call(
                ast.Attribute(ast.Name(name) as owner, "get"), [ast.Constant(str(key)), *_]
            ) if (kind := kinds.of(owner)) or name == "session":
                own = words.ITEM_FIELDS[kind] if kind else words.SESSION_FIELDS
                if (attribute := key if key in own else words.RENAMED_ATTRIBUTES.get(key)) in own:
                    text = f"{name}.{attribute}"
                elif kind == words.EVENT:
                    text = f"{name}.payload{whole.of(node).removeprefix(name)}"
                else:
                    continue
                yield whole.replacing(node, text, f"`{whole.of(node)}` is now `{text}`")
            case ast.Call(ast.Name(name), keywords=keywords) if name in PARAMETERS:
                for keyword in keywords:
                    given = keyword.arg or ""
                    unused = set(PARAMETERS[name]) - {each.arg for each in keywords}
                    if given not in PARAMETERS[name] and (
                        meant := nearest(given, map(str, unused))
                    ):
                        start = whole.span(keyword)[0]
                        why = f"`{given}` is now `{meant}`"
                        yield Edit(start, start + len(given.encode()), meant, why)
    for place, code, _ in likely_faults(tree):
        if isinstance(place, ast.expr) and code in _WRAPPERS:
            wrapper, why = _WRAPPERS[code]
            yield whole.replacing(place, f"{wrapper}({whole.of(place)})", why)
        elif isinstance(place, ast.expr) and code == "bare_finding":
            yield whole.replacing(place, f"[{whole.of(place)}]", "put the finding in a list")
        elif isinstance(place, ast.Attribute) and code == "step_as_number":
            why = "the finding is now at the step itself, not at its number"
            yield whole.replacing(place, whole.of(place.value), why)


def _from_profile(
    tree: Tree, whole: EditableSource, condition: str | None, profile: Profile
) -> Iterator[Edit]:
    for flaw in flaws_in(tree, condition, profile):
        match flaw:
            case Flaw(ast.expr() as node, replacement=str(text)):
                yield whole.replacing(node, text, f"{whole.of(node)} is now {text}")
            case Flaw(ast.expr() as node, wrap=str(wrap)):
                why = "guarded a division: where there is nothing to divide by, it divides by 1"
                yield whole.replacing(node, wrap.format(whole.of(node)), why)
            case Flaw(ast.Subscript() as node) if _only_tested(node, tree):
                text = f"{whole.of(node.value)}.get({whole.of(node.slice)})"
                yield whole.replacing(node, text, f"`{whole.of(node)}` is now `{text}`")


def _only_tested(node: ast.expr, tree: ast.AST) -> bool:
    """Tell whether None can stand in for an absent key here without changing the meaning."""
    for parent in ast.walk(tree):
        match parent:
            case ast.comprehension(ifs=tested) | ast.BoolOp(values=tested) if node in tested:
                return True
            case ast.If(test) | ast.IfExp(test) | ast.UnaryOp(ast.Not(), test) if test is node:
                return True
            case ast.Compare(left, [ast.Eq() | ast.NotEq() | ast.Is() | ast.IsNot()]) if (
                left is node
            ):
                return True
    return False


def _leading_result(tree: Tree, whole: EditableSource, key: str, kind: str) -> Iterator[Edit]:
    if isinstance(tree, ast.Expression):
        yield from _bare_values(tree, whole, key, kind)
    yield from _leading_keys(ends_of(tree), whole, key, kind)


def with_key(code: str, language: Language, lead: tuple[str, str], earlier: Sequence[str]) -> str:
    """Return code whose leading result has the eval's key, where it had one of its earlier keys."""
    if not _parses(code, language):
        return code
    whole, ends = EditableSource(code), ends_of(parse_source(code, language))
    return whole.edited(list(_leading_keys(ends, whole, *lead, earlier)))[0]


def _bare_values(
    tree: ast.Expression, whole: EditableSource, key: str, kind: str
) -> Iterator[Edit]:
    ends = list(outcomes(tree.body))
    bare = [end for end in ends if is_bare_value(end)]
    if bare and len(ends) > 1 and not any(callee(end) == "EvalResult" for end in ends):
        bare = [tree.body]  # one EvalResult around the whole choice
    for end in bare:
        value = whole.of(end)
        if kind == "assertion" and not (is_bool(end) or callee(end) == "Assertion"):
            value = f"bool({value})"
        elif kind != "assertion" and is_bool(end):
            value = f"float({value})"
        is_wrapped = kind == "score" and callee(end) == "Score"
        inside = f"score={value}" if is_wrapped else KINDS[kind].leading(key, value)
        yield whole.replacing(end, f"EvalResult({inside})", "put the value in an EvalResult")


def _leading_keys(
    ends: Iterable[ast.expr],
    whole: EditableSource,
    key: str,
    kind: str,
    earlier: Sequence[str] | None = None,
) -> Iterator[Edit]:
    """Rename the result that has an `earlier` key. If those are unknown, rename the likeliest."""
    for end in ends:
        if isinstance(end, ast.Call) and callee(end) == "EvalResult" and kind != "score":
            entries = (arguments_of(end) or {}).get(f"{kind}s")
            keys = entries.keys if isinstance(entries, ast.Dict) else []
            named = {str(each.value): each for each in keys if isinstance(each, ast.Constant)}
            if named and len(named) == len(keys) and key not in named:
                if earlier is not None:
                    wrong = next((each for each in earlier if each in named), None)
                else:
                    wrong = next(iter(named)) if len(named) == 1 else nearest(key, named)
                if wrong:
                    why = f"the leading result `{wrong}` now has the eval's key, `{key}`"
                    yield whole.replacing(named[wrong], literal(key), why)
