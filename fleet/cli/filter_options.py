"""Gives a command an option for each field of the filter."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Annotated, Any

import typer

from fleet.cli.output.terminal import Exit, fail
from fleet.core.errors import Invalid
from fleet.core.filters.fields import FIELDS, Filter
from fleet.core.filters.surfaces import help_for, name_on, read_filter

type Command = Callable[..., None]


def filtered(*without: str) -> Callable[[Command], Command]:
    """Replace a command's parameter `wanted` with the options of all fields but these."""
    options = {name: _option(name) for name in FIELDS if name not in without}

    def decorate(command: Command) -> Command:
        @wraps(command)
        def run(**arguments: Any) -> None:
            given = {name: arguments.pop(option.name) for name, option in options.items()}
            try:
                texts = {name_on("option", name): _text(name, given[name]) for name in given}
                wanted = read_filter("option", texts)
            except Invalid as error:
                fail(Exit.BAD_INPUT, error)
            command(wanted=wanted, **arguments)

        own = [p for p in inspect.signature(command).parameters.values() if p.name != "wanted"]
        parameters = [*own, *options.values()]
        run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        run.__annotations__ = {each.name: each.annotation for each in parameters}
        return run

    return decorate


def check_fits_files(wanted: Filter) -> None:
    """Exit if the filter asks for something that only a server knows."""
    if stored_only := [name for name, field, _ in wanted.given() if not field.on_file]:
        fail(Exit.BAD_INPUT, f"{name_on('option', stored_only[0])} does not apply to files")


def _option(name: str) -> inspect.Parameter:
    flags = [name_on("option", name), *(["--score-filters"] if name == "score_filters" else [])]
    option = typer.Option(
        *flags, metavar=FIELDS[name].syntax.metavar, help=help_for(name), rich_help_panel="Filters"
    )
    kind, annotation = inspect.Parameter.KEYWORD_ONLY, Annotated[list[str] | None, option]
    return inspect.Parameter(f"filter_{name}", kind, default=None, annotation=annotation)


def _text(name: str, given: list[str] | None) -> str:
    """Join what was given for one option into the text that its field reads."""
    syntax, flag, given = FIELDS[name].syntax, name_on("option", name), given or []
    if not all(each.strip(", ") for each in given):  # An unset variable must not widen a choice.
        raise Invalid("invalid_filter", f"{flag} is empty; give a value, or leave it out")
    if len(given) > 1 and not syntax.must_match:
        raise Invalid("invalid_filter", f"give {flag} only once")
    if name != "attributes":
        return syntax.joined(given)
    pairs = [each.partition("=") for each in given]
    if not all(key and sign for key, sign, _ in pairs):
        raise Invalid("invalid_filter", f"{flag}: give NAME=VALUE, such as release=1.4.0")
    return syntax.write([(key, value) for key, _, value in pairs])
