"""Warns of code that is allowed, but looks as if it will fail or mislead when it runs."""

import ast
from collections.abc import Iterable, Iterator

from sandbox.guest.evaluate import RESULT_TYPES
from sandbox.guest.results import KEY_RULE, InvalidResult, check_label, is_key
from sandbox.language import vocabulary as words
from sandbox.language.kinds import Kinds
from sandbox.language.problems import did_you_mean
from sandbox.language.step_faults import fields_of_one_kind
from sandbox.language.syntax import nodes_in
from sandbox.runs.result_kinds import KINDS

type LikelyFault = tuple[ast.AST, str, str]  # place, code, message

NO_LEADING_RESULT = "no_leading_result"
PARAMETERS = {
    kind.__name__: code.co_varnames[1 : code.co_argcount]
    for kind in RESULT_TYPES
    for code in [kind.__init__.__code__]
}
_NEVER_A_RESULT = (
    *(ast.Constant, ast.BinOp, ast.UnaryOp, ast.Compare, ast.JoinedStr),
    *(ast.List, ast.Tuple, ast.Set, ast.Dict, ast.ListComp, ast.SetComp, ast.DictComp),
)


def callee(node: ast.AST | None) -> str | None:
    """Return the name that a node calls, or None unless it is a call of a plain name."""
    is_plain_call = isinstance(node, ast.Call) and isinstance(node.func, ast.Name)
    return node.func.id if is_plain_call else None  # type: ignore[union-attr]


def arguments_of(call: ast.Call) -> dict[str, ast.expr] | None:
    """Return a result type's arguments by name, or None where `*` or `**` hides them."""
    if any(isinstance(a, ast.Starred) for a in call.args) or not all(k.arg for k in call.keywords):
        return None
    named = {str(keyword.arg): keyword.value for keyword in call.keywords}
    return dict(zip(PARAMETERS[str(callee(call))], call.args, strict=False)) | named


def outcomes(node: ast.expr) -> Iterator[ast.expr]:
    """Yield the expressions whose value may become the whole expression's value."""
    match node:
        case ast.IfExp():
            yield from outcomes(node.body)
            yield from outcomes(node.orelse)
        case ast.Subscript(ast.Tuple([*_, last]), ast.UnaryOp(ast.USub(), ast.Constant(1))):
            yield from outcomes(last)
        case _:
            yield node


def is_bare_value(node: ast.expr) -> bool:
    """Tell whether this expression certainly gives something other than an EvalResult."""
    returns_no_result = words.GLOBAL_NAMES - {"EvalResult", "min", "max"}
    match node:
        case ast.Attribute() | ast.Call(ast.Attribute(attr="count")):
            return True
        case ast.BoolOp(values=values):
            return all(map(is_bare_value, values))
        case ast.Call(ast.Name("min" | "max"), [_, _, *_] as choices):
            return all(map(is_bare_value, choices))
    return isinstance(node, _NEVER_A_RESULT) or callee(node) in returns_no_result


def is_bool(node: ast.expr) -> bool:
    """Tell whether this expression gives true or false."""
    match node:
        case ast.Compare() | ast.UnaryOp(ast.Not()) | ast.Constant(bool()):
            return True
        case ast.BoolOp(values=values):
            return all(map(is_bool, values))
    return callee(node) in ("any", "all", "bool")


def result_keys(tree: ast.AST, eval_key: str) -> Iterator[tuple[tuple[int, ...], str]]:
    """Give the place of each Score, Metric and Assertion whose key is written out, with the key."""
    for node in nodes_in(tree):
        if isinstance(node, ast.Call) and callee(node) == "Score":
            yield (node.lineno, node.col_offset), eval_key
        elif isinstance(node, ast.Dict):
            for key, value in zip(node.keys, node.values, strict=True):
                if isinstance(key, ast.Constant) and is_key(key.value):
                    for made in outcomes(value):
                        if callee(made) in ("Metric", "Assertion"):
                            yield (made.lineno, made.col_offset), str(key.value)


def likely_faults(tree: ast.AST) -> Iterator[LikelyFault]:
    """Give the warnings that need nothing but the source itself."""
    kinds = Kinds(tree)
    for read, message in fields_of_one_kind(tree):
        yield read, "kind_not_tested", message
    for node in nodes_in(tree):
        match node:
            case ast.Subscript(ast.Name(name) as owner, ast.Constant(str(key))) if (
                kinds.of(owner) == words.EVENT
            ):
                better = f".{key}" if key in words.EVENT_FIELDS else f".payload.get({key[:80]!r})"
                yield node, "event_as_dict", f"an event is not a dict; use `{name}{better}`"
            case ast.Attribute(ast.Name(name) as owner, "get") if kinds.of(owner) == words.EVENT:
                yield node, "event_as_dict", f"an event is not a dict; use `{name}.payload.get`"
            case ast.Subscript(owner, ast.Constant(str())) | ast.Attribute(
                owner, "get"
            ) if kind := kinds.of(owner):
                known = ", ".join(words.ITEM_FIELDS[kind])
                yield node, "item_as_dict", f"{kind} is not a dict; it has the attributes {known}"
            case ast.Attribute(owner, name) if (
                name in words.FIELDS - words.VIEW_FIELDS
                and (kind := kinds.of(owner))
                and kind != words.EVENT
                and name not in words.ITEM_FIELDS[kind]
            ):
                known = ", ".join(words.ITEM_FIELDS[kind])
                yield node, "not_on_item", f"{kind} has no `{name}`; it has {known}"
            case ast.Attribute(ast.Name("session"), name) if (
                name in (words.FIELDS - words.VIEW_FIELDS) | words.METHODS
                and name not in words.SESSION_FIELDS + words.SESSION_METHODS
            ):
                known = ", ".join(words.SESSION_FIELDS + words.SESSION_METHODS)
                yield node, "not_on_session", f"a session has no `{name}`; it has {known}"
            case ast.Call(ast.Attribute(attr=name)) if name in words.FIELDS:
                yield node.func, "not_a_method", f"`{name}` is a value; leave out the parentheses"
            case ast.Call(ast.Name(name)) if name in PARAMETERS:
                yield from _argument_faults(node, name, kinds)


