"""Implements `fix` and `try`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from authoring.repair import fix as fixing
from authoring.trials.trying import DRAFT_SESSIONS, TRY_OUT_SESSIONS
from evalfleet.v1.authoring_pb2 import TryOut
from fleet.cli.files.file_authoring import Survey, configured_model, eval_file, save, show_try_out
from fleet.cli.filter_options import filtered
from fleet.cli.options import Json, SessionPaths
from fleet.cli.output.terminal import Exit, fail, print_json, safe, say
from fleet.core.attributes import indexed_attributes
from fleet.core.filters.fields import FIELDS, Filter
from fleet.grpc.messages import message_from, plain
from sandbox.language.problems import did_you_mean
from sandbox.sessions.model import Session

EvalPath = Annotated[Path, typer.Argument(metavar="EVAL", help="An eval file.", readable=False)]


def fix(
    path: EvalPath,
    sessions: SessionPaths,
    diff: Annotated[bool, typer.Option("--diff", help="Leave the file as it is.")] = False,
    json: Json = False,
) -> None:
    """Repair an eval in place, print the diff, and try it again."""
    file, model, survey = eval_file(path), configured_model(), Survey(sessions)
    chosen = survey.candidates(DRAFT_SESSIONS)
    fixed = survey.work(lambda context: fixing.fix(context, model, file.fields, chosen))
    if json:
        tried = plain(message_from(TryOut, fixed.tried))
        print_json({"changes": fixed.changes, "diff": fixed.diff, "try_out": tried})
    else:
        print(safe(fixed.diff), end="")
    for change in fixed.changes or ["nothing to fix" if fixed.tried.ok else "no repair is known"]:
        say(f"{path}: {change}")
    code = survey.exit_code
    changed = fixed.changed_from(file.fields)
    if changed and not diff and not save(file, changed):
        code = Exit.BAD_INPUT
    now = replace(eval_file(path), fields=fixed.fields)
    raise typer.Exit(max(code, show_try_out(now, fixed.tried)))


@filtered(*(name for name, field in FIELDS.items() if not field.on_file))
def try_(
    wanted: Filter,
    path: EvalPath,
    sessions: SessionPaths,
    json: Json = False,
) -> None:
    """Try an eval on up to 10 sessions and the edge sessions, with warnings from the profile.

    Unless you name sessions, it chooses among the latest 300: first those that it applies to and
    that call the tools that it names, with both outcomes if there are any. It never chooses
    one of the held-out fifth, unless that is the only session of the only file.
    """
    pairs, names_seen = wanted.attributes, set[str]()

    def fits(each: Session) -> bool:
        names_seen.update(indexed_attributes(each) if pairs else ())
        return wanted.fits(each)

    file, survey = eval_file(path), Survey(sessions, fits, named=bool(wanted.session_ids))
    candidates = survey.candidates(TRY_OUT_SESSIONS)
    if not (candidates.sessions or candidates.held_out):
        for name in sorted(dict(pairs).keys() - names_seen):
            advice = did_you_mean(name, names_seen, "`evalfleet profile` lists those there are")
            say(f"no session has an attribute called {name}; {advice}")
        fail(Exit.BAD_INPUT, "no session fits those filters")
    chosen = candidates.sessions[:TRY_OUT_SESSIONS] if wanted.session_ids else candidates
    tried = survey.work(lambda context: context.try_out(file.fields, chosen))
    if json:
        print_json(plain(message_from(TryOut, tried)))
    raise typer.Exit(max(survey.exit_code, show_try_out(file, tried, as_data=not json)))
