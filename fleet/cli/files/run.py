"""Implements `run`."""

from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import aclosing
from pathlib import Path
from typing import Annotated

import typer

from authoring.profiles.coverage import coverage_of
from authoring.verdicts.baselines import baseline_verdicts
from authoring.verdicts.counted_causes import causes_in
from authoring.verdicts.gates import EVERY_RESULT, Requirement, not_passed_verdicts
from authoring.verdicts.summary import summaries
from authoring.verdicts.tallies import Tallies, Tally
from authoring.verdicts.verdict import MIN_SCORED, Allowances, Verdict
from fleet.cli.files.check import programs_to_run
from fleet.cli.files.finding_filter import FindingFilter
from fleet.cli.files.gating import (
    MaxDrop,
    MaxUnseen,
    MinScored,
    Requirements,
    show_verdicts,
    unless_unread,
)
from fleet.cli.files.local import SessionFiles, with_runner
from fleet.cli.files.pairing import TaskNames
from fleet.cli.options import EvalPaths, Isolation, Json, SessionPaths
from fleet.cli.output.causes_report import report_causes
from fleet.cli.output.run_report import RunReport, eval_name
from fleet.cli.output.run_summary import SUFFIXES, task_lines, write_summary
from fleet.cli.output.terminal import Exit, fail, progress, say
from sandbox.evals.eval import Program
from sandbox.language.checker import Checker
from sandbox.runs.batch import run_each
from sandbox.runs.run import Run
from sandbox.runs.runner import Runner
from sandbox.sessions.model import Session


def run(
    paths: EvalPaths,
    sessions: SessionPaths,
    isolation: Isolation = None,
    fail_on_not_passed: Annotated[
        bool,
        typer.Option(EVERY_RESULT, help="Exit 1 if any result did not pass, or any run is unseen."),
    ] = False,
    require: Requirements = None,
    baseline: Annotated[
        list[Path] | None,
        typer.Option(
            metavar="PATH",
            help="Older sessions, whose means those of --sessions are held to; may be repeated.",
            readable=False,
        ),
    ] = None,
    max_drop: MaxDrop = None,
    max_unseen: MaxUnseen = None,
    min_scored: MinScored = None,
    pair_by: Annotated[
        str | None,
        typer.Option(
            metavar="ATTRIBUTE",
            help="Take sessions with one value of this attribute as trials of one task.",
        ),
    ] = None,
    summary: Annotated[
        list[Path] | None,
        typer.Option(
            metavar="FILE",
            help="Write the figures and gates to a .md or .json file; may be repeated.",
        ),
    ] = None,
    finding: Annotated[
        list[str] | None,
        typer.Option(
            metavar="CATEGORY", help="List and sum up only the sessions that have such a finding."
        ),
    ] = None,
    json: Json = False,
) -> None:
    """Run evals on session files, in jails."""
    if max_drop is not None and not baseline:
        fail(Exit.BAD_INPUT, "--max-drop needs --baseline PATH, the sessions to hold these to")
    if max_unseen is not None and not (require or baseline or fail_on_not_passed):
        say(f"warning: --max-unseen does nothing without --require, --baseline or {EVERY_RESULT}")
    if min_scored is not None and not (require or baseline):
        say("warning: --min-scored does nothing without --require or --baseline")
    if finding and (require or baseline or fail_on_not_passed or summary or pair_by):
        fail(
            Exit.BAD_INPUT,
            "--finding chooses sessions by their results, so gates, --summary and --pair-by would"
            " mislead; use them without it",
        )
    wanted = FindingFilter(finding or [])
    for path in summary or ():
        _check_summary_path(path, [*paths, *sessions, *(baseline or ())])
    programs, code = programs_to_run(paths)
    names = Counter(program.eval.versioned_key for program in programs)
    [(commonest, count)] = names.most_common(1)
    if count > 1 and (require or baseline or summary or pair_by):
        fail(Exit.BAD_INPUT, f"{count} files hold {commonest}, so a mean would pool their results")
    with Checker(fork=True) as checker:
        coverage = coverage_of([program.eval for program in programs], checker)
    files, old_files = SessionFiles(sessions), SessionFiles(baseline or [])
    tasks, old_tasks = TaskNames(pair_by), TaskNames(pair_by)
    report = RunReport(json)
    old = {name: Tally() for name in names} if baseline else {}

    def add_new(runs: list[Run], task: str | None) -> None:
        if wanted.keeps(runs):
            for one in runs:
                report.add(one, task)

    def add_old(runs: list[Run], task: str | None) -> None:
        for one in runs:
            old[eval_name(one)].add(one, task)

    async def run_all(runner: Runner) -> None:
        runner.pool.expect(len(programs))  # they start while the first session is read
        with report:
            await _run(runner, programs, coverage.watch(files), tasks, add_new)
        if baseline:
            await _run(runner, programs, old_files, old_tasks, add_old)

    with_runner(run_all, isolation or "run")
    if not json:
        source = [*map(str, sessions), *(word for p in paths for word in ("--evals", str(p)))]
        report_causes(report.tallies, source, old)
    code = max(code, wanted.report())
    for warning in coverage.warnings():
        say(f"warning: {warning}")
    _warn_of_other_agents(old_files, files)
    tasks.check("--sessions")
    old_tasks.check("--baseline")
    new = {name: report.tallies.get(name, Tally()) for name in names}
    _count_what_is_absent(programs, new, old, require or [])
    at_least = MIN_SCORED if min_scored is None else min_scored
    allowed = Allowances(max_drop or 0, max_unseen or 0, at_least)
    input_code = max(files.exit_code, old_files.exit_code)
    verdicts = _verdicts(new, old, require or [], allowed, fail_on_not_passed)
    verdicts = unless_unread(verdicts, input_code)
    keys = summaries(new, old, by_task=pair_by is not None)
    for line in task_lines(keys):
        (say if json else print)(line)
    # The rows have shown already that every result passed.
    shown = [each for each in verdicts if each.gate != EVERY_RESULT or each.state == "failed"]
    code = max(code, input_code, report.exit_code, show_verdicts(shown))
    for path in summary or ():
        write_summary(path, keys, verdicts, causes_in(new, old), code)
    raise typer.Exit(code)


