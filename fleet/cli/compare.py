"""Implements `compare`, on files or with a server."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

from authoring.profiles.gaps import skip_messages
from authoring.trials import compare as comparing
from authoring.verdicts.agreement.evidence import Subject
from authoring.verdicts.agreement.held_out import is_held_out
from authoring.verdicts.agreement.versions import Versions
from authoring.verdicts.comparison import Comparison, Pair
from authoring.verdicts.verdict import Named, Verdict
from evalfleet.v1.authoring_pb2 import CompareEvalsResponse, RunPair, SessionPick
from evalfleet.v1.results_pb2 import EvaluationFilter
from fleet.cli.files.check import one_program
from fleet.cli.files.gating import MaxDrop, MaxUnseen, show_verdicts, unless_unread
from fleet.cli.files.known import Bad, Good, KnownValues
from fleet.cli.files.local import SessionFiles, with_runner
from fleet.cli.filter_options import check_fits_files, filtered
from fleet.cli.options import Isolation, Json, SessionPaths
from fleet.cli.output.agreement_report import show_figures, with_null_intervals
from fleet.cli.output.run_report import outcome
from fleet.cli.output.terminal import Exit, Table, fail, one_line, print_json, progress, say
from fleet.cli.remote.connection import connected
from fleet.core.filters.fields import Filter
from fleet.grpc.authoring.messages import comparison_message
from fleet.grpc.filters import filter_fields
from fleet.grpc.messages import eval_message, plain, run_of
from sandbox.evals.eval import Program
from sandbox.sessions.model import Session


@filtered()
def compare(
    wanted: Filter,
    old: Path,
    new: Path,
    sessions: SessionPaths = [],  # noqa: B006
    isolation: Isolation = None,
    max_drop: MaxDrop = None,
    max_unseen: MaxUnseen = None,
    against: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="Say which version agrees better with this feedback,"
            " or with --sessions an attribute or `outcome`.",
        ),
    ] = None,
    bad: Bad = None,
    good: Good = None,
    json: Json = False,
) -> None:
    """Run two versions of an eval on the same sessions, and say what changed.

    It needs a server unless you give --sessions. Nothing is deployed or stored.
    """
    if max_unseen is not None and max_drop is None:
        say("warning: --max-unseen does nothing without --max-drop")
    if against is not None and not against.strip():
        fail(Exit.BAD_INPUT, "--against is empty; give a name, or leave it out")
    if against is None and (bad or good):
        fail(Exit.BAD_INPUT, "--bad and --good need --against NAME")
    if max_drop is not None and not sessions:
        fail(Exit.BAD_INPUT, "--max-drop needs --sessions PATH, since a server may run only some")
    before, after = one_program(old), one_program(new)
    if not sessions:
        answer = _on_server(before, after, wanted, against or "", bad or [], good or [])
        _show(answer, with_null_intervals(plain(answer))["agreement"], json)
        raise typer.Exit(bool(answer.failed_runs))
    check_fits_files(wanted)
    files = SessionFiles(sessions)
    held = _Against(KnownValues(against, bad, good)) if against else None
    found = _on_files(before, after, filter(wanted.fits, files), held, isolation)
    _show(comparison_message(found), held.summed_up(before, after) if held else None, json)
    verdicts = []
    if max_drop is not None:
        name = after.eval.versioned_key
        verdicts = unless_unread([found.verdict(name, max_drop, max_unseen or 0)], files.exit_code)
    if held:
        verdicts = [held.without_held_out(each) for each in verdicts]
    raise typer.Exit(max(show_verdicts(verdicts), files.exit_code, bool(found.failed_runs)))


def _on_server(
    old: Program, new: Program, wanted: Filter, against: str, bad: list[str], good: list[str]
) -> CompareEvalsResponse:
    with connected() as client:
        pick = SessionPick(filter=EvaluationFilter(**filter_fields(wanted)))
        before, after = eval_message(old.eval), eval_message(new.eval)
        if against:
            say("Running both versions on the server. Many sessions may take a minute or two.")
        return client.compare(before, after, pick, against=against, bad=bad, good=good)


def _on_files(
    old: Program,
    new: Program,
    sessions: Iterator[Session],
    held: "_Against | None",
    isolation: Isolation,
) -> Comparison:
    with progress("sessions") as show:

        def shown() -> Iterator[Session]:
            for done, session in enumerate(held.known.watch(sessions) if held else sessions):
                show(done)
                yield session

        measure = held.add if held else None
        return with_runner(
            lambda runner: comparing.compare(runner, old, new, shown(), measure=measure),
            isolation or "run",
        )


class _Against:
    """Holds both versions' runs against what the files record."""

    def __init__(self, known: KnownValues) -> None:
        self.known = known
        self._versions = Versions()
        self._held_out: set[str] = set()

    def add(self, pair: Pair) -> None:
        if is_held_out(pair.session_id):
            self._held_out.add(pair.session_id)
        self._versions.add(pair, Subject.of(self.known.take()))

    def without_held_out(self, verdict: Verdict) -> Verdict:
        named = []
        for each in verdict.named:
            if names := [name for name in each.names if name not in self._held_out]:
                named.append(Named(each.label, names, each.more + len(each.names) - len(names)))
        return replace(verdict, named=named)

    def summed_up(self, old: Program, new: Program) -> dict[str, Any]:
        known, keys = self.known, (old.eval.key, new.eval.key)
        reading = known.reading()
        known.finish(self._versions.old, old)
        known.finish(self._versions.new, new)
        return self._versions.published(keys, known.name, reading, known.stands)


def _show(found: CompareEvalsResponse, agreed: dict[str, Any] | None, json: bool) -> None:
    for title in "old", "new":
        for warning in agreed[title]["warnings"] if agreed else ():
            say(one_line(f"{title} version: {warning}"))
    if json:
        print_json(plain(found) | {"agreement": agreed})
        return
    _print_changes(found)
    if agreed:
        _print_agreement(agreed)


def _print_agreement(found: dict[str, Any]) -> None:
    print()
    for line in found["summary"]:
        print(one_line(line))
    held_out = {f"{title}, held out": found[title]["held_out"] for title in ("old", "new")}
    show_figures({"old": found["old"], "new": found["new"], **held_out})


def _print_changes(found: CompareEvalsResponse) -> None:
    for line in found.summary:
        print(one_line(line))
    for title, pairs in (
        ("changed status", found.status_changes),
        ("flipped", found.flipped),
        ("moved most", found.moved_most),
    ):
        if pairs:
            print()
        with Table(title, "old", "new") as table:
            for pair in _pairs(pairs):
                old = pair.old.results[0].shown if pair.old.results else pair.old.status
                new = outcome(pair.new)
                table.add(pair.session_id, old, f"skipped: {new}" if pair.now_skips else new)
    changed = _pairs(found.status_changes)
    for line in skip_messages(run for pair in changed for run in (pair.old, pair.new)):
        say(line)


def _pairs(messages: Sequence[RunPair]) -> list[Pair]:
    return [Pair(each.session_id, run_of(each.old_run), run_of(each.new_run)) for each in messages]
