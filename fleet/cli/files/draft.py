"""Implements `draft`."""

from pathlib import Path

import typer

from authoring.drafting import draft as drafting
from authoring.drafting.drafts import Declined
from fleet.cli.files.file_authoring import Survey, configured_model, show_try_out
from fleet.cli.files.new import Output, commented, refuse_to_overwrite, write_new
from fleet.cli.options import Json, SessionPaths
from fleet.cli.output.terminal import Exit, fail, print_json, say
from fleet.grpc.authoring.messages import draft_step
from fleet.grpc.messages import plain
from sandbox.evals.files import EvalFile, toml_text
from sandbox.guest.results import clean_text


def draft(
    description: str,
    sessions: SessionPaths,
    output: Output = None,
    json: Json = False,
) -> None:
    """Write an eval from a description, and try it.

    With EVALFLEET_MODEL_URL and EVALFLEET_MODEL_NAME set, a model writes it; otherwise one of the
    `recipes`, if one fits.
    """
    if not 0 < len(description.strip()) <= drafting.DESCRIPTION_CHARACTERS:
        fail(
            Exit.BAD_INPUT, f"a description is 1 to {drafting.DESCRIPTION_CHARACTERS:,} characters"
        )
    refuse_to_overwrite(output)
    model, survey = configured_model(), Survey(sessions)
    asked = clean_text(description, 4 * len(description))
    outcome = survey.work(lambda context: drafting.draft(context, model, asked, say))
    if json:
        print_json({k: v for k, v in plain(draft_step(outcome)).items() if k != "progress"})
    if isinstance(outcome, Declined):
        say(outcome.reason)
        if outcome.nearest:
            say("The likeliest recipes (`evalfleet recipes` lists all):")
        for each in outcome.nearest:
            say(f"  # {each.recipe.summary()}\n  {each.command}")
        raise typer.Exit(max(survey.exit_code, Exit.REFUSED_OR_FAILED))
    origin = f"From the recipe {outcome.recipe}." if outcome.recipe else "Written by a model."
    notes = [origin, *outcome.notes]
    text = commented(notes) + toml_text(outcome.fields)
    file = EvalFile(output or Path("draft"), text, outcome.fields)
    code = show_try_out(file, outcome.tried)
    if output:
        write_new(output, text, notes)
    elif not json:
        print(file.text, end="")
    raise typer.Exit(max(code, survey.exit_code))
