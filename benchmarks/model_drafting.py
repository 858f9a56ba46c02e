"""Measures how often the configured model drafts rightly, with no recipe to fall back on.

python -m benchmarks.model_drafting RESULTS.jsonl [--descriptions FILE] [--every N]

It takes every Nth description that code can answer, and every Nth that it cannot. Each outcome is
appended to the results at once, and a description that is already there is not asked again.
`benchmarks.drafting` says what makes a draft right.
"""

import argparse
import json
from collections import Counter
from functools import partial
from pathlib import Path
from typing import Any

from authoring.drafting.drafts import Declined, Draft
from authoring.model.client import BadReply, Model, ModelSettings, ModelUnavailable
from authoring.model.drafting import DOUBT, from_model
from authoring.profiles.profile import Profile
from authoring.trials.trying import DRAFT_SESSIONS, AuthoringContext
from benchmarks.drafting import SESSIONS, agrees
from fleet.cli.files.local import with_runner
from sandbox.language.check import check_eval
from sandbox.language.checker import Checker
from sandbox.runs.batch import run_each
from sandbox.runs.runner import Runner
from sandbox.sessions.model import Session

type Row = dict[str, Any]


async def _verdict(context: AuthoringContext, draft: Draft, right: list[str]) -> str:
    if not draft.tried.ok:
        return "fails its try-out"
    codes = [f"EvalResult(score=Score(1), summary=f'{{[({e})][0]!r}}')" for e in right]
    labels = [{"key": "label", "version": "1", "result": "score", "code": code} for code in codes]
    programs: list[Any] = [
        (await context.use_checker(partial(check_eval, each))).program
        for each in [draft.fields, *labels]
    ]
    rows = [runs async for runs in run_each(context.runner, programs, SESSIONS)]
    is_right = any(all(agrees(row[0], row[n]) for row in rows) for n in range(1, len(programs)))
    doubted = any(note.startswith(DOUBT) for note in draft.notes)
    return ("right" if is_right else "wrong") + (", with a doubt" if doubted else "")


async def _outcome(context: AuthoringContext, model: Model, case: Row) -> Row:
    steps: list[str] = []
    row = {"description": case["description"], "answerable": bool(case["right"]), "steps": steps}
    try:
        draft = await from_model(context, model, case["description"], steps.append)
    except (BadReply, ModelUnavailable) as error:
        return row | {"by": "nothing", "verdict": "no answer", "notes": [str(error)]}
    if isinstance(draft, Declined):
        return row | {"by": "nothing", "verdict": "declined", "notes": [draft.reason]}
    return row | {
        "by": "recipe" if draft.recipe else "code",
        "verdict": await _verdict(context, draft, case["right"]),
        "notes": draft.notes,
        "fields": draft.fields,
    }


async def _measure(runner: Runner, model: Model, cases: list[Row], results: Path) -> None:
    async def recent(agent_id: str, environment: str) -> list[Session]:
        return [
            session
            for session in SESSIONS
            if agent_id in ("", session.agent_id) and environment in ("", session.environment)
        ][:DRAFT_SESSIONS]

    async def use_checker(work: Any) -> Any:
        return work(checker)

    with Checker() as checker, results.open("a") as file:
        context = AuthoringContext(runner, use_checker, Profile.of(SESSIONS), recent)
        for case in cases:
            print(json.dumps(await _outcome(context, model, case)), file=file, flush=True)


def _rows(path: Path) -> list[Row]:
    return [json.loads(line) for line in path.read_text().splitlines()]


def main() -> None:
    """Ask for the descriptions that are still missing, and print the counts."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path)
    unseen = Path(__file__).with_name("descriptions") / "unseen.jsonl"
    parser.add_argument("--descriptions", type=Path, default=unseen)
    parser.add_argument("--every", type=int, default=4)
    options = parser.parse_args()
    if not (model := Model.configured(ModelSettings())):
        parser.error("set EVALFLEET_MODEL_URL and EVALFLEET_MODEL_NAME")
    options.results.touch()
    done = {row["description"] for row in _rows(options.results)}
    seen: Counter[bool] = Counter()
    cases = []
    for case in _rows(options.descriptions):
        if seen[bool(case["right"])] % options.every == 0 and case["description"] not in done:
            cases.append(case)
        seen[bool(case["right"])] += 1
    with_runner(partial(_measure, model=model, cases=cases, results=options.results), "session")
    counts = Counter((r["answerable"], r["verdict"], r["by"]) for r in _rows(options.results))
    for (answerable, verdict, by), count in sorted(counts.items(), reverse=True):
        print(f"{count:3} {'answerable' if answerable else 'unanswerable'}: {verdict} ({by})")


if __name__ == "__main__":
    main()
