"""Implements `results`."""

from collections.abc import Iterable
from itertools import islice
from typing import Annotated, Any, Literal

import typer

import evalfleet
from authoring.profiles.gaps import SkipMessages
from evalfleet.v1 import results_pb2 as pb
from evalfleet.v1.sessions_pb2 import Session
from fleet.cli.filter_options import filtered
from fleet.cli.options import ROWS_FOR_A_PERSON, Json, Limit
from fleet.cli.output.aggregate_report import show_aggregate
from fleet.cli.output.run_report import eval_name, outcome
from fleet.cli.output.terminal import Exit, Table, fail, print_json, say, show
from fleet.cli.remote import spreadsheets
from fleet.cli.remote.connection import connected
from fleet.cli.remote.findings import show_findings
from fleet.cli.remote.listing import show_list, when
from fleet.core import limits
from fleet.core.filters.fields import Filter
from fleet.grpc.filters import filter_fields
from fleet.grpc.messages import enum_value, plain, run_of
from sandbox.figures import number
from sandbox.language.problems import did_you_mean
from sandbox.runs.run import STATUSES

_STATUSES: dict[str, tuple[str, ...]] = {"runs": STATUSES, "jobs": ("pending", "polling")}
_JOB_HEADINGS = "session", "source", "status", "attempts", "next attempt", "last error"
_SESSION_HEADINGS = "ended", "session", "agent", "state", "scores"
_EVALUATION_HEADINGS = "completed", "session", "status", "scores"


@filtered("status")
def results(
    wanted: Filter,
    view: Annotated[
        Literal["runs", "evaluations", "sessions", "aggregate", "findings", "jobs", "environments"],
        typer.Argument(),
    ] = "runs",
    eval_: Annotated[
        str, typer.Option("--eval", metavar="KEY[@VERSION]", help="Only this eval.")
    ] = "",
    status: Annotated[str, typer.Option(help="Of a run, an evaluation or a job.")] = "",
    latest: Annotated[
        bool, typer.Option("--latest", help="Each session's current scores, as in an aggregate.")
    ] = False,
    every_evaluation: Annotated[
        bool,
        typer.Option("--every-evaluation", help="Sum up every evaluation, not each session once."),
    ] = False,
    group_by: Annotated[
        str,
        typer.Option(
            metavar="NAME",
            help="Sum up by agent, environment, model, tool, outcome or an attribute.",
        ),
    ] = "",
    pair_by: Annotated[
        str, typer.Option(metavar="ATTRIBUTE", help="With --group-by: compare task by task.")
    ] = "",
    limit: Limit = None,
    json: Json = False,
    as_csv: Annotated[
        bool, typer.Option("--csv", help="Print CSV: a row for each result, session or cause.")
    ] = False,
) -> None:
    """List stored runs, newest first; or evaluations, sessions, sums, findings or jobs."""
    filters: dict[str, Any] = filter_fields(wanted) | {"latest_per_session": latest}
    statuses = _STATUSES.get(view, ("done", "error", "timeout"))
    if status not in ("", *statuses):
        fail(Exit.BAD_INPUT, f"--status is one of {', '.join(statuses)}")
    if as_csv and (json or view not in ("runs", "sessions", "findings")):
        fail(Exit.BAD_INPUT, "--csv is for runs, sessions and findings, and not with --json")
    of_sums = {"--group-by": group_by, "--pair-by": pair_by, "--every-evaluation": every_evaluation}
    for flag, is_given in of_sums.items():
        views = ["aggregate", "findings"] if flag == "--group-by" else ["aggregate"]
        if is_given and view not in views:
            fail(Exit.BAD_INPUT, f"{flag} is for `evalfleet results {'` and `'.join(views)}`")
    if pair_by and not group_by:
        fail(Exit.BAD_INPUT, "--pair-by compares groups, so it needs --group-by, such as release")
    if latest and every_evaluation:
        fail(Exit.BAD_INPUT, "give --latest or --every-evaluation, not both")
    key, _, version = eval_.partition("@")
    unused: dict[str, list[Any]] = {
        "evaluations": [eval_],
        "sessions": [eval_],
        "aggregate": [version],
        "findings": [version],
        "environments": [eval_, status, *filters.values()],
        "jobs": [eval_, *(value for name, value in filters.items() if name != "session_id")],
    }
    if any(unused.get(view, ())):
        fail(Exit.BAD_INPUT, f"one of these filters does not apply to {view}")
    most = limit or (None if json or as_csv else ROWS_FOR_A_PERSON)
    with connected() as client:
        if key and view in ("runs", "findings"):
            _warn_if_unknown(client, key)
        rows: Iterable[Any] = ()
        if view == "runs":
            filters |= {"eval_key": key, "eval_version": version, "status": status or None}
            rows = client.list_runs(**filters)
            if as_csv:
                spreadsheets.print_runs(client, islice(rows, most))
            else:
                _runs(islice(rows, most), json)
        elif view == "jobs":
            ids = wanted.session_ids or [""]
            rows = (job for each in ids for job in client.list_jobs(session_id=each, status=status))
            show_list(islice(rows, most), _JOB_HEADINGS, _job, json, "No job is unfinished.")
        elif view == "environments":
            for name in client.list_environments():
                show(name, name, json)
        else:
            state = enum_value(pb.EvaluationStatus.DESCRIPTOR, status)
            message = pb.EvaluationFilter(**filters, status=state)
            if view == "aggregate":
                found = client.aggregate(
                    message,
                    keys=[key] if key else [],
                    group_by=group_by,
                    pair_by=pair_by,
                    every_evaluation=every_evaluation,
                )
                show_aggregate(plain(found), group_by, json)
            elif view == "findings":
                causes = client.count_findings(
                    message,
                    keys=[key] if key else [],
                    group_by=group_by,
                    limit=min(most or limits.CAUSES, limits.CAUSES),
                )
                show_findings(causes, group_by, json, as_csv)
            elif as_csv:
                spreadsheets.print_sessions(islice(client.list_sessions(message), most))
            elif view == "sessions":
                rows = client.list_sessions(message)
                show_list(
                    islice(rows, most), _SESSION_HEADINGS, _session, json, "No session matches."
                )
            else:
                rows = client.list_evaluations(message)
                show_list(islice(rows, most), _EVALUATION_HEADINGS, _evaluation, json, "None.")
        if not limit and any(rows):
            say("There are more; give --limit, or --json for all.")


