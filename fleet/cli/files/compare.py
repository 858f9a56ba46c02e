"""Implements `compare`."""

from collections.abc import Iterator
from pathlib import Path

import typer

from authoring.profiles.gaps import skip_messages
from authoring.trials import compare as comparing
from authoring.verdicts.comparison import Comparison
from fleet.cli.files.check import sound_programs
from fleet.cli.files.gating import MaxDrop, MaxUnseen, show_verdicts, unless_unread
from fleet.cli.files.local import SessionFiles, with_runner
from fleet.cli.options import Isolation, Json, SessionPaths
from fleet.cli.output.run_report import outcome
from fleet.cli.output.terminal import Exit, Table, fail, one_line, print_json, progress, say
from fleet.grpc.authoring_messages import comparison_message
from fleet.grpc.messages import plain
from sandbox.evals.eval import Program
from sandbox.figures import counted
from sandbox.sessions.model import Session


def compare(
    old: Path,
    new: Path,
    sessions: SessionPaths,
    isolation: Isolation = None,
    max_drop: MaxDrop = None,
    max_unseen: MaxUnseen = None,
    json: Json = False,
) -> None:
    """Run two versions of an eval on the same sessions, and say what changed."""
    if max_unseen is not None and max_drop is None:
        say("warning: --max-unseen does nothing without --max-drop")
    before, after, files = _program(old), _program(new), SessionFiles(sessions)
    with progress("sessions") as show:

        def shown() -> Iterator[Session]:
            for done, session in enumerate(files):
                show(done)
                yield session

        found = with_runner(
            lambda runner: comparing.compare(runner, before, after, shown()),
            isolation or "run",
        )
    if json:
        print_json(plain(comparison_message(found)))
    else:
        _print(found)
    verdicts = []
    if max_drop is not None:
        name = after.eval.versioned_key
        verdicts = unless_unread([found.verdict(name, max_drop, max_unseen or 0)], files.exit_code)
    raise typer.Exit(max(show_verdicts(verdicts), files.exit_code, bool(found.failed_runs)))


def _program(path: Path) -> Program:
    sound, code = sound_programs([path])
    if code:
        raise typer.Exit(code)
    if len(sound) > 1:
        fail(Exit.BAD_INPUT, f"{path} holds several evals; name one file")
    return sound[0][1]


def _print(found: Comparison) -> None:
    for line in found.troubles():
        print(line)
    print(f"{found.changed:,} of {counted(found.compared, 'session')} changed")
    print(
        f"looked at {found.looked_at:,}: {found.skipped:,} skipped by both versions,"
        f" {found.compared:,} compared"
    )
    if found.flipped:
        print(f"{found.now_passing:,} now pass; {found.now_not_passing:,} no longer pass")
    for line in [*found.means_in_words(), *found.findings_in_words()]:
        print(one_line(line))
    for title, pairs in (
        ("changed status", found.status_changes),
        ("flipped", found.flipped),
        ("moved most", found.moved_most),
    ):
        if pairs:
            print()
        with Table(title, "old", "new") as table:
            for pair in pairs:
                old = pair.old.results[0].shown if pair.old.results else pair.old.status
                new = outcome(pair.new)
                table.add(pair.session_id, old, f"skipped: {new}" if pair.now_skips else new)
    for line in skip_messages(run for pair in found.status_changes for run in (pair.old, pair.new)):
        say(line)
