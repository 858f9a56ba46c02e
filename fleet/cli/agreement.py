"""Implements `agreement`, on files or with a server."""

from contextlib import aclosing
from pathlib import Path
from typing import Annotated, Any

import typer

from authoring.verdicts.agreement import report
from authoring.verdicts.agreement.estimates import FIGURES, Group
from authoring.verdicts.agreement.evidence import Evidence, Subject
from authoring.verdicts.agreement.gate import agreement_verdict
from authoring.verdicts.agreement.published import published
from authoring.verdicts.counts import Counts
from authoring.verdicts.verdict import MIN_SCORED, Allowances
from evalfleet.v1.results_pb2 import EvaluationFilter
from fleet.cli.files.check import one_program
from fleet.cli.files.gating import MaxUnseen, MinScored, Requirements, show_verdicts, unless_unread
from fleet.cli.files.known import Bad, Good, KnownValues
from fleet.cli.files.local import SessionFiles, with_runner
from fleet.cli.filter_options import check_fits_files, filtered
from fleet.cli.options import Isolation, Json, SessionPaths
from fleet.cli.output.agreement_report import show_agreement, with_null_intervals
from fleet.cli.output.terminal import Exit, fail, one_line, print_json, progress, say
from fleet.cli.remote.connection import connected
from fleet.core.filters.fields import Filter
from fleet.grpc.filters import filter_fields
from fleet.grpc.messages import plain
from sandbox.runs.batch import run_each
from sandbox.runs.runner import Runner


@filtered()
def agreement(
    wanted: Filter,
    eval_: Annotated[
        str, typer.Argument(metavar="EVAL", help="An eval's key, or with --sessions its file.")
    ],
    against: Annotated[
        str,
        typer.Option(
            metavar="NAME",
            help="The feedback's name, or with --sessions an attribute or `outcome`.",
        ),
    ],
    sessions: SessionPaths = [],  # noqa: B006
    bad: Bad = None,
    good: Good = None,
    require: Requirements = None,
    max_unseen: MaxUnseen = None,
    min_scored: MinScored = None,
    isolation: Isolation = None,
    json: Json = False,
) -> None:
    """Say how well an eval's verdicts agree with feedback, or with what files record.

    It needs a server unless you give --sessions. --require takes precision, recall, kappa and
    failure_rate, as in 'recall>=0.8'.
    """
    if unknown := [each for each in require or () if each.key not in FIGURES]:
        fail(Exit.BAD_INPUT, f"--require '{unknown[0]}': the figures are {', '.join(FIGURES)}")
    if not require and (max_unseen is not None or min_scored is not None):
        say("warning: --max-unseen and --min-scored do nothing without --require")
    files = SessionFiles(sessions)
    if sessions:
        found = _on_files(Path(eval_), files, wanted, KnownValues(against, bad, good), isolation)
    else:
        found = _on_server(eval_, against, wanted, bad or [], good or [])
    if json:
        print_json(found)
    else:
        show_agreement(found)
    groups = [Group(**each) for each in found["groups"]]
    counts = Counts(**{name: found[name] for name in vars(Counts())})
    allowed = Allowances(0, max_unseen or 0, MIN_SCORED if min_scored is None else min_scored)
    verdicts = [
        agreement_verdict(each, found[each.key], groups, counts, allowed) for each in require or ()
    ]
    code = show_verdicts(unless_unread(verdicts, files.exit_code))
    raise typer.Exit(max(code, files.exit_code, bool(sessions and counts.failed)))


def _on_files(
    path: Path, files: SessionFiles, wanted: Filter, known: KnownValues, isolation: Isolation
) -> dict[str, Any]:
    check_fits_files(wanted)
    program, evidence = one_program(path), Evidence()

    async def run_all(runner: Runner) -> None:
        chosen = known.watch(filter(wanted.fits, files))
        with progress("sessions") as show:
            async with aclosing(run_each(runner, [program], chosen)) as each:
                async for [run] in each:
                    evidence.add(run, Subject.of(known.take()))
                    show(evidence.counts.total)

    with_runner(run_all, isolation or "run")
    if not evidence.counts.total:
        fail(Exit.BAD_INPUT, "there is no session to run it on")
    known.finish(evidence, program)
    found = published(report.agreement(program.eval.key, known.name, evidence, known.reading()))
    for warning in found["warnings"]:
        say(one_line(warning))
    return found


def _on_server(
    key: str, against: str, wanted: Filter, bad: list[str], good: list[str]
) -> dict[str, Any]:
    if key.endswith(".toml"):
        fail(Exit.BAD_INPUT, "an eval's file needs --sessions PATH; a server takes the eval's key")
    with connected() as client:
        among = EvaluationFilter(**filter_fields(wanted))
        return with_null_intervals(plain(client.agreement(key, against, among, bad=bad, good=good)))
