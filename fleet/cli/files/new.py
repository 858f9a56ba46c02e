"""Implements `recipes` and `new`."""

from pathlib import Path
from typing import Annotated

import typer

from authoring.recipes.catalog import RECIPES, BadRecipe, Suggestion, gathered, recipe_named
from authoring.recipes.making import make
from authoring.recipes.parameters import Parameter
from authoring.recipes.recipe import Recipe
from fleet.cli.options import Json
from fleet.cli.output.terminal import Exit, Table, fail, print_json, safe, say
from sandbox.evals.files import toml_text
from sandbox.language.checker import Checker

Output = Annotated[Path | None, typer.Option(metavar="FILE", help="A new file for it.")]


def recipes(
    recipe: Annotated[str, typer.Argument(help="Explain only this one.")] = "", json: Json = False
) -> None:
    """List the recipes that `new` takes, with their parameters. A `*` marks a required one."""
    try:
        chosen = [recipe_named(recipe)] if recipe else list(RECIPES.values())
    except BadRecipe as error:
        fail(Exit.BAD_INPUT, error)
    if json:
        from fleet.grpc.authoring.recipes import recipe_message
        from fleet.grpc.messages import plain

        for each in chosen:
            print_json(plain(recipe_message(Suggestion(each, each.example_values))))
    elif recipe:
        _explain(chosen[0])
    else:
        with Table("recipe", "for example") as table:
            for each in chosen:
                own = [p for p in each.parameters() if p.name not in Recipe.model_fields]
                names = ", ".join(f"{p.name}*" if p.required else p.name for p in own)
                table.add(each.name, each.example + (f"\nparameters: {names}" if own else ""))
        say(f"Each also takes {', '.join(Recipe.model_fields)}.")
        say("`evalfleet recipes RECIPE` explains one.")


def _explain(recipe: type[Recipe]) -> None:
    print(f"{recipe.summary()}\n")
    with Table("parameter", "takes", "default", "meaning") as table:
        for each in recipe.parameters():
            default = "(required)" if each.required else each.text(each.default)
            table.add(each.name, _takes(each), default, each.help)
    print(f"\n{recipe.example}:\n  {Suggestion(recipe, recipe.example_values).command}")


def _takes(parameter: Parameter) -> str:
    kind = "|".join(parameter.choices) or parameter.type
    return f"list of {kind}" if parameter.many else kind


def new(
    recipe: Annotated[str, typer.Argument(help="One of those that `recipes` lists.")],
    settings: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="NAME=VALUE", help="A parameter. Repeat it for a list."),
    ] = None,
    key: Annotated[str, typer.Option(help="The eval's key, if not one that describes it.")] = "",
    output: Output = None,
) -> None:
    """Write an eval from a recipe and its parameters. It needs no sessions and no jail."""
    refuse_to_overwrite(output)
    pairs = [each.partition("=") for each in settings or []]
    if unpaired := [name for name, sign, _ in pairs if not sign]:
        fail(Exit.BAD_INPUT, f"write --set {unpaired[0][:80]}=VALUE")
    try:
        values = gathered(recipe, [(name.strip(), text) for name, _, text in pairs])
        with Checker(fork=True) as checker:
            written = make(recipe, values, key, (), checker)
    except BadRecipe as error:
        fail(Exit.BAD_INPUT, error)
    notes = [f"From the recipe {recipe}.", *written.notes]
    text = commented(notes) + toml_text(written.fields)
    if output:
        write_new(output, text, notes)
    else:
        print(text, end="")


def refuse_to_overwrite(output: Path | None) -> None:
    """End the command if it would write over a file that holds something."""
    if output and output.is_file() and output.stat().st_size:
        fail(Exit.BAD_INPUT, f"{output} exists; remove it, or name another file")


def commented(notes: list[str]) -> str:
    """Return notes as the comment lines that begin an eval file."""
    return "".join(f"# {safe(' '.join(note.split()))}\n" for note in notes)


def write_new(output: Path, text: str, notes: list[str]) -> None:
    """Write an eval file and show its notes, or else print the text so that it is not lost."""
    try:
        output.write_text(text, encoding="utf-8")
    except OSError as error:
        print(text, end="")
        fail(Exit.BAD_INPUT, f"cannot write {output}: {error.strerror}")
    say("\n".join([*notes, f"Wrote {output}."]))
