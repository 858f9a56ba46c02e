"""Decides which runs are misses, and puts them into words."""

from collections.abc import Mapping
from dataclasses import dataclass
from textwrap import indent

from evalfleet.v1.evals_pb2 import RESULT_KIND_METRIC
from evalfleet.v1.results_pb2 import Result, Run
from evalfleet.v1.sessions_pb2 import ScoreSessionResponse


@dataclass(frozen=True)
class Expected:
    """What a test asks for. An eval that is `named` or bounded must pass, and may not just skip."""

    named: set[str]
    at_least: Mapping[str, float]
    at_most: Mapping[str, float]

    @property
    def bounded(self) -> set[str]:
        """Return the keys that have a bound."""
        return {*self.at_least, *self.at_most}


def report(answer: ScoreSessionResponse, expected: Expected) -> str:
    """Return why the test fails, or nothing if it passes."""
    has_several = len({run.session_id for run in answer.runs}) > 1

    def title(run: Run) -> str:
        return f"{run.eval_key} on {run.session_id}" if has_several else run.eval_key

    parts, passed, missed = [], set(), set()
    for run, excerpt in zip(answer.runs, answer.excerpts, strict=True):
        if miss := _miss(run, expected):
            missed.add(run.eval_key)
            details = filter(None, (run.summary, excerpt.rstrip()))
            parts.append("\n".join([f"{title(run)} {miss}", *(indent(d, "  ") for d in details)]))
        elif run.passed or (run.standing == "scored" and run.eval_key in expected.bounded):
            passed.add(run.eval_key)
    silent = (expected.named | expected.bounded) - passed - missed
    if not (passed or missed):
        parts.append("No eval passed, so nothing was checked.")
        silent |= {run.eval_key for run in answer.runs}
    for key in sorted(silent):
        runs = [run for run in answer.runs if run.eval_key == key]
        parts += [f"{title(run)} {_why_no_verdict(run)}" for run in runs]
        if not runs:
            parts.append(f"{key} has a bound, but is not among the evals that ran.")
    return "\n\n".join([*parts, *answer.notes]) if parts else ""


def safe(text: str) -> str:
    """Return text in which each character that could steer a terminal is shown as its escape."""
    return "".join(c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in text)


def _miss(run: Run, expected: Expected) -> str | None:
    """Say what is wrong with a run, if anything is."""
    if run.standing == "failed":
        return f"could not run ({run.error_code}): {run.error_message}"
    if run.standing == "unseen":
        return f"needs what was not recorded ({run.reason_code}), and unseen is not passed."
    if run.value is None:
        return None
    if refused := [each for each in run.results if _says_no(each)]:
        return "did not pass: " + "; ".join(map(_in_words, refused))
    key = run.eval_key
    # Written with `not`, so that a bound of NaN is never met.
    if key in expected.at_least and not run.value >= expected.at_least[key]:
        return f"is {run.value}, and should be at least {expected.at_least[key]}."
    if key in expected.at_most and not run.value <= expected.at_most[key]:
        return f"is {run.value}, and should be at most {expected.at_most[key]}."
    if run.passed or key in expected.bounded:
        return None
    # A mere measurement judges nothing. A score or a finding does, and must not go unheard.
    if run.results[0].result_kind == RESULT_KIND_METRIC and not run.findings:
        return None
    return _why_no_verdict(run)


def _why_no_verdict(run: Run) -> str:
    if run.standing == "scored":
        return (
            f"is {run.value}, and does not say whether that passes."
            f' Give it a bound, such as at_least={{"{run.eval_key}": 0.8}} or at_most.'
        )
    reason = ": ".join(filter(None, (run.reason_code, run.summary)))
    return f"did not apply ({reason}), and skipped is not passed."


def _says_no(result: Result) -> bool:
    return result.HasField("bool_value") and not result.bool_value


def _in_words(result: Result) -> str:
    number = f" is {result.numeric_value}" if result.HasField("numeric_value") else " is false"
    return result.result_key + number + (f" ({result.reasoning})" if result.reasoning else "")
