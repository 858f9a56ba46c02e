"""Declares and describes the parameters of recipes, and turns their values to and from text."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from pydantic import AfterValidator, Field, StringConstraints
from pydantic.fields import FieldInfo

type ParameterKind = Literal["text", "number", "integer", "bool", "choice", "json"]
# The lists of a profile that can suggest values.
type Suggestions = Literal[
    "",
    "tools",
    "argument_keys",
    "models",
    "agent_ids",
    "environments",
    "attributes",
    "event_types",
    "outcomes",
    "error_types",
]

_KINDS: dict[Any, ParameterKind] = {str: "text", float: "number", int: "integer", bool: "bool"}


def compilable(pattern: str) -> str:
    """Return a regular expression unchanged, or raise ValueError if Python cannot compile it."""
    try:
        re.compile(pattern)
    except (re.error, OverflowError, RecursionError) as error:
        raise ValueError(f"this is no regular expression: {error}") from None
    return pattern


Text = Annotated[str, StringConstraints(min_length=1, max_length=1000)]
Pattern = Annotated[Text, AfterValidator(compilable)]


def parameter(
    help: str, default: Any = ..., *, suggest: Suggestions = "", prose: bool = False, **rules: Any
) -> Any:
    """Declare a field of a recipe, which is required unless it has a default.

    `prose` marks a list whose items may hold commas. `rules` are those of pydantic's Field.
    """
    extra: dict[str, Any] = {"suggest": suggest, "prose": prose}
    return Field(default, description=help, json_schema_extra=extra, **rules)


@dataclass(frozen=True)
class Parameter:
    """Describes one parameter well enough to build a form, or to explain it to a model."""

    name: str
    type: ParameterKind
    help: str
    required: bool
    default: Any  # None when it is required, or has no value unless one is given
    many: bool  # it takes a list of values
    choices: tuple[str, ...]
    suggestions: Suggestions
    prose: bool

    @classmethod
    def of(cls, name: str, field: FieldInfo) -> "Parameter":
        """Describe a field that was declared with `parameter`."""
        kind: Any = field.annotation
        many = get_origin(kind) is list
        while get_origin(kind) in (list, Annotated, Union, UnionType):
            kind = next(each for each in get_args(kind) if each is not NoneType)
        choices = get_args(kind) if get_origin(kind) is Literal else ()
        extra: Any = field.json_schema_extra
        return cls(
            name=field.alias or name,
            type="choice" if choices else _KINDS.get(kind, "json"),
            help=field.description or "",
            required=field.is_required(),
            default=None if field.is_required() else field.default,
            many=many,
            choices=choices,
            suggestions=extra["suggest"],
            prose=extra["prose"],
        )

    def read(self, raw: Any) -> Any:
        """Return the value that some text or JSON stands for, and None for no value.

        Raise ValueError if it cannot stand for one.
        """
        if raw is None or raw in ("", []):
            return None
        if self.many:
            return self._items(raw) if isinstance(raw, str) else raw
        if self.type in ("number", "integer"):
            if isinstance(raw, bool):
                raise ValueError("give a number")
            if isinstance(raw, str) and raw.strip().lower() in ("none", "null"):
                return None
        if self.type == "json" and isinstance(raw, str):
            try:
                return json.loads(raw)
            except (ValueError, RecursionError) as error:
                raise ValueError(f"this is not JSON: {error}") from None
        return raw

    def _items(self, text: str) -> list[str]:
        with suppress(ValueError, RecursionError):
            items = json.loads(text)
            if isinstance(items, list) and all(isinstance(item, str) for item in items):
                return items
        return [text] if self.prose else [item.strip() for item in text.split(",")]

    def text(self, value: Any) -> str:
        """Return the simplest text that `read` takes for this value."""
        if value is None or value == []:
            return ""
        if self.many and self._items(joined := ",".join(value)) == value:
            return joined
        if isinstance(value, float):
            return number_source(value)
        return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def number_source(number: float) -> str:
    """Write a number exactly, and a whole one without a decimal point."""
    return repr(number).removesuffix(".0")
