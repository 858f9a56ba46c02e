"""Works out what deploying some files would change on a server, and carries that out."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Literal

import evalfleet
from fleet.cli.files.check import described
from fleet.core import limits
from fleet.grpc.messages import eval_fields, eval_message, problem_of
from sandbox.evals.eval import Eval
from sandbox.evals.files import EvalFile
from sandbox.figures import exactly

type EvalsInFiles = list[tuple[EvalFile, Eval]]


@dataclass(frozen=True)
class DeployAction:
    """Says what is to be done about one version, and which live version it takes the place of."""

    eval: Eval
    kind: Literal["deploy", "enable", "edit", "keep"]
    replaced_version: str = ""
    edits: dict[str, Any] = field(default_factory=dict)  # Of its name, labels and sample.
    enabled: bool = True


@dataclass
class DeployPlan:
    """Holds the actions, why any file has none, and the live versions that no file speaks of."""

    actions: list[DeployAction] = field(default_factory=list)
    refusals: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    left_alone: list[str] = field(default_factory=list)


def conflicts(wanted: EvalsInFiles) -> Iterator[str]:
    """Name the files that disagree about a key, of which a sync could follow only one."""
    first: dict[str, tuple[EvalFile, Eval]] = {}
    for file, eval_ in wanted:
        other_file, other = first.setdefault(eval_.key, (file, eval_))
        if other.version != eval_.version:
            yield (
                f"{file.path}: error: it gives {eval_.key} the version {eval_.version}, and"
                f" {other_file.path} gives it {other.version}; only one can be enabled"
            )
        elif other != eval_:
            yield f"{file.path}: error: {other_file.path} holds another {eval_.versioned_key}"


def make_plan(client: evalfleet.Client, wanted: EvalsInFiles, *, sync: bool) -> DeployPlan:
    """Ask the server all that could refuse a file, and change nothing."""
    plan = DeployPlan()
    enabled = {each.eval.key: each.eval.version for each in client.list_evals(enabled=True)}
    keys = {eval_.key for _, eval_ in wanted}
    plan.left_alone = [f"{key}@{enabled[key]}" for key in sorted(enabled.keys() - keys)]
    planned: dict[str, Eval] = {}
    for file, eval_ in wanted:
        if sync and eval_.versioned_key in planned:
            continue
        stored = planned.get(eval_.versioned_key) or _stored(client, eval_.key, eval_.version)
        action = _action_for(eval_, stored, enabled.get(eval_.key, ""), sync=sync)
        refusals = list(_refusals(client, file, eval_, stored))
        if action.enabled and eval_.key not in enabled and len(enabled) >= limits.ENABLED_EVALS:
            message = f"at most {limits.ENABLED_EVALS} evals may be enabled; disable one first"
            refusals.append(f"{file.path}: error: {message}")
        if refusals:
            plan.refusals += refusals
            continue
        last = _stored(client, eval_.key)
        if sync and last and last.sample and last.sample < 1 and not eval_.sample:
            plan.warnings.append(
                f"{file.path}: warning: it gives no sample, so {eval_.key} keeps the server's"
                f" sample of {exactly(last.sample)}; write `sample = 1` to score every session"
            )
        if action.kind in ("deploy", "enable"):
            if last and last.result != eval_.result:
                plan.warnings.append(
                    f"{file.path}: warning: version {last.version} gave {last.result} results and"
                    f" this one gives {eval_.result} results; the two are never pooled"
                )
            enabled[eval_.key] = eval_.version
        planned[eval_.versioned_key] = eval_
        plan.actions.append(action)
    # Deploying needs more permissions than enabling, so a key that lacks one fails at the start.
    plan.actions.sort(key=lambda action: sync and action.kind != "deploy")
    return plan


def carry_out(client: evalfleet.Client, action: DeployAction) -> None:
    """Make the change that an action of a sync describes."""
    eval_ = action.eval
    if action.kind == "deploy":
        client.deploy(eval_message(eval_))
    elif action.kind != "keep":
        # Enabling would take over the name and labels of the version that it replaces.
        client.update_eval(eval_.key, eval_.version, enabled=True, **_description(eval_))


def _stored(client: evalfleet.Client, key: str, version: str = "") -> Eval | None:
    try:
        return Eval(**eval_fields(client.get_eval(key, version).eval))
    except evalfleet.Error as error:
        if error.reason != "eval_not_found":
            raise
        return None


def _action_for(eval_: Eval, stored: Eval | None, live_version: str, *, sync: bool) -> DeployAction:
    if not stored:
        return DeployAction(eval_, "deploy", live_version)
    is_live = live_version == eval_.version
    now = vars(stored) | {"sample": stored.sample or 1}
    edits = {
        name: value
        for name, value in _description(eval_).items()
        if value != now[name] and (sync or name == "sample")
    }
    if sync and not is_live:
        return DeployAction(eval_, "enable", live_version, edits)
    return DeployAction(eval_, "edit" if edits else "keep", edits=edits, enabled=is_live)


def _description(eval_: Eval) -> dict[str, Any]:
    """Return what the file gives of the fields that are no part of the version."""
    return {name: value for name in ("name", "labels", "sample") if (value := getattr(eval_, name))}


def _refusals(
    client: evalfleet.Client, file: EvalFile, eval_: Eval, stored: Eval | None
) -> Iterator[str]:
    for problem in map(problem_of, client.check(eval_message(eval_)).problems):
        if problem.severity == "error":
            yield described(file, problem)
    if stored and _content(stored) != _content(eval_):
        yield (
            f"{file.path}: error: {eval_.versioned_key} is already deployed with other content,"
            " and a version never changes; give this one a new version"
        )


def _content(eval_: Eval) -> tuple[object, ...]:
    return eval_.checksum, eval_.result, eval_.language, eval_.timeout
