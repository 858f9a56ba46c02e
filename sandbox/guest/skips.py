"""Decides that a run is skipped: its condition says no, or it reads what was not recorded.

A function may also skip by returning a `ConditionResult`. `sandbox.runs.skips` reads the answer.
"""

from sandbox.guest.results import ConditionResult, InvalidResult

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import CodeType

# The unrecorded facts that the current run has reached for.
facts_missed: list[str] = []


class NotRecorded(BaseException):
    """Ends a run that read a fact which the session's source does not show.

    A generator that is collected drops any exception, so the fact is also kept in `facts_missed`.
    """

    def __init__(self, fact: str) -> None:
        facts_missed.append(fact)


def skip_by_condition(
    test: "CodeType", scope: "CodeType | None", evaluate: "Callable[[CodeType], object]"
) -> dict[str, str] | None:
    """Return the answer for a session that the condition turns down, or None if it applies.

    `scope` is the part of the condition that reads only the agent and the environment.
    """
    verdict = evaluate(test)
    if isinstance(verdict, bool):
        verdict = ConditionResult(verdict)
    if not isinstance(verdict, ConditionResult):
        raise InvalidResult(
            "a condition must give True, False or a ConditionResult, not a value of type"
            f" {type(verdict).__name__}; wrap it in bool(...)"
        )
    if verdict.applicable:
        return None
    try:
        out_of_scope = scope is not None and not evaluate(scope)
    except Exception:  # A part may raise when it is run without the parts that guard it.
        out_of_scope = False
    return {"reason_code": verdict.reason_code, "by": "scope" if out_of_scope else "condition"}
