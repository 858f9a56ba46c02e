"""Runs two versions of an eval on the same sessions, to find what changes."""

from collections.abc import Callable
from contextlib import aclosing
from dataclasses import replace

from authoring.trials.choosing import PATIENCE_MS, Candidates
from authoring.trials.trying import AuthoringContext, Sessions
from authoring.verdicts.agreement.held_out import is_held_out
from authoring.verdicts.comparison import Comparison, Pair
from sandbox.evals.eval import Program
from sandbox.runs.batch import Running, run_each
from sandbox.runs.runner import JailSlot


async def compare(
    runner: Running,
    old: Program,
    new: Program,
    sessions: Sessions,
    turn: JailSlot | None = None,
    measure: Callable[[Pair], None] | None = None,
) -> Comparison:
    """Run both versions on every session, and return how their runs differ.

    Each pair also goes to `measure`, to be held against what is known. The held-out sessions are
    then counted, but not listed.
    """
    comparison = Comparison()
    async with aclosing(run_each(runner, [old, new], sessions, turn)) as each:
        async for before, after in each:
            pair = Pair(before.session_id, before, after)
            comparison.add(pair, listed=not (measure and is_held_out(pair.session_id)))
            if measure:
                measure(pair)
    return comparison


async def compare_chosen(
    context: AuthoringContext, old: Program, new: Program, candidates: Candidates, most: int
) -> Comparison:
    """Compare on the candidates that matter most, passing over those that both versions skip.

    It compares `candidates.count` of them, and goes on to `most` for as long as none has changed.
    """
    ranking, _ = await context.ranking(candidates, old, new)
    comparison, spent_ms = Comparison(), 0.0
    pairs = run_each(context.runner, [old, new], ranking.sessions, context.turn)
    async with aclosing(pairs) as each:
        async for before, after in each:
            comparison.add(Pair(before.session_id, before, after))
            spent_ms += before.duration_ms + after.duration_ms
            if comparison.compared >= (candidates.count if comparison.changed else most):
                break
            if comparison.looked_at >= candidates.count and spent_ms > 2 * PATIENCE_MS:
                break
    return replace(comparison, sessions=comparison.compared, chosen_from=len(candidates.sessions))