def _check_summary_path(path: Path, inputs: list[Path]) -> None:
    if path.suffix.lower() not in SUFFIXES:
        fail(Exit.BAD_INPUT, f"--summary {path}: end the name in .md for Markdown, or in .json")
    if path.resolve() in map(Path.resolve, inputs):
        fail(Exit.BAD_INPUT, f"--summary {path} would overwrite an input; name another file")


async def _run(
    runner: Runner,
    programs: list[Program],
    sessions: Iterable[Session],
    tasks: TaskNames,
    add: Callable[[list[Run], str | None], None],
) -> None:
    done = 0
    with progress("sessions") as show:
        async with aclosing(run_each(runner, programs, tasks.watch(sessions))) as each:
            async for runs in each:
                add(runs, tasks.take())
                show(done := done + 1)


def _count_what_is_absent(
    programs: list[Program], new: Tallies, old: Tallies, require: list[Requirement]
) -> None:
    """Add the tasks that only the baseline has, and the required keys that no run gave."""
    for program in programs:
        name, source = program.eval.versioned_key, program.eval.code
        if old:
            new[name].count_missing_tasks(old[name])
        for key in sorted({each.key for each in require} - {program.eval.key}):
            is_named = f'"{key}"' in source or f"'{key}'" in source
            if key in program.result_keys.values() or (is_named and not new[name].counts.scored):
                new[name].expect(key)


def _verdicts(
    new: Tallies, old: Tallies, require: list[Requirement], allowed: Allowances, every: bool
) -> list[Verdict]:
    verdicts = [verdict for each in require for verdict in each.verdicts(new, allowed, old)]
    if old:
        verdicts += baseline_verdicts(old, new, allowed, [each.key for each in require])
    if every:
        verdicts += not_passed_verdicts(new, allowed)
        if verdicts[-1].state == "not applied":
            say(
                f"warning: no result said whether it passed, so {EVERY_RESULT} could not have"
                " failed; give a score `passed=`, or gate on a mean with --require 'KEY>=0.9'"
            )
    return verdicts


def _warn_of_other_agents(old: SessionFiles, new: SessionFiles) -> None:
    if old.agents and new.agents and (odd := old.agents ^ new.agents):
        side = "--baseline" if min(odd) in old.agents else "--sessions"
        say(
            f"warning: only {side} has the agent `{min(odd)}`, so the means are of different agents"
        )
