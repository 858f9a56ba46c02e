"""The evals and sessions that the benchmarks share. The evals keep to the portable core."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from examples import synthetic
from sandbox.evals.eval import Eval
from sandbox.evals.files import toml_text

_USES, _RESULTS, _RESPONSES = (
    f'session.events_of_type("{name}")' for name in ("tool_use", "tool_result", "model_response")
)
# Each reads one event type. {n} makes every eval's answer its own.
_VALUES = [
    f'len([e for e in {_RESULTS} if e.payload.get("error")]) + {{n}}',
    f'len(set([e.payload.get("tool_name") for e in {_USES}])) + {{n}}',
    f'sum([e.payload.get("output_tokens", 0) for e in {_RESPONSES}]) + {{n}}',
    f'max([e.payload.get("duration_ms", 0) for e in {_RESULTS}] + [{{n}}])',
    f'len([e for e in {_RESPONSES} if "sorry" in e.payload.get("content", "").lower()]) + {{n}}',
]
LARGE_EVENTS = 23_500  # about 13 MiB


def value_source(number: int) -> str:
    """Return the expression that gives one eval's value."""
    return _VALUES[number % len(_VALUES)].format(n=number)


def evals(count: int = 20) -> list[Eval]:
    """Return so many metric evals, each with an answer of its own."""
    return [
        Eval(f"e{n}", "1", "metric", f'EvalResult(metrics={{"e{n}": {value_source(n)}}})')
        for n in range(count)
    ]


def sessions(count: int, events: int = 200) -> Iterable[dict[str, Any]]:
    """Yield synthetic session documents."""
    return (synthetic.session(number, events=events) for number in range(count))


def write(folder: Path, eval_count: int, session_count: int, events: int = 200) -> list[str]:
    """Write evals and sessions to files, and return the arguments for `evalfleet run`."""
    (place := folder / f"{eval_count}-{session_count}-{events}").mkdir(exist_ok=True)
    for each in evals(eval_count):
        (place / f"{each.key}.toml").write_text(toml_text(vars(each)))
    with (place / "sessions.jsonl").open("w") as file:
        file.writelines(json.dumps(each) + "\n" for each in sessions(session_count, events))
    return [str(place), "--sessions", str(place / "sessions.jsonl")]
