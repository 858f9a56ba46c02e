"""Measures how often the configured drafter is right, declines, or is wrong.

python -m benchmarks.drafting [--show] [FILE...]

The descriptions are model-written and model-labelled. Each label lists expressions for the value
that a right eval gives on a session ("skip" if it must be skipped, None if anything will do), and
is empty where code cannot answer. Drafts and labels both run in jails, on synthetic sessions. A
declined description counts as "suggested" if one of the offered commands is right as it stands.
"""

import argparse
import ast
import json
import math
from collections import Counter
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from authoring.drafting.draft import draft
from authoring.drafting.drafts import Declined
from authoring.model.client import Model, ModelSettings
from authoring.profiles.profile import Profile
from authoring.recipes.catalog import BadRecipe, new_eval
from authoring.trials.trying import DRAFT_SESSIONS, AuthoringContext
from examples import synthetic
from fleet.cli.files.local import with_runner
from sandbox.evals.eval import Program
from sandbox.language.check import check_eval
from sandbox.language.checker import Checker
from sandbox.runs.batch import run_each
from sandbox.runs.run import Run
from sandbox.runs.runner import Runner
from sandbox.sessions.model import Session
from sandbox.sessions.parse import session_from_document

SESSIONS = [session_from_document(synthetic.session(number)) for number in range(40)]


def agrees(run: Run, label: Run) -> bool:
    """Tell whether a draft gave on a session what its label says."""
    if label.summary is None:
        raise ValueError(f"a label failed: {label.error_message}")
    expected = ast.literal_eval(label.summary)
    if expected is None or expected == "skip":
        return expected is None or run.status == "skipped"
    return bool(run.results) and math.isclose(run.results[0].number, expected, abs_tol=1e-9)


async def _verdict(context: AuthoringContext, checker: Checker, case: dict[str, Any]) -> str:
    outcome = await draft(context, Model.configured(ModelSettings()), case["description"])
    if not isinstance(outcome, Declined):
        return "right" if await _is_right(context, checker, outcome.fields, case) else "wrong"
    for each in outcome.nearest:
        with suppress(BadRecipe):
            if await _is_right(context, checker, new_eval(each.name, each.texts).fields, case):
                return "suggested"
    return "declined"


async def _is_right(
    context: AuthoringContext, checker: Checker, fields: dict[str, Any], case: dict[str, Any]
) -> bool:
    labels = [f"EvalResult(score=Score(1), summary=f'{{[({e})][0]!r}}')" for e in case["right"]]
    evals = [{"key": "label", "version": "1", "result": "score", "code": code} for code in labels]
    programs: list[Any] = [check_eval(each, checker).program for each in [fields, *evals]]
    if not (labels and isinstance(programs[0], Program)):
        return False
    rows = [runs async for runs in run_each(context.runner, programs, SESSIONS)]
    return any(all(agrees(row[0], row[n]) for row in rows) for n in range(1, len(programs)))


async def _measure(runner: Runner, name: str, lines: list[str], show: bool) -> None:
    async def recent(*_: str) -> list[Session]:
        return SESSIONS[:DRAFT_SESSIONS]

    async def use_checker(work: Any) -> Any:
        return work(checker)

    counts: dict[bool, Counter[str]] = {True: Counter(), False: Counter()}
    with Checker() as checker:
        context = AuthoringContext(runner, use_checker, Profile.of(SESSIONS), recent)
        for case in map(json.loads, lines):
            verdict = await _verdict(context, checker, case)
            counts[bool(case["right"])][verdict] += 1
            if show and verdict != ("right" if case["right"] else "declined"):
                print(f"  {verdict}: {case['description']}")
    yes, no = counts[True], counts[False]
    wrong, total = yes["wrong"] + no["wrong"], yes.total() + no.total()
    print(
        f"{name}: of {yes.total()} answerable, {yes['right']} right"
        f" ({yes['right'] / yes.total():.0%}), {yes['declined'] + yes['suggested']} declined"
        f" ({yes['suggested']} with a right command), {yes['wrong']} wrong;"
        f" of {no.total()} unanswerable, {no['declined']} declined, {no['wrong']} wrong;"
        f" wrong in all {wrong / total:.1%}"
    )


def main() -> None:
    """Draft from each file of descriptions, and print the counts."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path)
    parser.add_argument("--show", action="store_true", help="name each miss")
    options = parser.parse_args()
    for path in options.files or sorted(Path(__file__).with_name("descriptions").iterdir()):
        lines = path.read_text().splitlines()
        with_runner(partial(_measure, name=path.stem, lines=lines, show=options.show), "session")


if __name__ == "__main__":
    main()
