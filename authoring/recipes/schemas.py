"""Accepts a subset of JSON Schema, and writes the function that holds a value against it."""

import json
from collections.abc import Iterator
from textwrap import indent
from typing import Annotated, Any

from pydantic import AfterValidator

from authoring.recipes.measures import Measure
from authoring.recipes.parameters import compilable
from authoring.recipes.source import value_source

_CHARACTERS = 20_000
_DEPTH = 30
_ANNOTATIONS = {"title", "description", "default", "examples", "$schema", "$comment", "deprecated"}
_TYPES = ("string", "number", "integer", "boolean", "object", "array", "null")
_HAS_TYPE = '''
def has_type(value, name):
    """Tell whether a value has a type of JSON Schema, where true is no number and 1.0 is whole."""
    if isinstance(value, bool):
        return name == "boolean"
    if isinstance(value, (int, float)):
        return name == "number" or (name == "integer" and value % 1 == 0)
    if isinstance(value, str):
        return name == "string"
    if isinstance(value, dict):
        return name == "object"
    return name == ("null" if value is None else "array")
'''
_SAME = '''
def same(one, other):
    """Compare two values as JSON does, where true is not 1."""
    return one == other and isinstance(one, bool) == isinstance(other, bool)
'''
_FAULTS = '''
def faults(value, schema, path):
    """Say how a value breaks a schema, without quoting the value."""
    found = []
{}
    return found
'''


def _rule(keyword: str, broken: str, fault: str) -> str:
    said = fault.replace("BOUND", f"{{schema['{keyword}']}}")
    test = broken.replace("BOUND", f'schema["{keyword}"]')
    return f'if "{keyword}" in schema and {test}:\n    found.append(f"{{path}} {said}")'


# For each kind of value, the source of each keyword's rule. An eval gets only those that it uses.
_RULES = {
    "": {
        "type": """\
types = schema.get("type", [])
types = [types] if isinstance(types, str) else types
if types and not any(has_type(value, name) for name in types):
    return [f"{path} is not of type {' or '.join(types)}"]""",
        "enum": _rule("enum", "not any(same(value, each) for each in BOUND)", "is none of BOUND"),
        "const": _rule("const", "not same(value, BOUND)", "is not BOUND"),
        "anyOf": _rule(
            "anyOf", "all(faults(value, each, path) for each in BOUND)", "fits none of its choices"
        ),
    },
    "number": {
        "minimum": _rule("minimum", "not value >= BOUND", "is under BOUND"),
        "maximum": _rule("maximum", "not value <= BOUND", "is over BOUND"),
        "exclusiveMinimum": _rule("exclusiveMinimum", "not value > BOUND", "is not over BOUND"),
        "exclusiveMaximum": _rule("exclusiveMaximum", "not value < BOUND", "is not under BOUND"),
    },
    "string": {
        "minLength": _rule("minLength", "len(value) < BOUND", "is shorter than BOUND"),
        "maxLength": _rule("maxLength", "len(value) > BOUND", "is longer than BOUND"),
        "pattern": _rule("pattern", "not re.search(BOUND, value)", "does not match BOUND"),
    },
    "array": {
        "minItems": _rule("minItems", "len(value) < BOUND", "has fewer items than BOUND"),
        "maxItems": _rule("maxItems", "len(value) > BOUND", "has more items than BOUND"),
        "items": """\
for index, item in enumerate(value):
    found += faults(item, schema.get("items", {}), f"{path}[{index}]")""",
    },
    "object": {
        "required": """\
found += [f"{path} lacks {key}" for key in schema.get("required", []) if key not in value]""",
        "properties": """\
for key, inner in schema.get("properties", {}).items():
    if key in value:
        found += faults(value[key], inner, f"{path}.{key}")""",
        "additionalProperties": """\
others = [key for key in value if key not in schema.get("properties", {})]
if others and schema.get("additionalProperties") is False:
    found.append(f"{path} has keys that the schema does not list")""",
    },
}
KEYWORDS = [keyword for rules in _RULES.values() for keyword in rules]


def _is_sound(keyword: str, value: Any) -> bool:
    """Tell whether a keyword's value has a form that its rule can apply."""
    match keyword, value:
        case "type", str():
            return value in _TYPES
        case "type", [_, *_]:
            return all(name in _TYPES for name in value)
        case "enum", [_, *_]:
            return not any(isinstance(each, dict | list) for each in value)
        case "const", _:
            return not isinstance(value, dict | list)
        case "required", [*names]:
            return all(isinstance(name, str) for name in names)
        case "pattern", str():
            return len(value) <= 1000 and compilable(value) == value
        case ("anyOf", [_, *_]) | ("items" | "properties", dict()):
            return True
        case "additionalProperties", _:
            return isinstance(value, bool)
    return keyword.startswith(("min", "max", "exclusive")) and type(value) in (int, float)


def _keywords(schema: Any, depth: int = 0) -> Iterator[str]:
    """Give every keyword that a schema uses, or raise ValueError at one that cannot be checked."""
    if not isinstance(schema, dict) or depth > _DEPTH:
        raise ValueError(f"a schema is a JSON object, nested at most {_DEPTH} deep")
    for keyword, value in schema.items():
        if keyword in _ANNOTATIONS:
            continue
        if keyword not in KEYWORDS:
            known = ", ".join(KEYWORDS)
            raise ValueError(f"`{keyword[:80]}` would not be checked; the keywords are {known}")
        if not _is_sound(keyword, value):
            raise ValueError(f"`{keyword}` cannot be {json.dumps(value)[:80]}")
        yield keyword
    inner = [*schema.get("properties", {}).values(), *schema.get("anyOf", [])]
    for each in [*inner, schema["items"]] if "items" in schema else inner:
        yield from _keywords(each, depth + 1)


def _supported(schema: dict[str, Any]) -> dict[str, Any]:
    try:
        text = json.dumps(schema, allow_nan=False)
    except RecursionError:
        raise ValueError("it is nested too deeply") from None
    if len(text) > _CHARACTERS or max(map(_depth, schema.values()), default=0) > 2 * _DEPTH:
        raise ValueError(f"a schema may take {_CHARACTERS:,} characters and nest {_DEPTH} deep")
    if not list(_keywords(schema)):
        raise ValueError('it would accept anything; for example {"required": ["order_id"]}')
    return schema


def _depth(value: Any) -> int:
    depth, level = 0, [value]
    while level := [each for each in level if isinstance(each, dict | list)]:
        depth += 1
        level = [v for each in level for v in (each.values() if isinstance(each, dict) else each)]
    return depth


Schema = Annotated[dict[str, Any], AfterValidator(_supported)]


def add_validator(measure: Measure, schema: dict[str, Any]) -> None:
    """Give a measure `SCHEMA`, and `faults(value, schema, path)` for the keywords in it."""
    used = set(_keywords(schema))
    body = []
    for kind, rules in _RULES.items():
        source = "\n".join(rule for keyword, rule in rules.items() if keyword in used)
        if source and kind:
            body.append(f'if has_type(value, "{kind}"):\n{indent(source, "    ")}')
        elif source:
            body.append(source)
    faults = _FAULTS.format(indent("\n".join(body), "    "))
    helpers = [
        source for name, source in (("has_type(", _HAS_TYPE), ("same(", _SAME)) if name in faults
    ]
    constant = f"SCHEMA = {value_source(schema)}"
    measure.definitions = [constant, *helpers, faults, *measure.definitions]
    if "pattern" in used:
        measure.imports.append("import re")