def _warn_if_unknown(client: evalfleet.Client, key: str) -> None:
    """Warn of a key that is not deployed and, unlike a customer's eval, has no runs either."""
    deployed = {each.eval.key for each in client.list_evals()}
    if key not in deployed and not any(client.list_runs(eval_key=key)):
        advice = did_you_mean(key, deployed, "`evalfleet evals` lists the deployed ones")
        say(f"no eval has the key {key}; {advice}")


def _runs(messages: Iterable[pb.Run], json: bool) -> None:
    empty = "" if json else "No runs match. `evalfleet explain SESSION` says why one has none."
    skips = SkipMessages()
    with Table("completed", "session", "eval", "status", "result", empty=empty) as table:
        for message in messages:
            run = run_of(message)
            if json:
                print_json(run.to_plain())
            else:
                facts = run.session_id, eval_name(run), run.status, outcome(run)
                table.add(when(message.completed_at), *facts)
                skips.add(run)
    for line in skips.lines():
        say(line)


def _evaluation(each: pb.Evaluation) -> tuple[str, ...]:
    row = plain(each)
    return when(each.completed_at), each.session_id, row["status"], _scores(row["scores"])


def _session(each: Session) -> tuple[str, ...]:
    row = plain(each)
    state = row["status"] if each.state == "scored" else each.state
    disputed = f" (disputed: {', '.join(each.disputed)})" if each.disputed else ""
    scores = (_scores(row["scores"]) + disputed).strip()
    return when(each.ended_at), each.session_id, each.agent_id, state, scores


def _scores(scores: dict[str, float]) -> str:
    return ", ".join(f"{key}={number(value)}" for key, value in scores.items())


def _job(job: pb.Job) -> tuple[object, ...]:
    facts = job.session_id, job.source, job.status, job.attempt_count
    return *facts, when(job.next_attempt_at), job.last_error
