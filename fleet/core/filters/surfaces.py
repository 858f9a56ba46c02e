"""Reads and writes a whole filter, by the names that its fields have on one surface."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any, Literal

from fleet.core.errors import Invalid
from fleet.core.filters.fields import FIELDS, Filter
from fleet.core.filters.syntax import CauseNames, one_or_listed

type Surface = Literal["option", "http", "message", "link"]


def name_on(surface: Surface, name: str) -> str:
    """Return what a field is called on a surface."""
    own: str = getattr(FIELDS[name], surface) or name
    return "--" + own.replace("_", "-") if surface == "option" else own


def help_for(name: str) -> str:
    """Return a field's help, which says how several values are taken."""
    field = FIELDS[name]
    several = f" Of several, {field.syntax.must_match} must match."
    return field.help + several if field.syntax.must_match else field.help


def read_filter(surface: Surface, given: Mapping[str, Any], spare: int = 0) -> Filter:
    """Read the fields among these texts, or lists of texts, or raise Invalid.

    Each field may have `spare` more values than its limit.
    """
    values: dict[str, Any] = {}
    for name, field in FIELDS.items():
        called, syntax = name_on(surface, name), field.syntax
        if not (text := given.get(called)):
            continue
        if not isinstance(text, str):
            text = [each for entry in text for each in _read_entry(name, entry)]
        try:
            values[name] = syntax.read(text) if isinstance(text, str) else text
            if syntax.must_match and len(values[name]) > syntax.most + spare:
                raise Invalid("invalid_filter", f"it may list at most {syntax.most} values")
        except Invalid as error:
            raise Invalid("invalid_filter", f"{called}: {error}") from None
    return Filter(**values)


def _read_entry(name: str, entry: str) -> list[Any]:
    """Read one entry of a list, which may itself list several names, or be one with a comma."""
    syntax = FIELDS[name].syntax
    if syntax.must_match == "any" and not isinstance(syntax, CauseNames):
        return one_or_listed(entry)
    return list(syntax.read(entry))


def written(surface: Surface, wanted: Filter) -> dict[str, Any]:
    """Write what `read_filter` reads, for the fields that are set."""
    found: dict[str, Any] = {}
    for name, field, value in wanted.given():
        if surface == "message" and field.syntax.is_list:
            found[name_on(surface, name)] = [field.syntax.write([each]) for each in value]
        else:
            found[name_on(surface, name)] = field.syntax.write(value)
    return found


def parts(wanted: Filter) -> Iterator[tuple[str, Filter]]:
    """Give each part in words, with the filter that is left without it."""
    for name, field, value in wanted.given():
        for words, rest in field.syntax.parts(field.label, value):
            yield words, replace(wanted, **{name: rest or getattr(Filter, name)})
    for words, rest in parts(wanted.also) if wanted.also else ():
        yield words, replace(wanted, also=rest)
    if wanted.any_evaluation:
        yield "In any evaluation", replace(wanted, any_evaluation=False)
    elif wanted.only_completed and not (wanted.tests_runs or wanted.status):
        yield "Evaluated", replace(wanted, only_completed=False)
