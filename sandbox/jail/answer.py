"""Turns the untrusted bytes that a jail sent into a run."""

import json
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from sandbox import limits
from sandbox.evals.eval import Eval, Program
from sandbox.guest.results import (
    ERROR_MESSAGE_BYTES,
    FINDINGS_PER_RUN,
    NOTE_BYTES,
    SEPARATOR,
    Assertion,
    EvalResult,
    InvalidResult,
    Metric,
    Score,
    check_label,
    clean_text,
    plain_result,
)
from sandbox.jail.errors import JailBroke
from sandbox.language.problems import character_column, excerpt
from sandbox.runs.result_kinds import KINDS
from sandbox.runs.run import Result, Run, RunFinding
from sandbox.runs.skips import skipped_run

_LARGEST_COUNT = 2**31 - 1  # of steps, and of omitted findings


def split_answer(sent: bytes) -> tuple[bytes, float]:
    """Return the answer in what a jail sent, and the seconds that it says the run took."""
    answer, _, nanoseconds = sent.partition(b"\t")
    return answer, int(nanoseconds[:18]) / 1e9 if nanoseconds.isdigit() else 0.0


def read_answer(answer: bytes, program: Program, blank: Run, advice: Mapping[str, str]) -> Run:
    """Return `blank` filled in. Raise JailBroke for what an honest guest would not have sent.

    `advice` says how the session's source would record what it lacks.
    """
    eval_ = program.eval
    try:
        match json.loads(answer):
            case {"result": dict(fields)} as success:
                run = _with_results(blank, _checked_again(fields), eval_)
                if "findings" in success and not run.failed:
                    return _with_findings(run, **success["findings"])
                return run
            case {"reason_code": _} | {"unrecorded": _} as skip:
                return skipped_run(blank, skip, advice)
            case {"error_code": "memory_limit"}:
                size = limits.MEMORY_BYTES // limits.MIB
                return failed(blank, "memory_limit", f"the eval needed more than {size} MiB")
            case {
                "error_code": "eval_error" | "condition_error" | "invalid_result" as code,
                "message": str(message),
                "place": None | [int(), int()] as place,
            }:
                field = "condition" if code == "condition_error" else "code"
                where = _where(field, getattr(eval_, field) or "", *place) if place else ""
                if code == "invalid_result" and (
                    key := program.result_keys.get(tuple(place or ()))
                ):
                    message = f"the result {key!r}: {message}"
                return failed(blank, code, message + where)
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError, InvalidResult):
        pass
    raise JailBroke("the jail's answer was malformed")


def failed(blank: Run, error_code: str, message: str) -> Run:
    """Return `blank` as a failed run, or as a timed-out one for "eval_timeout"."""
    return replace(
        blank,
        status="timed_out" if error_code == "eval_timeout" else "failed",
        error_code=error_code,
        error_message=clean_text(message, ERROR_MESSAGE_BYTES),
    )


def _where(field: str, source: str, line: int, offset: int) -> str:
    column = character_column(source, line, offset)
    return f" ({field}, line {line}, column {column})\n{excerpt(source, line, column)}"


def _checked_again(fields: dict[str, Any]) -> dict[str, Any]:
    parts: dict[str, Any] = {
        "score": None if fields["score"] is None else Score(**fields["score"]),
        "metrics": {key: Metric(**entry) for key, entry in fields["metrics"].items()},
        "assertions": {key: Assertion(**entry) for key, entry in fields["assertions"].items()},
    }
    return plain_result(EvalResult(**fields | parts))


def _with_findings(run: Run, steps: str, categories: str, notes: str, omitted: int) -> Run:
    """Add the findings, which are checked again. Step 0 stands for the whole session."""
    numbers = list(map(int, steps.split()))
    counts = [*numbers, omitted]
    is_sound = type(omitted) is int and 0 <= min(counts) <= max(counts) <= _LARGEST_COUNT
    if not is_sound or len(numbers) > FINDINGS_PER_RUN:
        raise ValueError("these are not the numbers of steps")
    each_category = categories.split(SEPARATOR)
    for category in set(each_category):
        check_label(category, "a category")
    findings = [
        RunFinding(number or None, category, clean_text(note, NOTE_BYTES))
        for number, category, note in zip(
            numbers, each_category, notes.split(SEPARATOR), strict=True
        )
    ]
    return replace(run, findings=findings, findings_omitted=omitted)


def _with_results(blank: Run, plain: dict[str, Any], eval_: Eval) -> Run:
    entries = [(eval_.key, "score", plain["score"])] if plain["score"] else []
    entries += [(key, "metric", entry) for key, entry in plain["metrics"].items()]
    entries += [(key, "assertion", entry) for key, entry in plain["assertions"].items()]
    results: dict[str, Result] = {}
    for key, kind, entry in sorted(entries, key=lambda entry: entry[0] != eval_.key):
        if key in results:
            return failed(blank, "invalid_result", f"the result key {key!r} is used twice")
        results[key] = Result(
            result_key=key,
            result_kind=kind,  # type: ignore[arg-type]
            numeric_value=entry.get("value"),
            bool_value=entry.get("passed"),
            unit=entry.get("unit") or None,
            display_value=entry.get("display_value"),
            description=entry["description"],
            reasoning=plain["reasoning"] if key == eval_.key else None,
            labels=list(plain["labels"]),
        )
    if eval_.key not in results or results[eval_.key].result_kind != eval_.result:
        needed = KINDS[eval_.result].leading(eval_.key)
        message = f"{eval_.key} is declared as {eval_.result!r}, so its EvalResult needs {needed}"
        return failed(blank, "invalid_result", message)
    return replace(blank, results=list(results.values()), summary=plain["summary"])
