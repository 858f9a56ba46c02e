"""Implements `show`, which reads a session from files or from a server."""

import os
from pathlib import Path
from typing import Annotated

import typer

from fleet.cli.files.check import programs_to_run
from fleet.cli.files.local import SessionFiles, with_runner
from fleet.cli.options import Json
from fleet.cli.output.session_report import ScoredSession, SessionReport, StepChoice
from fleet.cli.output.terminal import Exit, fail, one_line, say
from fleet.results.conversation.plain_text import STEPS_AROUND
from sandbox.evals.eval import Program
from sandbox.figures import counted
from sandbox.language.problems import did_you_mean
from sandbox.runs.batch import run_each
from sandbox.runs.run import Run
from sandbox.runs.runner import Runner
from sandbox.sessions.model import Session

_IDS_LISTED = 20
_IDS_TO_SUGGEST_FROM = 1000


def show(
    names: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="SESSION | PATH...",
            help="A session's id on a server, or files or folders. A name that is both is a path.",
        ),
    ] = None,
    session: Annotated[
        str | None,
        typer.Option(
            metavar="ID", help="Which session in the files. With no path, the server is asked."
        ),
    ] = None,
    evals: Annotated[
        list[Path] | None,
        typer.Option(
            metavar="PATH",
            help="Run these eval files in jails, and show their scores and findings instead of"
            " any stored ones; may be repeated.",
            readable=False,
        ),
    ] = None,
    step: Annotated[
        list[int] | None,
        typer.Option(min=1, metavar="N", help="Only this step and those around it."),
    ] = None,
    finding: Annotated[
        list[str] | None,
        typer.Option(metavar="CATEGORY", help="Only the steps with it, and those around them."),
    ] = None,
    around: Annotated[
        int, typer.Option(min=0, metavar="N", help="How many steps to show on each side.")
    ] = STEPS_AROUND,
    full: Annotated[bool, typer.Option("--full", help="Do not cut long values.")] = False,
    json: Json = False,
) -> None:
    """Print a session's conversation with its steps' numbers, its scores and its findings."""
    names = names or []
    eval_files = [name for name in names if name.endswith(".toml") and os.path.exists(name)]
    names = [name for name in names if name not in eval_files]
    if not all(names) or session == "" or not (names or session):
        fail(Exit.BAD_INPUT, "name a session on the server, or a file or folder of sessions")
    evals = [*map(Path, eval_files), *(evals or ())]
    programs, code = programs_to_run(evals) if evals else ([], Exit.FINE)
    if len(names) > 1 or (names and (session or os.path.lexists(names[0]))):
        if finding and not programs:
            fail(Exit.BAD_INPUT, "a file holds no findings; add --evals PATH to get them")
        files = SessionFiles(map(Path, names))
        chosen = _chosen(files, session)
        scored, code = ScoredSession(chosen.session_id, chosen), max(code, files.exit_code)
    else:
        # Files need not wait for the import of gRPC.
        from fleet.cli.remote.stored_session import stored_session

        scored = stored_session(session or names[0], not programs, may_be_a_path=not session)
        code = code if scored.session else Exit.BAD_INPUT
    if programs and scored.session:
        scored.runs = _runs(programs, scored.session)
        if any(run.failed for run in scored.runs):
            code = max(code, Exit.REFUSED_OR_FAILED)
    report = SessionReport(scored, StepChoice(step or [], finding or [], around))
    if json:
        report.print_json()
    else:
        report.print_text(full)
    raise typer.Exit(code)


def _chosen(files: SessionFiles, wanted: str | None) -> Session:
    """Return the wanted session, or the only one. Otherwise exit, and say which there are."""
    ids: dict[str, None] = {}
    chosen, total, matches = None, 0, 0
    for session in files:
        total += 1
        if len(ids) < _IDS_TO_SUGGEST_FROM:
            ids[session.session_id] = None
        if wanted in (None, session.session_id):
            chosen, matches = session, matches + 1
    if not total:
        raise typer.Exit(Exit.BAD_INPUT)
    if chosen and (wanted or len(ids) == 1):
        if matches > 1:
            say(f"{matches:,} sessions bear this id. This is the last, which a server would keep.")
        return chosen
    listed = [f"  {one_line(each)}" for each in list(ids)[:_IDS_LISTED]]
    if len(ids) > _IDS_LISTED:
        listed.append("  and more")
    there_are = "\n".join(
        [f"choose one of the {counted(total, 'session')} with --session ID:", *listed]
    )
    if wanted is None:
        fail(Exit.BAD_INPUT, there_are)
    fail(Exit.BAD_INPUT, f"no session has the id {wanted}; {did_you_mean(wanted, ids, there_are)}")


def _runs(programs: list[Program], session: Session) -> list[Run]:
    async def run_all(runner: Runner) -> list[Run]:
        return [run async for runs in run_each(runner, programs, [session]) for run in runs]

    return with_runner(run_all)
