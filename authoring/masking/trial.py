"""Runs an eval on sessions with and without masking, to see whether its verdicts stay the same."""

import asyncio
import secrets
from collections.abc import Iterable
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

from authoring.masking.masker import Masker
from authoring.masking.rules import Rules
from authoring.masking.specimens import Specimen, specimens
from sandbox.evals.eval import Program
from sandbox.jail.handover import SealedSession
from sandbox.runs.run import Result, Run
from sandbox.runs.runner import JailSlot, Runner
from sandbox.sessions.model import Session

_SHAPES = 2  # how many recent sessions get made-up values
_SHAPE_EVENTS = 500


class Difference(NamedTuple):
    """What masking changed for one eval. A metric that only grows or shrinks is no verdict."""

    text: str
    is_verdict: bool


async def difference(
    runner: Runner, program: Program, rules: Rules, recent: list[Session], turn: JailSlot
) -> Difference | None:
    """Return the first change of a verdict, or else of a metric, or None if there is neither."""
    small = (each for each in reversed(recent) if len(each.events) <= _SHAPE_EVENTS)
    shapes = list({each.agent_id: each for each in small}.values())[-_SHAPES:]
    key, lesser = secrets.token_bytes(32), None
    # A made-up session would seldom meet the condition, so the code is also tried without it.
    unconditional = replace(program, condition=None, condition_digest=b"")
    both = [program, unconditional] if program.condition else [program]
    real = (Specimen("a recent session", each) for each in recent)
    made_up = await asyncio.to_thread(list, specimens(rules, program.eval, shapes))
    cases = chain(((each, [program]) for each in real), ((each, both) for each in made_up))
    for (about, session), programs in cases:
        sealed = await asyncio.to_thread(_sealed, session, Masker(rules, key), program.views)
        if not sealed:
            continue
        runs = await asyncio.gather(*(runner.run(programs, each, turn) for each in sealed))
        for raw, masked in zip(*runs, strict=True):
            is_verdict = _outcome(raw, metrics=False) != _outcome(masked, metrics=False)
            where = f"{program.eval.versioned_key} on {about}"
            if not is_verdict and (lost := _lost_categories(raw, masked)):
                return Difference(f"{where}: masking hides its finding {min(lost)}", True)
            if is_verdict or _outcome(raw, metrics=True) != _outcome(masked, metrics=True):
                before, after = _worded(raw, masked), _worded(masked, raw)
                text = f"{where}: {before}, but masked {after}"
                if is_verdict:
                    return Difference(text, True)
                lesser = lesser or Difference(text, False)
    return lesser


def _sealed(session: Session, masker: Masker, views: Iterable[str]) -> list[SealedSession]:
    """Return the session raw and masked, or nothing if masking leaves it as it is."""
    masked = masker.session(session)
    return [] if masked is session else [SealedSession(s, set(views)) for s in (session, masked)]


def _outcome(run: Run, *, metrics: bool) -> object:
    """Without `metrics`, a metric counts only as zero or not, which is found or not found."""

    def number(result: Result) -> float | None:
        value = result.numeric_value
        return value if metrics or result.result_kind != "metric" else bool(value)

    return run.status, [(each.result_key, each.bool_value, number(each)) for each in run.results]


def _lost_categories(raw: Run, masked: Run) -> set[str]:
    """Return the categories of findings that vanish with no other in their place.

    An eval that fails for two reasons keeps its verdict, although it is blind to one of them.
    """
    before, after = ({each.category for each in run.findings} for run in (raw, masked))
    return before - after if after < before and not masked.findings_omitted else set()


def _worded(run: Run, other: Run) -> str:
    """Say how a run differs from the other. The eval's own texts may quote a session."""
    theirs = {(each.result_key, each.bool_value, each.numeric_value) for each in other.results}
    for each in run.results:
        if (each.result_key, each.bool_value, each.numeric_value) not in theirs:
            return f"{each.result_key} is {replace(each, display_value=None, unit=None).shown}"
    return f"its run is {run.status.replace('_', ' ')}"
