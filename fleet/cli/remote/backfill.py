"""Implements the `backfill` commands."""

import time
from typing import Annotated

import typer

import evalfleet
from evalfleet.v1.backfills_pb2 import BACKFILL_STATE_RUNNING, Backfill, BackfillScope
from fleet.cli.filter_options import filtered
from fleet.cli.options import Json
from fleet.cli.output.terminal import Exit, Table, fail, print_json, progress, say, show
from fleet.cli.remote.connection import connected
from fleet.cli.remote.listing import show_list, when
from fleet.core.filters.fields import Filter
from fleet.grpc.filters import filter_fields
from fleet.grpc.messages import plain
from sandbox.figures import counted, exact_share

backfill = typer.Typer()


@backfill.callback(invoke_without_command=True)
@filtered()
def _start(
    context: typer.Context,
    wanted: Filter,
    eval_: Annotated[
        str,
        typer.Option("--eval", metavar="KEY", help="Only this eval, a worker's, or `evaluator`."),
    ] = "",
    rescore: Annotated[
        bool, typer.Option("--rescore", help="Every session, not only gaps. Old results stay.")
    ] = False,
    ignore_sample: Annotated[
        bool, typer.Option("--ignore-sample", help="Also the sessions that a sample leaves out.")
    ] = False,
    preview: Annotated[bool, typer.Option("--preview", help="Only count what is missing.")] = False,
    wait: Annotated[bool, typer.Option(help="Show progress until it ends.")] = True,
    json: Json = False,
) -> None:
    """Score stored sessions that ended in a window of up to 90 days, and lack a run."""
    if context.invoked_subcommand:
        return
    if not wanted.since:
        fail(Exit.BAD_INPUT, "give the window's start, such as --since 7d")
    own = {"eval_key": eval_, "rescore": rescore, "ignore_sample": ignore_sample}
    scope = evalfleet.with_filter(BackfillScope, **own, **filter_fields(wanted))
    with connected() as client:
        counts = client.preview_backfill(scope)
        in_window = counted(counts.sessions_in_window, "session")
        others = filter_fields(wanted).keys() - {"since", "until"}
        fitting = " and fit the filters" if others else ""
        say(f"{in_window} ended in this window{fitting}; {counts.sessions_to_score:,} to score")
        for key, left_out in sorted(counts.unsampled_runs_by_eval.items()):
            if left_out:
                say(
                    f"{key} scores {exact_share(counts.sample_by_eval[key])} of sessions, which"
                    f" leaves out {left_out:,} of these; --ignore-sample scores them too"
                )
        if not json:
            with Table("eval", "runs to make") as table:
                for key, runs in sorted(counts.runs_by_eval.items()):
                    table.add(key, f"{runs:,}")
        if preview and json:
            print_json(plain(counts))
        elif not preview and (counts.sessions_to_score or json):
            started = client.start_backfill(scope)
            say(f"started; to stop it: evalfleet backfill cancel {started.backfill_id}")
            _show(_followed(client, started) if wait else started, json)


@backfill.command("list")
def list_(json: Json = False) -> None:
    """List backfills, newest first."""
    headings = "id", "state", "since", "until", "eval", "progress"
    with connected() as client:
        show_list(client.list_backfills(), headings, _cells, json, "No backfills.")


def _cells(each: Backfill) -> tuple[str, ...]:
    what = (each.scope.eval_key or "all") + (" (rescore)" if each.scope.rescore else "")
    window = when(each.scope.since), when(each.scope.until)
    return each.backfill_id, plain(each)["state"], *window, what, _progress(each)


@backfill.command()
def watch(backfill_id: str, json: Json = False) -> None:
    """Show a backfill's progress until it ends."""
    with connected() as client:
        _show(_followed(client, client.get_backfill(backfill_id)), json)


@backfill.command()
def cancel(backfill_id: str, json: Json = False) -> None:
    """Stop a backfill. What it has scored stays."""
    with connected() as client:
        _show(client.cancel_backfill(backfill_id), json)


def _followed(client: evalfleet.Client, current: Backfill) -> Backfill:
    with progress("sessions", current.sessions_total) as advance:
        while current.state == BACKFILL_STATE_RUNNING:
            time.sleep(0.25)
            current = client.get_backfill(current.backfill_id)
            advance(current.sessions_done)
    return current


def _show(current: Backfill, json: bool) -> None:
    show(plain(current), f"{plain(current)['state']}: {_progress(current)}", json)


def _progress(current: Backfill) -> str:
    others = {n: getattr(current, f"sessions_{n}") for n in ("skipped", "failed", "cancelled")}
    rest = "".join(f", {count:,} {name}" for name, count in others.items() if count)
    return (
        f"{current.sessions_scored:,} of {counted(current.sessions_total, 'session')} scored{rest}"
    )
