"""Implements `submit` and `re-evaluate`."""

import time
from collections.abc import Iterable, Iterator
from itertools import batched
from pathlib import Path
from typing import Annotated

import typer

import evalfleet
from authoring.profiles.coverage import Coverage, coverage_of
from evalfleet.v1.sessions_pb2 import SubmitSessionResponse
from fleet.cli.files.local import SessionFiles
from fleet.cli.options import Json
from fleet.cli.output.causes_report import report_causes
from fleet.cli.output.run_report import RunReport
from fleet.cli.output.terminal import Exit, fail, print_json, progress, say, show
from fleet.cli.remote import follow as following
from fleet.cli.remote.connection import REFUSED_SESSION, connected
from fleet.grpc.messages import eval_fields, plain, run_of
from sandbox.evals.eval import Eval
from sandbox.figures import counted
from sandbox.language.checker import Checker
from sandbox.sessions.model import Session

Wait = Annotated[
    bool, typer.Option("--wait", help="Wait for the runs, and print them, or a summary of many.")
]
_ALWAYS_EMPTY = "runs", "sessions", "notes"  # in the receipt for one document, without waiting
_WATCHED_AT_ONCE = 200
_LISTED_SESSIONS = 20  # The runs of more sessions are only summed up.


def submit(
    paths: Annotated[
        list[Path],
        typer.Argument(metavar="PATH...", help="Files or folders of sessions.", readable=False),
    ],
    wait: Wait = False,
    follow: Annotated[
        bool, typer.Option("--follow", help="Keep sending files as they appear and grow.")
    ] = False,
    json: Json = False,
) -> None:
    """Hand sessions over to be scored. Content that was sent before is not scored again."""
    if follow:
        if wait or json:
            fail(Exit.BAD_INPUT, "--follow prints no runs; use `evalfleet results` beside it")
        for path in paths:
            if not path.exists():
                say(f"{path} does not exist yet")
        with connected() as client:
            following.follow(client, paths)
    files = SessionFiles(paths)
    report = RunReport(json)
    sent = duplicates = 0
    with connected() as client, report, progress("sessions") as advance:
        coverage = Coverage({})
        if wait:
            _require_reading(client)
            with Checker() as checker:
                enabled = [Eval(**eval_fields(v.eval)) for v in client.list_evals(enabled=True)]
                coverage = coverage_of(enabled, checker)
        receipts = _submitted(client, coverage.watch(files), files)
        for batch in batched(receipts, _WATCHED_AT_ONCE if wait else 1):
            if wait:
                report.is_brief |= len(batch) > _LISTED_SESSIONS
                _report_runs(client, [receipt.evaluation_id for receipt in batch], report)
            elif json:
                print_json({k: v for k, v in plain(batch[0]).items() if k not in _ALWAYS_EMPTY})
            duplicates += sum(receipt.duplicate for receipt in batch)
            advance(sent := sent + len(batch))
        if sent and not _has_enabled_eval(client):
            say("No eval is enabled. Deploy one, then score these with `evalfleet backfill`.")
    if not json:
        report_causes(report.tallies, source=[])
    for warning in coverage.warnings():
        say(f"warning: {warning}")
    say(f"submitted {counted(sent, 'session')}")
    if duplicates:
        say(
            f"{duplicates:,} had been sent before. The same content is scored once; to score it"
            " with newer evals, use `evalfleet backfill` or `evalfleet re-evaluate`."
        )
    raise typer.Exit(max(files.exit_code, report.exit_code))


def re_evaluate(session_id: str, wait: Wait = False, json: Json = False) -> None:
    """Score a stored session again with the evals that are enabled now. Earlier results stay."""
    with connected() as client, RunReport(json) as report:
        if wait:
            _require_reading(client)
        evaluation_id = client.re_evaluate(session_id)
        if wait:
            _report_runs(client, [evaluation_id], report)
        else:
            ids = {"session_id": session_id, "evaluation_id": evaluation_id}
            show(ids, f"queued evaluation {evaluation_id}", json)
    raise typer.Exit(report.exit_code)


def _submitted(
    client: evalfleet.Client, sessions: Iterable[Session], files: SessionFiles
) -> Iterator[SubmitSessionResponse]:
    for session in sessions:
        try:
            if (receipt := _patiently(client, session)).deleted:
                say(f"{session.session_id} was deleted from the server, and stays deleted")
            else:
                yield receipt
        except evalfleet.Error as error:
            if error.reason not in REFUSED_SESSION:
                raise
            say(f"{session.session_id}: {error}")
            files.exit_code = Exit.BAD_INPUT


def _patiently(client: evalfleet.Client, session: Session) -> SubmitSessionResponse:
    document = session.to_json()
    while True:
        try:
            return client.submit(document)
        except evalfleet.Error as error:
            if error.reason != "backlog_full":
                raise
            say(f"the backlog is full; trying again in {error.retry_after:g} s")
            time.sleep(error.retry_after or 1)


def _require_reading(client: evalfleet.Client) -> None:
    """Have a key that may not wait for results refused before anything is stored."""
    list(client.watch([]))


def _report_runs(client: evalfleet.Client, ids: Iterable[str], report: RunReport) -> None:
    for evaluation in client.watch(ids, hosted_only=True):
        for run in evaluation.runs:
            report.add(run_of(run))


def _has_enabled_eval(client: evalfleet.Client) -> bool:
    try:
        return any(client.list_evals(enabled=True))
    except evalfleet.Error:  # a key that may only write cannot know
        return True
