"""Puts each part of a filter into words."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from fleet.core.filters.fields import ANY_EVAL, Filter, ScoreFilter


def parts(wanted: Filter) -> Iterator[tuple[str, Filter]]:
    """Give each part in words, with the filter that is left without it.

    The window and the search are not among them, since they have fields of their own.
    """
    if wanted.session_ids:
        yield f"Session: {_any_of(wanted.session_ids)}", replace(wanted, session_ids=())
    if wanted.agent_id:
        yield f"Agent: {wanted.agent_id}", replace(wanted, agent_id="")
    if wanted.environments:
        yield f"Environment: {_any_of(wanted.environments)}", replace(wanted, environments=())
    for name in dict(wanted.attributes):
        values = [value for each, value in wanted.attributes if each == name]
        others = [pair for pair in wanted.attributes if pair[0] != name]
        yield f"{name}: {_any_of(values)}", replace(wanted, attributes=others)
    for name in wanted.lacks:
        yield f"No {name}", replace(wanted, lacks=_without(wanted.lacks, name))
    if wanted.status:
        yield f"Status: {wanted.status}", replace(wanted, status="")
    for each in wanted.score_filters:
        yield _range(each), replace(wanted, score_filters=_without(wanted.score_filters, each))
    for pair in wanted.versions:
        yield f"Run by {'@'.join(pair)}", replace(wanted, versions=_without(wanted.versions, pair))
    if wanted.not_passed:
        yield f"Not passed: {_evals(wanted.not_passed)}", replace(wanted, not_passed=())
    if wanted.failed:
        yield f"Failed to run: {_evals(wanted.failed)}", replace(wanted, failed=())
    if wanted.skipped:
        yield f"Skipped: {_evals(wanted.skipped)}", replace(wanted, skipped=())
    if wanted.unseen:
        yield f"Unseen: {_evals(wanted.unseen)}", replace(wanted, unseen=())
    if wanted.any_evaluation:
        yield "In any evaluation", replace(wanted, any_evaluation=False)
    elif wanted.only_completed and not (wanted.tests_runs or wanted.status):
        yield "Evaluated", replace(wanted, only_completed=False)


def _without[T](items: Sequence[T], unwanted: T) -> list[T]:
    return [each for each in items if each != unwanted]


def _any_of(names: Sequence[str]) -> str:
    return " or ".join(name or "(empty)" for name in names)


def _evals(names: Sequence[str]) -> str:
    return "any eval" if ANY_EVAL in names else _any_of(names)


def _range(wanted: ScoreFilter) -> str:
    low, high = (f"{bound or 0:,}".removesuffix(".0") for bound in (wanted.low, wanted.high))
    name = f"{wanted.name} ({wanted.unit or wanted.kind})" if wanted.kind else wanted.name
    if wanted.low is None:
        return f"Has {name}" if wanted.high is None else f"{name} ≤ {high}"
    if wanted.high is None:
        return f"{name} ≥ {low}"
    return f"{name} = {low}" if wanted.low == wanted.high else f"{name} from {low} to {high}"
