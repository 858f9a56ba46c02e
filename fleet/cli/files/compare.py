"""Implements `compare`."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

from authoring.profiles.gaps import skip_messages
from authoring.trials import compare as comparing
from authoring.verdicts.agreement import versions
from authoring.verdicts.agreement.evidence import Evidence, verdict_of
from authoring.verdicts.agreement.held_out import is_held_out
from authoring.verdicts.agreement.published import published
from authoring.verdicts.agreement.report import agreement
from authoring.verdicts.agreement.values import Value
from authoring.verdicts.comparison import Comparison, Pair
from authoring.verdicts.verdict import Named, Verdict
from fleet.cli.files.check import one_program
from fleet.cli.files.gating import MaxDrop, MaxUnseen, show_verdicts, unless_unread
from fleet.cli.files.known import Bad, Good, KnownValues
from fleet.cli.files.local import SessionFiles, with_runner
from fleet.cli.options import Isolation, Json, SessionPaths
from fleet.cli.output.agreement_report import show_figures
from fleet.cli.output.run_report import outcome
from fleet.cli.output.terminal import Exit, Table, fail, one_line, print_json, progress, say
from fleet.grpc.authoring.messages import comparison_message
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
    against: Annotated[
        str | None,
        typer.Option(
            metavar="NAME", help="Say which version agrees better with this attribute or `outcome`."
        ),
    ] = None,
    bad: Bad = None,
    good: Good = None,
    json: Json = False,
) -> None:
    """Run two versions of an eval on the same sessions, and say what changed."""
    if max_unseen is not None and max_drop is None:
        say("warning: --max-unseen does nothing without --max-drop")
    if against is None and (bad or good):
        fail(Exit.BAD_INPUT, "--bad and --good need --against NAME")
    held = None if against is None else _Against(KnownValues(against, bad, good))
    before, after, files = one_program(old), one_program(new), SessionFiles(sessions)
    with progress("sessions") as show:

        def shown() -> Iterator[Session]:
            for done, session in enumerate(held.known.watch(files) if held else files):
                show(done)
                yield session

        found = with_runner(
            lambda runner: comparing.compare(
                runner, before, after, shown(), measure=held.add if held else None
            ),
            isolation or "run",
        )
    agreed = {"agreement": held.summed_up(before, after)} if held else {}
    if json:
        print_json(plain(comparison_message(found)) | agreed)
    else:
        _print(found)
        if held:
            _print_agreement(agreed["agreement"])
    verdicts = []
    if max_drop is not None:
        name = after.eval.versioned_key
        verdicts = unless_unread([found.verdict(name, max_drop, max_unseen or 0)], files.exit_code)
    if held:
        verdicts = [held.without_held_out(each) for each in verdicts]
    raise typer.Exit(max(show_verdicts(verdicts), files.exit_code, bool(found.failed_runs)))


class _Against:
    """Holds both versions' runs against what the files record."""

    def __init__(self, known: KnownValues) -> None:
        self.known = known
        self._old, self._new = Evidence(), Evidence()
        self._paired: list[tuple[str, versions.Verdicts, Value | None]] = []
        self._held_out: set[str] = set()

    def add(self, pair: Pair) -> None:
        if is_held_out(pair.session_id):
            self._held_out.add(pair.session_id)
        value = self.known.take()
        self._old.add(pair.old, value)
        self._new.add(pair.new, value)
        old, new = verdict_of(pair.old.results), verdict_of(pair.new.results)
        if old is not None and new is not None:
            self._paired.append((pair.session_id, (old, new), value))

    def without_held_out(self, verdict: Verdict) -> Verdict:
        named = []
        for each in verdict.named:
            if names := [name for name in each.names if name not in self._held_out]:
                named.append(Named(each.label, names, each.more + len(each.names) - len(names)))
        return replace(verdict, named=named)

    def summed_up(self, old: Program, new: Program) -> dict[str, Any]:
        reading, name, stands = self.known.reading(), self.known.name, self.known.stands
        found = versions.contest(
            (verdicts, reading.is_bad([value]) if value is not None and stands(id_) else None)
            for id_, verdicts, value in self._paired
        )
        summary, each = [reading.in_words, *found.in_words()], {}
        for title, program, evidence in ("old", old, self._old), ("new", new, self._new):
            self.known.finish(evidence, program)
            each[title] = published(agreement(program.eval.key, name, evidence, reading))
            for warning in each[title]["warnings"]:
                say(one_line(f"{title} version: {warning}"))
            if alone := each[title]["flagged"] + each[title]["unflagged"] - len(self._paired):
                only = f"Only the {title} version gives a verdict on {counted(alone, 'session')}"
                summary.append(f"{only}. They are in its own figures, but not in this comparison.")
        return vars(found) | each | {"summary": summary}


def _print_agreement(found: dict[str, Any]) -> None:
    print()
    for line in found["summary"]:
        print(one_line(line))
    held_out = {f"{title}, held out": found[title]["held_out"] for title in ("old", "new")}
    show_figures({"old": found["old"], "new": found["new"], **held_out})


def _print(found: Comparison) -> None:
    for line in found.troubles():
        print(line)
    print(f"{found.changed:,} of {counted(found.compared, 'session')} changed")
    print(
        f"looked at {found.looked_at:,}: {found.skipped:,} skipped by both versions,"
        f" {found.compared:,} compared"
    )
    if found.now_passing or found.now_not_passing:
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
