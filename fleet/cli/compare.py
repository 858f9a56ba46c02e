"""Implements `compare`."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import typer

from authoring import compare as comparing
from authoring.gaps import skip_messages
from authoring.gates import Verdict, drop_verdict
from authoring.tallies import Tally
from fleet.cli.check import sound_programs
from fleet.cli.gating import MaxDrop, show_verdicts
from fleet.cli.local import SessionFiles, with_runner
from fleet.cli.options import Isolation, Json, SessionPaths
from fleet.cli.remote import plain
from fleet.cli.run_report import outcome
from fleet.cli.terminal import Exit, Table, fail, print_json, progress, say
from fleet.core.figures import counted
from fleet.grpc.authoring_messages import comparison_message
from sandbox.evals import Program
from sandbox.sessions.model import Session


def compare(
    old: Path,
    new: Path,
    sessions: SessionPaths,
    isolation: Isolation = None,
    max_drop: MaxDrop = None,
    json: Json = False,
) -> None:
    """Run two versions of an eval on the same sessions, and say what changed."""
    before, after, files = _program(old), _program(new), SessionFiles(sessions)
    old_tally, new_tally = Tally(), Tally()

    def tally(pair: comparing.Pair) -> None:
        # The gate holds the same means as are printed, which are of the sessions that both scored.
        for each, run, other in (old_tally, pair.old, pair.new), (new_tally, pair.new, pair.old):
            is_unpaired = run.results and not other.results
            each.add(replace(run, status="skipped", results=[]) if is_unpaired else run)

    with progress("sessions") as show:

        def shown() -> Iterator[Session]:
            for done, session in enumerate(files):
                show(done)
                yield session

        found = with_runner(
            lambda runner: comparing.compare(runner, before, after, shown(), on_pair=tally),
            isolation or "run",
        )
    if json:
        print_json(plain(comparison_message(found)))
    else:
        _print(found, same_kind=before.eval.result == after.eval.result)
    verdicts = []
    name = f"{after.eval.key}@{after.eval.version}"
    if max_drop is not None and (new_tally.leading.count or found.failed_runs):
        verdicts.append(drop_verdict(name, old_tally, new_tally, max_drop, "the old version"))
    elif max_drop is not None:
        verdicts.append(Verdict("failed", name, "no session was scored by both versions"))
    raise typer.Exit(max(show_verdicts(verdicts, files.exit_code), bool(found.failed_runs)))


def _program(path: Path) -> Program:
    sound, code = sound_programs([path])
    if code:
        raise typer.Exit(code)
    if len(sound) > 1:
        fail(Exit.BAD_INPUT, f"{path} holds several evals; name one file")
    return sound[0][1]


def _print(found: comparing.Comparison, *, same_kind: bool) -> None:
    print(f"{found.changed:,} of {counted(found.compared, 'session')} changed")
    print(
        f"looked at {found.looked_at:,}: {found.skipped:,} skipped by both versions,"
        f" {found.compared:,} compared"
    )
    if found.flipped:
        print(f"{found.now_passing:,} now pass; {found.now_not_passing:,} no longer pass")
    if found.mean_shift is not None:
        means = f"{found.old_mean:.6g} to {found.new_mean:.6g} ({found.mean_shift:+.6g})"
        print(f"the mean goes from {means}, over the {found.both_scored:,} that both scored")
    elif not same_kind:
        print("the result kinds differ, so their means are not compared")
    if found.failed_runs:
        print(f"{counted(found.failed_runs, 'run')} failed")
    for title, pairs in (
        ("flipped", found.flipped),
        ("changed status", found.status_changes),
        ("moved most", found.moved_most),
    ):
        if pairs:
            print()
        with Table(title, "old", "new") as table:
            for pair in pairs:
                old = pair.old.results[0].shown if pair.old.results else pair.old.status
                table.add(pair.session_id, old, outcome(pair.new))
    for line in skip_messages(run for pair in found.status_changes for run in (pair.old, pair.new)):
        say(line)
