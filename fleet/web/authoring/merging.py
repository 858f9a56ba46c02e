"""Works a drafted eval into the form, and keeps what its author wrote and did not ask to change."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from difflib import unified_diff
from typing import Any

from fleet.web.authoring.snapshot import BLANK, TITLES, WHAT_RUNS, Snapshot, Texts, texts_of
from sandbox.evals.eval import Eval

OWN_CONDITION = "own_condition"  # In `drafted`, the author's part of a joined condition.


@dataclass(frozen=True)
class Change:
    """Holds new text for some fields, and what the form then knows of where it came from."""

    label: str
    texts: Texts
    origin: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Merged:
    """Holds the fields after a draft, and those of them that the next draft may replace.

    `own_condition` says what became of a condition that the author wrote, if the draft has one too.
    """

    texts: Texts
    drafted: Texts
    kept: list[str]
    condition: str
    own_condition: str = ""


def merged(now: Snapshot, draft: Mapping[str, Any]) -> Merged:
    """Take a draft's code, and each of its other fields for which the author has written none."""
    new = BLANK | texts_of(draft)
    texts = {name: new[name] for name in ("result", "language", "code")}
    kept = []
    for name in "name", "key", "labels":
        if not _written_by_author(now, name):
            texts[name] = new[name]
        elif now.texts[name] != new[name]:
            kept.append(name)
    if "key" in kept:  # The code must lead with a result that has the eval's key.
        own_key = now.texts["key"].strip()
        old_key = rf"""(["']){re.escape(new["key"])}\1(?=\s*:)"""
        texts["code"] = re.sub(old_key, lambda _: f'"{own_key}"', texts["code"])
    own = now.drafted.get(OWN_CONDITION, "")
    if _written_by_author(now, "condition"):
        own = now.texts["condition"]
    elif not now.texts["condition"].strip():
        own = ""
    texts["condition"], fate = _both(own, new["condition"])
    if own and not fate:
        kept.append("condition")
    return Merged(texts, texts | {OWN_CONDITION: own}, kept, new["condition"], fate)


def _written_by_author(now: Snapshot, name: str) -> bool:
    return bool(now.texts[name].strip()) and now.texts[name] != now.drafted.get(name)


def has_own_code(now: Snapshot) -> bool:
    """Tell whether the form holds code that was typed or deployed, and not merely drafted."""
    return _written_by_author(now, "code")


def _both(own: str, drafted: str) -> tuple[str, str]:
    """Return a condition that demands both, and "joined", "kept" or nothing for what was done."""
    if not own or not drafted or _squeezed(own) == _squeezed(drafted):
        return own or drafted, ""
    # A ConditionResult counts as true beside `and`, so there can be only one, and it comes last.
    first, last = sorted((own, drafted), key=lambda each: "ConditionResult" in each)
    if "ConditionResult" in first:
        return own, "kept"
    return f"{_bracketed(first)} and {_bracketed(last)}", "joined"


def _squeezed(condition: str) -> list[str]:
    return re.findall(r"""'[^']*'|"[^"]*"|\w+|\S""", condition)


def _bracketed(condition: str) -> str:
    if "#" in condition or "\n" in condition.strip():
        return f"(\n{condition.strip()}\n)"
    return f"({condition.strip()})"


def next_version(version: str, taken: Collection[str]) -> str:
    """Raise the last number in a version until it is not among those taken."""
    while version in taken:
        raised = re.sub(r"[0-9]+(?=[^0-9]*$)", lambda n: str(int(n[0]) + 1), version)
        version = raised if raised != version else f"{version}.1"
    return version


def differences(old: Mapping[str, str], new: Mapping[str, str]) -> str:
    """Return a unified diff of the fields that both have."""
    return "\n".join(
        line
        for name, title in TITLES.items()
        if name in old and name in new
        for line in unified_diff(
            old[name].splitlines(), new[name].splitlines(), title, title, lineterm=""
        )
    )


def version_differences(old: Eval, new: Eval) -> str:
    """Return a unified diff of all that decides what two versions' runs give."""

    def what_runs(eval_: Eval) -> Texts:
        fields = {name: getattr(eval_, name) for name in WHAT_RUNS}
        return texts_of(fields | {"timeout_seconds": eval_.timeout})

    return differences(what_runs(old), what_runs(new))
