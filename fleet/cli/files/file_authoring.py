"""Sets up authoring over session files, and prints what the authoring commands share."""

import asyncio
import sys
from collections.abc import Awaitable, Callable
from contextlib import redirect_stdout
from pathlib import Path
from typing import NamedTuple

import typer

from authoring.model.client import Model, ModelSettings
from authoring.profiles.profile import Profile
from authoring.repair.rewriting import rewrite
from authoring.trials.choosing import LOOKED_AT, LOOKED_AT_BYTES, Candidates, latest_of_each
from authoring.trials.trying import DRAFT_SESSIONS, TRY_OUT_SESSIONS, AuthoringContext, TryOut
from authoring.verdicts.agreement.held_out import is_held_out
from fleet.app.settings import load
from fleet.cli.files.check import described
from fleet.cli.files.local import SessionFiles, with_runner
from fleet.cli.output.run_report import outcome
from fleet.cli.output.terminal import Exit, Table, fail, progress, say
from fleet.core.errors import CannotStart
from sandbox.evals.files import EvalFile, read_eval_file
from sandbox.figures import counted
from sandbox.language.checker import Checker
from sandbox.paths import Unreadable
from sandbox.runs.runner import Runner
from sandbox.sessions.model import Session


class _Kept(NamedTuple):
    agent_id: str
    environment: str
    recency: tuple[int, str, int]
    size: int
    session: Session


class Survey:
    """Reads the files once, profiling all sessions and keeping the latest of each kind.

    It keeps a held-out session only if the wanted ones are `named`, or if it was given just one
    file, which holds no other session and so names that one.
    """

    def __init__(
        self,
        paths: list[Path],
        wanted: Callable[[Session], bool] = lambda _: True,
        *,
        named: bool = False,
    ) -> None:
        files = SessionFiles(paths)
        self.profile = Profile()
        self._kept: list[_Kept] = []
        self._held_out = 0
        held_out: Session | None = None
        groups: dict[tuple[str, str], int] = {}
        added = added_bytes = 0
        with progress("sessions") as show:
            for session in files:
                self.profile.add(session)
                show(self.profile.sessions)
                if not wanted(session):
                    continue
                if not named and is_held_out(session.session_id):
                    self._held_out, held_out = self._held_out + 1, session
                    continue
                group = session.agent_id, session.environment
                place = groups.setdefault(group, len(groups))
                recency = -place, session.ended_at, self.profile.sessions
                self._kept.append(_Kept(*group, recency, size := len(session.to_json()), session))
                added, added_bytes = added + 1, added_bytes + size
                if added > LOOKED_AT or added_bytes > LOOKED_AT_BYTES:
                    self._kept, added, added_bytes = self._latest(), 0, 0
        if held_out and self.profile.sessions == len(paths) == 1 and not paths[0].is_dir():
            self._kept = [_Kept(held_out.agent_id, held_out.environment, (0, "", 0), 0, held_out)]
            self._held_out = 0
        self.exit_code = files.exit_code
        if not self.profile.sessions:
            raise typer.Exit(Exit.BAD_INPUT)

    def candidates(self, count: int, agent_id: str = "", environment: str = "") -> Candidates:
        """Return the recent sessions of an agent and environment, to choose `count` among."""
        latest = [kept.session for kept in self._latest(agent_id, environment)]
        return Candidates(latest, count, self._held_out)

    def _latest(self, agent_id: str = "", environment: str = "") -> list[_Kept]:
        fitting = [
            kept
            for kept in sorted(self._kept, key=lambda each: each.recency, reverse=True)
            if agent_id in ("", kept.agent_id) and environment in ("", kept.environment)
        ]
        return latest_of_each(fitting, lambda each: each.size, TRY_OUT_SESSIONS)

    def work[R](self, task: Callable[[AuthoringContext], Awaitable[R]]) -> R:
        """Run an authoring task with jails, a checker process and these sessions."""

        async def recent(agent_id: str, environment: str) -> Candidates:
            return self.candidates(DRAFT_SESSIONS, agent_id, environment)

        with Checker() as checker:

            async def use_checker[T](job: Callable[[Checker], T]) -> T:
                return await asyncio.to_thread(job, checker)

            def start(runner: Runner) -> Awaitable[R]:
                return task(AuthoringContext(runner, use_checker, self.profile, recent))

            return with_runner(start)


def configured_model() -> Model | None:
    """Return the model that the settings name, if any. Exit if the settings are invalid."""
    try:
        return Model.configured(load(ModelSettings))
    except CannotStart as error:
        fail(Exit.BAD_INPUT, error)


def eval_file(path: Path) -> EvalFile:
    """Read one eval file, or exit with the reason why it cannot be read."""
    if isinstance(file := read_eval_file(path), Unreadable):
        fail(Exit.BAD_INPUT, file)
    return file


def save(file: EvalFile, sources: dict[str, str]) -> bool:
    """Write new sources into an eval file, and tell whether that worked. If not, say why."""
    try:
        rewrite(file.path, sources)
    except OSError as error:
        say(f"{file.path}: cannot write it: {error.strerror}")
        return False
    return True


def show_try_out(file: EvalFile, tried: TryOut, *, as_data: bool = False) -> Exit:
    """Print a try-out and return its exit code. With `as_data`, the table goes to stdout."""
    for problem in [*tried.problems, *file.test_problems]:
        say(described(file, problem))
    with redirect_stdout(sys.stdout if as_data else sys.stderr):
        with Table("tried on", "status", "time", "result") as table:
            for run in tried.runs + tried.edge_runs:
                table.add(run.session_id, run.status, f"{run.duration_ms:,.0f} ms", outcome(run))
    if tried.looked_at:
        looked_at = counted(tried.looked_at, "session")
        say(f"Looked at {looked_at}: {tried.counts_in_words}.")
    for note in tried.notes:
        say(note)
    return Exit.FINE if tried.ok and not file.test_problems else Exit.REFUSED_OR_FAILED
