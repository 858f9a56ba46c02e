"""Compares the rate of function evals that use `re` and `json` with that of expressions.

python -m benchmarks.functions
"""

import statistics
import sys
import tempfile
from pathlib import Path

from benchmarks import workload
from benchmarks.side_by_side import SESSIONS, command, row
from sandbox.evals.eval import Eval
from sandbox.evals.files import toml_text

_ROUNDS = 5
_EXPRESSION = """EvalResult(metrics={"KEY": len([
    c for c in session.tool_calls if c.arguments and c.arguments["query"] in ("order", "refund")
])})"""
_FUNCTION = """
import json
import re

def evaluate(session):
    pattern = re.compile(r'"query": "(order|refund)"')
    return len(pattern.findall(json.dumps([c.arguments for c in session.tool_calls])))
"""


def _write(folder: Path, evals: list[Eval]) -> str:
    folder.mkdir()
    for each in evals:
        (folder / f"{each.key}.toml").write_text(toml_text(vars(each)))
    return str(folder)


def main() -> None:
    """Time whole `evalfleet run` commands in turn, and check that their answers agree."""
    keys = [f"e{number}" for number in range(20)]
    expressions = [Eval(key, "1", "metric", _EXPRESSION.replace("KEY", key)) for key in keys]
    functions = [Eval(key, "1", "metric", _FUNCTION, language="function") for key in keys]
    with tempfile.TemporaryDirectory() as name:
        folders = _write(Path(name, "a"), expressions), _write(Path(name, "b"), functions)
        for isolation, count in SESSIONS.items():
            sessions, shares, rates = workload.write(Path(name), 0, count)[1:], [], []
            for _ in range(_ROUNDS):
                before, after = (command([each, *sessions], isolation) for each in folders)
                if before[2] != after[2]:
                    sys.exit("the answers differ")
                shares.append(before[0] / after[0])
                rates.append(len(keys) * count / after[0])
            share = f"{statistics.median(shares):.0%} ({min(shares):.0%} to {max(shares):.0%})"
            rate = f"{statistics.median(rates):,.0f} runs/s"
            row(f"functions, --isolation {isolation}", rate, f"{share} of expressions")


if __name__ == "__main__":
    main()
