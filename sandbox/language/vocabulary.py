"""Everything that the language allows. What is not listed here is refused."""

import ast

from sandbox.guest.evaluate import BUILTINS, RESULT_TYPES
from sandbox.sessions.views.items import SEQUENCES, VIEWS

GLOBAL_NAMES = frozenset(["session", *BUILTINS, *(kind.__name__ for kind in RESULT_TYPES)])

_SESSION_FACTS = "session_id agent_id environment started_at ended_at duration_ms event_count"
SESSION_FIELDS = [*_SESSION_FACTS.split(), "events", *VIEWS]
SESSION_METHODS = ["count", "events_of_type", "recorded"]
EVENT_FIELDS = "id ts offset_ms event_type payload agent_id".split()
EVENT = "an event"
ITEM_OF_VIEW = {
    "tool_calls": "a tool call",
    "model_calls": "a model call",
    "messages": "a message",
    "steps": "a step",
}
ITEM_FIELDS = {EVENT: EVENT_FIELDS} | {
    ITEM_OF_VIEW[view]: list(kind._fields) for view, kind in SEQUENCES.items()
}
# A step is one of those three, so it has only the fields of its own kind when the eval runs.
ITEM_FIELDS["a step"] = sorted({name for kind in SEQUENCES.values() for name in kind._fields})
ITEM_FIELDS["a finding"] = ["step", "category", "note"]
VALUE_METHODS = {
    "str and bytes": """
        capitalize casefold center count decode encode endswith find hex index isalnum isalpha
        isdecimal isdigit islower isnumeric isspace istitle isupper join ljust lower lstrip
        partition removeprefix removesuffix replace rfind rjust rpartition rsplit rstrip split
        splitlines startswith strip swapcase title upper zfill""".split(),
    "dict": "get items keys values".split(),
    "set": """
        difference intersection isdisjoint issubset issuperset symmetric_difference
        union""".split(),
    "list and tuple": ["count", "index"],
}
FIELDS = frozenset(SESSION_FIELDS).union(*ITEM_FIELDS.values())
# These are refused where they surely do not exist. Other misplaced fields only get a warning,
# because deployed evals may name them in a branch that never runs.
VIEW_FIELDS = FIELDS - {*_SESSION_FACTS.split(), "events", *EVENT_FIELDS}
METHODS = frozenset(SESSION_METHODS).union(*VALUE_METHODS.values())
EXTENSION_FIELDS = VIEW_FIELDS | {"duration_ms", "offset_ms", "recorded"}

# A generator or lambda prints as its address, so it may only go where it is used up at once.
GENERATOR_CONSUMERS = "all any dict list max min set sorted sum tuple".split()
KEY_FUNCTION_TAKERS = ["max", "min", "sorted"]

PORTABLE_NODES = frozenset(getattr(ast, name) for name in """
        Expression Constant Name Load Store Attribute Subscript Slice Call keyword
        List Tuple Set Dict ListComp SetComp DictComp comprehension JoinedStr FormattedValue
        IfExp BoolOp And Or UnaryOp Not UAdd USub BinOp Add Sub Mult Div FloorDiv Mod Pow
        Compare Eq NotEq Lt LtE Gt GtE In NotIn Is IsNot""".split())
EXTENSION_NODES = frozenset(
    getattr(ast, name)
    for name in "GeneratorExp Lambda NamedExpr Starred BitAnd BitOr BitXor".split()
)
PORTABLE_NODE_COUNT = 5000
PORTABLE_EXPONENTS = range(65)

# What to write in place of things that authors reach for.
INSTEAD_OF_NAME = {
    "enumerate": "use `for i in range(len(items))` with `items[i]`",
    "zip": "use `for i in range(min(len(a), len(b)))` with `a[i]` and `b[i]`",
    "reversed": "use `items[::-1]`",
    "map": "use a comprehension: `[f(x) for x in items]`",
    "filter": "use a comprehension: `[x for x in items if ...]`",
    "next": "use `([x for x in items if ...] or [None])[0]`",
    "isinstance": "convert the value with `str(...)`, or give `.get(key, default)` a default",
    "getattr": "use `e.payload.get(key)`",
    "hasattr": "use `key in e.payload`",
    "repr": 'use `f"{value!r}"`',
    "format": "use an f-string",
    "pow": "use `a ** b`",
    "divmod": "use `a // b` and `a % b`",
    "frozenset": "use `set`",
    "print": "put the text in `reasoning=`",
    "math": "use `** 0.5`, `round`, `abs`, `min` and `max`",
    "statistics": "a mean is `sum(values) / max(1, len(values))`",
    "re": 'use `in`, `startswith` or `split`, or set language = "function" and import it',
    "json": (
        "payloads and a tool call's `arguments` are decoded already, but JSON within text is not;"
        ' to read that, set language = "function" and import it'
    ),
    "datetime": "use `session.duration_ms` and an event's `offset_ms`",
    "open": "an eval sees only its session",
}
RENAMED_NAMES = {"true": "True", "false": "False", "null": "None"} | {
    name: f"session.{name}" for name in ("events", *VIEWS)
}
INSTEAD_OF_ATTRIBUTE = {
    "format": "use an f-string",
    "format_map": "use an f-string",
    "pop": "values cannot be changed; read with `.get(key)` or `[index]`",
    "setdefault": "values cannot be changed; read with `.get(key, default)`",
    "append": "values cannot be changed; use `items + [item]`",
    "extend": "values cannot be changed; use `items + more`",
    "add": "values cannot be changed; use `.union([item])`",
    "update": "values cannot be changed; use `{**a, **b}`",
    "sort": "values cannot be changed; use `sorted(items)`",
    "reverse": "values cannot be changed; use `items[::-1]`",
    "contains": "use `part in text`",
    "includes": "use `part in text`",
    "length": "use `len(value)`",
}
RENAMED_ATTRIBUTES = {
    "type": "event_type",
    "timestamp": "ts",
    "duration": "duration_ms",
    "latency": "duration_ms",
    "tool_name": "name",
    "tool": "name",
    "tool_call_id": "id",
    "input": "arguments",
    "args": "arguments",
    "result": "output",
    "is_error": "failed",
    "content": "text",
    "finish_reason": "stop_reason",
    "truncated": "cut_off",
    "prompt_tokens": "input_tokens",
    "completion_tokens": "output_tokens",
    "tools": "tool_calls",
    "llm_calls": "model_calls",
    "metadata": "attributes",
    "reply": "final_reply",
    "final_answer": "final_reply",
    "status": "outcome",
}
INSTEAD_OF_NODE: dict[type[ast.AST], str] = {
    ast.Invert: "`~` is not allowed; use `not`",
    ast.LShift: "`<<` is not allowed; multiply by a power of 2",
    ast.RShift: "`>>` is not allowed; divide by a power of 2 with `//`",
    ast.MatMult: "`@` is not allowed; use `*`",
    ast.Await: "`await` is not allowed; remove it",
    ast.Yield: "`yield` is not allowed; use a comprehension",
    ast.YieldFrom: "`yield from` is not allowed; use a comprehension",
}