def _argument_faults(call: ast.Call, name: str, kinds: Kinds) -> Iterator[LikelyFault]:
    for keyword in call.keywords:
        if keyword.arg and keyword.arg not in PARAMETERS[name]:
            known = PARAMETERS[name]
            advice = did_you_mean(keyword.arg, known, f"it takes {', '.join(known)}")
            yield keyword, "unknown_argument", f"{name} has no `{keyword.arg[:80]}`; {advice}"
    for parameter, value in (arguments_of(call) or {}).items():
        match parameter, value:
            case "value", _ if is_bool(value):
                yield value, "bool_as_number", f"{name} needs a number; wrap this in float(...)"
            case "value", ast.Constant(int(n) | float(n)) if name == "Score" and n > 1:
                yield value, "score_range", "a score must lie between 0 and 1; use a metric"
            case "score", ast.Constant(None):
                pass
            case "score", _ if callee(value) != "Score" and is_bare_value(value):
                yield value, "bare_score", "`score` needs a Score; wrap this in Score(...)"
            case "labels", ast.Constant(str()):
                yield value, "labels_as_text", "each letter becomes a label; put it in `[...]`"
            case "at", ast.Attribute(attr="step"):
                message = "a finding is at the step itself, not at its number; leave out `.step`"
                yield value, "step_as_number", message
            case "at", _ if _is_no_step(value, kinds):
                message = "a finding is at a step, a call or a message, or else at None"
                yield value, "not_a_step", message
            case "category", ast.Constant(category):
                try:
                    check_label(category, "a finding's category")
                except InvalidResult as error:
                    yield value, "bad_category", f"{error}; put a longer text in the note"
            case "findings", ast.Call(ast.Name("Finding")):
                yield value, "bare_finding", "`findings` needs a list; put this in `[...]`"
            case "findings", ast.List([item, *_]) | ast.ListComp(item) if isinstance(
                item, _NEVER_A_RESULT
            ) or kinds.of(item):
                yield item, "not_a_finding", "each of `findings` must be a Finding(at, category)"
            case "metrics" | "assertions", ast.Dict(keys):
                for key in keys:
                    if isinstance(key, ast.Constant) and not is_key(key.value):
                        yield key, "bad_result_key", f"a result key {KEY_RULE}"


def _is_no_step(node: ast.expr, kinds: Kinds) -> bool:
    if isinstance(node, ast.Constant):
        return node.value is not None
    is_a_field = isinstance(node, ast.Attribute) and node.attr in words.FIELDS
    return is_a_field or isinstance(node, _NEVER_A_RESULT) or kinds.of(node) == words.EVENT


def lead_faults(outcome: ast.expr, key: str, kind: str) -> Iterator[LikelyFault]:
    """Yield a warning if this is an EvalResult that surely lacks the eval's leading result."""
    if isinstance(outcome, ast.Call) and callee(outcome) == "EvalResult":
        arguments = arguments_of(outcome)
        if arguments is not None and _lacks_lead(arguments, key, kind):
            needed = KINDS[kind].leading(key)
            message = (
                f"this eval has the key `{key}` and is declared as {kind!r}, so its EvalResult"
                f" needs `{needed}`"
            )
            yield outcome, NO_LEADING_RESULT, message


def never_leads(tree: ast.AST, ends: Iterable[ast.expr], key: str, kind: str) -> bool:
    """Tell whether each of the code's `ends` surely skips the session or lacks the leading result.

    Nothing is sure of code that gives `EvalResult` or `evaluate` another meaning.
    """
    for node in nodes_in(tree):
        match node:
            case ast.Name("EvalResult" | "ConditionResult" | "evaluate", ast.Store()):
                return False
            case ast.FunctionDef(name="EvalResult" | "ConditionResult"):
                return False
            case ast.FunctionDef(name="evaluate", decorator_list=[_, *_]):
                return False
    return all(callee(end) == "ConditionResult" or any(lead_faults(end, key, kind)) for end in ends)


def _lacks_lead(arguments: dict[str, ast.expr], key: str, kind: str) -> bool:
    entries = arguments.get(KINDS[kind].argument)
    if isinstance(entries, ast.Dict) and kind != "score":
        return all(isinstance(k, ast.Constant) and k.value != key for k in entries.keys)
    return entries is None
