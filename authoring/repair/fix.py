"""Repairs an eval: mechanically first, and then with a model if there is one."""

import difflib
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from authoring.model import prompts
from authoring.model.client import BadReply, Model, ModelUnavailable
from authoring.profiles.profile import Profile
from authoring.repair.formatting import sources_of
from authoring.repair.repairs import repair
from authoring.trials.trying import AuthoringContext, EvalFields, Sessions, TryOut
from sandbox.guest.results import clean_text
from sandbox.language.check import field_problems, language_of
from sandbox.language.checker import Checker, TooComplex

REPAIR_ROUNDS = 3

type Say = Callable[[str], None]


@dataclass(frozen=True)
class Candidate:
    """Holds one attempt at an eval, with its try-out and notes on what was changed."""

    fields: dict[str, Any]
    tried: TryOut
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Fixed:
    """Holds the eval after repair, with what changed in words and as a diff."""

    fields: dict[str, Any]
    changes: list[str]
    diff: str
    tried: TryOut

    def changed_from(self, old: EvalFields) -> dict[str, str]:
        """Return those of condition, code and language that are no longer as in `old`."""
        before = _repairable(old)
        return {k: text for k, text in _repairable(self.fields).items() if text != before.get(k)}


async def fix(
    context: AuthoringContext, model: Model | None, fields: EvalFields, sessions: Sessions
) -> Fixed:
    """Repair the condition and the code. No other field changes, unless the language must.

    `sessions` is iterated once for each try.
    """
    best = await mended(context, fields, sessions)
    if model:
        best = await with_model(context, model, best, sessions, lambda _: None)
    return Fixed(best.fields, best.notes, diff(fields, best.fields), best.tried)


async def mended(context: AuthoringContext, fields: EvalFields, sessions: Sessions) -> Candidate:
    """Apply the mechanical repairs, format what they changed, and try the eval out."""
    changed, changes = await context.use_checker(partial(_repaired, fields, context.profile))
    formatted = await context.format({"language": language_of(fields)} | changed)
    new = {**fields, **changed, **formatted.sources}
    return Candidate(new, await context.try_out(new, sessions), changes)


def _repaired(
    fields: EvalFields, profile: Profile, checker: Checker
) -> tuple[dict[str, str], list[str]]:
    sources = sources_of(fields)
    lead: Any = {name: fields.get(name) for name in ("key", "result")}
    if any(field_problems(sources)):
        return {}, []
    try:
        sound = None if any(field_problems(lead)) else tuple(lead.values())
        repaired, changes = checker.call(
            repair, sources, sound, profile, language_of(fields), checker.function_evals
        )
    except (TooComplex, UnicodeError):
        return {}, []
    return {name: text for name, text in repaired.items() if text != sources.get(name)}, changes


async def with_model(
    context: AuthoringContext, model: Model, start: Candidate, sessions: Sessions, say: Say
) -> Candidate:
    """Return the best of `start` and the model's repairs that pass the check.

    The model is told only provable faults.
    """
    best = latest = start
    trouble = ""
    for number in range(1, REPAIR_ROUNDS + 1):
        if not _has_provable_fault(latest.tried):
            break
        say(f"Repairing, round {number} of {REPAIR_ROUNDS}")
        whole_errors = model.settings.send_error_text
        request = prompts.repair(latest.fields, latest.tried, whole_errors=whole_errors)
        try:
            reply = await model.ask(conversation(context.profile, request), "code")
        except BadReply as error:
            trouble = str(error)
            continue
        except ModelUnavailable as error:
            return replace(best, notes=[*best.notes, f"The model could not help: {error}."])
        trouble = "its answer held no code"
        if sources := sources_of(reply):
            latest = await mended(context, latest.fields | storable(sources), sessions)
            trouble = "its code did no better"
            if any(problem.field in ("code", "condition") for problem in latest.tried.errors):
                trouble = "its code did not pass the check"
            elif latest.tried.badness < best.tried.badness:
                best = replace(latest, notes=[*start.notes, "the model rewrote what failed"])
    if trouble and best is start:
        return replace(best, notes=[*best.notes, f"The model could not help: {trouble}."])
    return best


def _has_provable_fault(tried: TryOut) -> bool:
    """Tell whether the source itself is at fault. Most warnings and broken jails do not count."""
    refused = any(problem.field in ("code", "condition") for problem in tried.faults)
    return refused or any(run.error_code != "sandbox_error" for run in tried.failed_runs)


def conversation(profile: Profile, request: str) -> list[dict[str, str]]:
    """Return the system and user messages that put one request to a model."""
    texts = {"system": prompts.system(profile), "user": request}
    return [{"role": role, "content": clean_text(text, 400_000)} for role, text in texts.items()]


def storable(sources: dict[str, str]) -> dict[str, str]:
    """Return the sources with characters that cannot be stored replaced, and length capped."""
    return {name: clean_text(text, 1_000_000) for name, text in sources.items()}


def _repairable(fields: EvalFields) -> dict[str, str]:
    return {"language": language_of(fields), **sources_of(fields)}


def diff(old: EvalFields, new: EvalFields) -> str:
    """Return a unified diff of two evals' languages, conditions and code."""
    before, after = _repairable(old), _repairable(new)
    return "".join(
        line + "\n"
        for name in ("language", "condition", "code")
        for line in difflib.unified_diff(
            before.get(name, "").splitlines(),
            after.get(name, "").splitlines(),
            name,
            name,
            lineterm="",
        )
    )
