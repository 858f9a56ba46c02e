"""Proves that this machine can run an eval."""

import marshal
from contextlib import nullcontext

from sandbox.evals.eval import Eval, Program
from sandbox.jail.errors import JailUnavailable
from sandbox.jail.handover import SealedSession
from sandbox.runs.runner import Runner
from sandbox.sessions.model import Session

_CODE = "EvalResult(score=Score(len(session.session_id) / 10))"
_TIME = "2026-01-01T00:00:00.000000Z"


async def probe(runner: Runner) -> None:
    """Run a small eval in a real jail. Raises JailUnavailable unless its answer is right."""
    bytecode = marshal.dumps(compile(_CODE, "<code>", "eval"))
    program = Program(Eval("probe", "1", "score", _CODE), None, bytecode)
    session = SealedSession(Session("probe", "", "", _TIME, _TIME, []))
    [run] = await runner.run([program], session, nullcontext)
    if [result.number for result in run.results] != [0.5]:
        raise JailUnavailable(
            f"a jail started but could not run an eval ({run.error_message})",
            "Check the machine's free memory, and that this user may read its Python.",
        )
