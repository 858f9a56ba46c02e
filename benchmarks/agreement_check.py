"""Holds the figures of `evalfleet agreement` against scikit-learn's, and prints them.

python benchmarks/agreement_check.py EVALFLEET SESSIONS EVAL...

EVALFLEET is the command's path, and SESSIONS has evalfleet's own documents with outcomes. This file
imports nothing of the project, so it can run in an environment that has only scikit-learn. Each
eval is checked with all outcomes known, and with most of those of its unflagged sessions hidden.
"""

import importlib
import json
import math
import subprocess
import sys
import tempfile
from collections import Counter
from itertools import compress
from pathlib import Path
from typing import Any

metrics = importlib.import_module("sklearn.metrics")
_COUNTS = "both_passed", "false_alarms", "missed", "caught"


def _ask(*arguments: object) -> list[Any]:
    command = [sys.argv[1], *map(str, arguments), "--isolation", "session", "--json"]
    printed = subprocess.run(command, capture_output=True, text=True, check=False).stdout
    return [json.loads(line) for line in printed.splitlines()]


def _documents(path: Path) -> list[Any]:
    if path.is_file():
        return [json.loads(line) for line in path.read_text().splitlines()]
    return [json.loads(each.read_text()) for each in sorted(path.rglob("*.json"))]


def _outcome(document: Any) -> Any:
    ends = [each["payload"] for each in document["events"] if each["event_type"] == "agent_end"]
    return ends[-1].get("outcome") if ends else None


def _rates(bad: list[bool], flagged: list[bool], weights: list[float]) -> dict[str, float]:
    given = {"sample_weight": weights, "zero_division": math.nan}
    return {
        "precision": metrics.precision_score(bad, flagged, **given),
        "recall": metrics.recall_score(bad, flagged, **given),
        "kappa": metrics.cohen_kappa_score(bad, flagged, sample_weight=weights),
    }


def _hold(found: Any, bad: list[bool], flagged: list[bool], weights: list[float]) -> None:
    counts = metrics.confusion_matrix(bad, flagged, labels=[False, True]).ravel()
    expected = _rates(bad, flagged, weights) | dict(zip(_COUNTS, counts, strict=True))
    if "failure_rate" in found:
        expected["failure_rate"] = sum(compress(weights, bad)) / sum(weights)
    for name, value in expected.items():
        if not (math.isnan(value) if found[name] is None else abs(found[name] - value) < 1e-9):
            sys.exit(f"{name} is {found[name]}, but scikit-learn gives {value}")


def _check(path: str, documents: list[Any], folder: Path) -> str:
    def written(known: dict[str, str]) -> Path:
        labelled = (
            each | {"attributes": {"truth": known.get(each["session_id"])}} for each in documents
        )
        (file := folder / "sessions.jsonl").write_text("\n".join(map(json.dumps, labelled)))
        return file

    every = {each["session_id"]: _outcome(each) for each in documents}
    runs = _ask("run", path, "--sessions", written(every))
    results = {run["session_id"]: run["results"] for run in runs if run["results"]}
    said = {id_: {r["bool_value"] for r in own} - {None} for id_, own in results.items()}
    verdicts = {id_: False in own for id_, own in said.items() if own}
    few = {id_: every[id_] for n, id_ in enumerate(results) if verdicts.get(id_) or n % 3 == 0}
    for known in few, every:
        [found] = _ask("agreement", path, "--sessions", written(known), "--against", "truth")
        ids = [id_ for id_ in results if id_ in known]
        sizes, reviews = Counter(map(verdicts.get, results)), Counter(map(verdicts.get, ids))
        weights = [sizes[verdicts.get(id_)] / reviews[verdicts.get(id_)] for id_ in ids]
        bad = [known[id_] != "success" for id_ in ids]
        if verdicts:
            _hold(found, bad, [verdicts[id_] for id_ in ids], weights)
        for each in found["thresholds"]:
            sign = 1 if each["flags"] == "below" else -1
            numbers = (results[id_][0]["numeric_value"] for id_ in ids)
            _hold(each, bad, [sign * n < sign * each["threshold"] for n in numbers], weights)
    names = *_COUNTS[::-1], "scored", "bad_left_out", "precision", "recall", "kappa"
    shown = " ".join(f"{name}={found[name]:.3g}" for name in names if found[name] is not None)
    return f"{found['eval_key']}: {shown}; {len(found['thresholds'])} thresholds"


def main() -> None:
    """Check each eval, and exit at the first figure that differs."""
    documents = list(filter(_outcome, _documents(Path(sys.argv[2]))))
    print(len(documents), "sessions:", dict(Counter(map(_outcome, documents))))
    with tempfile.TemporaryDirectory() as folder:
        for path in sys.argv[3:]:
            print(_check(path, documents, Path(folder)), flush=True)


if __name__ == "__main__":
    main()
