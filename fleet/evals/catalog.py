"""An organisation's evals: checking, deploying, and choosing which version is live."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from authoring.masking.rules import Rules
from fleet.core import limits, logs
from fleet.core.access import Caller
from fleet.core.errors import AlreadyExists, Invalid, NotFound, WrongState, quoted
from fleet.core.paging import Page, PageRequest
from fleet.evals.checkers import Checkers
from fleet.evals.masking import MaskingService, check_unchanged
from fleet.evals.programs import Programs
from fleet.records.audit import Action, differences
from fleet.records.evals import EvalVersion
from fleet.store.accounts import audit, keys
from fleet.store.database import Connection, Database
from fleet.store.evals import evals
from fleet.store.sessions import masking
from sandbox.evals.eval import Eval
from sandbox.language.check import Report, check_eval, field_problems
from sandbox.language.problems import Problem, did_you_mean

_CONTENT = "checksum", "result", "language", "timeout"


@dataclass(frozen=True)
class Deployed:
    """What a deploy did. Nothing is `created` if the version was there already."""

    version: EvalVersion
    created: bool
    replaced_version: str
    warnings: list[Problem]


@dataclass
class Catalog:
    """Keeps the deployed versions."""

    database: Database
    checkers: Checkers
    programs: Programs
    masking: MaskingService

    async def check(self, caller: Caller, fields: Mapping[str, Any]) -> Report:
        """Report an eval's problems, and store nothing."""
        organisation = caller.require("evaluations:read")
        return await self.checkers.use(organisation, partial(check_eval, fields))

    async def deploy(
        self, caller: Caller, fields: Mapping[str, Any], expected_revision: str | None = None
    ) -> Deployed:
        """Store a version, and make it the live one of its key.

        With `expected_revision`, the key must still be as the caller saw it: see `revision_of`.
        """
        organisation = caller.require("evals:write", "events:read")
        report = await self.checkers.use(organisation, partial(check_eval, fields))
        if not report.program:
            raise refusal(report.problems)
        eval_ = report.program.eval
        is_new = not await self.database.read(evals.find, organisation, eval_.key, eval_.version)
        rules, said = await self.masking.admit(organisation, report.program if is_new else None)
        deployed = await self.database.write(
            _deploy, caller, eval_, report, expected_revision, rules
        )
        deployed.warnings.extend(Problem("warning", "code", 1, 1, "masking", text) for text in said)
        if deployed.created:
            self.programs.remember(deployed.version.row, eval_, report)
            logs.info("deployed", organisation=organisation, key=eval_.key, version=eval_.version)
        return deployed

    async def get(self, caller: Caller, key: str, version: str = "") -> EvalVersion:
        """Return a version. Without one named, that is the one that was live last."""
        return await self.database.read(existing, caller.require("evaluations:read"), key, version)

    async def page(
        self,
        caller: Caller,
        request: PageRequest,
        *,
        search: str = "",
        enabled: bool | None = None,
        key: str = "",
        current: bool = False,
    ) -> Page[EvalVersion]:
        """List versions, the newest first."""
        organisation = caller.require("evaluations:read")
        which = search, enabled, key, current
        return await self.database.read(evals.page, organisation, request, *which)

    async def update(
        self,
        caller: Caller,
        key: str,
        version: str = "",
        *,
        name: str | None = None,
        labels: Sequence[str] | None = None,
        enabled: bool | None = None,
        sample: float | None = None,
        expected_revision: str | None = None,
    ) -> EvalVersion:
        """Change what is given, and nothing else. Enabling a version disables its key's others.

        With `expected_revision`, the key must still be as the caller saw it: see `revision_of`.
        """
        organisation = caller.require("evals:write")
        changes: dict[str, Any] = {} if name is None else {"name": name}
        changes |= {} if labels is None else {"labels": sorted(labels)}
        if problems := list(field_problems(changes | {"sample": 1 if sample is None else sample})):
            raise refusal(problems)
        tried_with = Rules()
        rules = await self.database.read(masking.current, organisation)
        if enabled and rules:
            stored = await self.database.read(existing, organisation, key, version)
            if not stored.enabled:
                [(_, report)] = (await self.programs.get(organisation, [stored.row])).values()
                tried_with, _ = await self.masking.admit(organisation, report.program)
            version = stored.eval.version

        def update(conn: Connection) -> EvalVersion:
            keys.lock_organisation(conn, organisation)
            found = existing(conn, organisation, key, version)
            _check_unchanged(conn, organisation, key, expected_revision)
            given, switches_on = changes, enabled and not found.enabled
            last_live = existing(conn, organisation, key)
            if switches_on:
                check_unchanged(conn, organisation, tried_with)
                given = _described_since(found, last_live) | changes
            edited = replace(found.eval, **given)
            # A version that is enabled is described even if it is unchanged, so that it counts as
            # the latest description at the next roll-back.
            if edited != found.eval or switches_on:
                evals.describe(conn, organisation, found.row, edited)
            if sample:
                evals.set_sample(conn, organisation, key, sample)
            if switches_on:
                _enable(conn, organisation, key, found.row)
            elif enabled is False and found.enabled:
                evals.set_enabled(conn, organisation, found.row, False)
            updated = existing(conn, organisation, key, found.eval.version)
            _record_update(conn, caller, found, updated, last_live)
            return updated

        return await self.database.write(update)


def revision_of(version: EvalVersion | None) -> str:
    """Return a token that differs whenever a version's state, name, labels or sample do.

    A key's revision is that of its version that was live last, and is empty if it has none.
    """
    if version is None:
        return ""
    eval_ = version.eval
    state = [eval_.key, eval_.version, version.enabled, eval_.name, eval_.labels, eval_.sample]
    return hashlib.sha256(json.dumps(state).encode()).hexdigest()[:16]


def _check_unchanged(conn: Connection, organisation: str, key: str, expected: str | None) -> None:
    if expected is None:
        return
    live = evals.find(conn, organisation, key)
    if revision_of(live) == expected:
        return
    if live is None:
        raise WrongState("stale_revision", f"{key} has no version, so it has no such revision")
    state = "enabled" if live.enabled else "disabled"
    raise WrongState(
        "stale_revision",
        f"someone has changed {key} since you read it, so nothing was done;"
        f" its version {live.eval.version} is now {state}",
    )


def _described_since(version: EvalVersion, last_live: EvalVersion) -> dict[str, Any]:
    """Return the name and labels that the eval was given after this version got its own."""
    if last_live.described_at <= version.described_at:
        return {}
    return {"name": last_live.eval.name, "labels": last_live.eval.labels}


def refusal(problems: Sequence[Problem]) -> Invalid:
    """Return the error for an eval that has these problems."""
    errors = [problem for problem in problems if problem.severity == "error"]
    first = errors[0]
    more = f" (and {len(errors) - 1} more)" if len(errors) > 1 else ""
    message = f"{first.field[:80]}, line {first.line}, column {first.column}: {first.message}{more}"
    return Invalid("invalid_eval", message, problems=errors)


def existing(conn: Connection, organisation: str, key: str, version: str = "") -> EvalVersion:
    """Return a version, or refuse the caller with a suggestion."""
    if found := evals.find(conn, organisation, key, version):
        return found
    known = sorted(evals.keys(conn, organisation))
    if key in known:
        raise NotFound("eval_not_found", f"{key} has no version {quoted(version)}")
    advice = did_you_mean(key, known, "deploy it first")
    raise NotFound("eval_not_found", f"there is no eval {quoted(key)}; {advice}")


def _deploy(
    conn: Connection,
    caller: Caller,
    eval_: Eval,
    report: Report,
    expected_revision: str | None,
    tried_with: Rules,
) -> Deployed:
    organisation = caller.organisation
    keys.lock_organisation(conn, organisation)
    _check_unchanged(conn, organisation, eval_.key, expected_revision)
    if same := evals.find(conn, organisation, eval_.key, eval_.version):
        warnings = report.problems + _redeploy_warnings(same, eval_)
        if eval_.sample:
            evals.set_sample(conn, organisation, eval_.key, eval_.sample)
        updated = existing(conn, organisation, eval_.key, eval_.version)
        _record_update(conn, caller, same, updated, same)
        return Deployed(updated, False, "", warnings)
    check_unchanged(conn, organisation, tried_with)
    warnings = list(report.problems)
    predecessor = evals.find(conn, organisation, eval_.key)
    if predecessor and predecessor.eval.result != eval_.result:
        message = (
            f"version {predecessor.eval.version} gave {predecessor.eval.result} results and this"
            f" one gives {eval_.result} results; the two are never pooled"
        )
        warnings.append(Problem("warning", "result", 1, 1, "result_kind_changed", message))
    row = evals.add(conn, organisation, eval_, report.portable, caller.name)
    _enable(conn, organisation, eval_.key, row)
    if sample := eval_.sample or (predecessor and predecessor.eval.sample):
        evals.set_sample(conn, organisation, eval_.key, sample)
    replaced = predecessor.eval.version if predecessor and predecessor.enabled else ""
    deployed = existing(conn, organisation, eval_.key)
    # The code is left out, because it may quote what its author saw in a session.
    details = _editable(deployed) | {"checksum": eval_.checksum, "replaced_version": replaced}
    given = {name: value for name, value in details.items() if value}
    audit.record(conn, caller, "eval.deploy", f"{eval_.key}@{eval_.version}", given)
    return Deployed(deployed, True, replaced, warnings)


def _editable(version: EvalVersion) -> dict[str, Any]:
    eval_ = version.eval
    return {"name": eval_.name, "labels": list(eval_.labels), "sample": eval_.sample or 1}


def _record_update(
    conn: Connection, caller: Caller, old: EvalVersion, new: EvalVersion, last_live: EvalVersion
) -> None:
    """Put a change of a stored version into the audit trail, unless nothing has changed."""
    details = differences(_editable(old), _editable(new))
    action: Action = "eval.edit"
    if new.enabled and not old.enabled:
        action = "eval.roll_back" if new.row < last_live.row else "eval.enable"
        if last_live.enabled:
            details["replaced_version"] = last_live.eval.version
    elif old.enabled and not new.enabled:
        action = "eval.disable"
    elif not details:
        return
    audit.record(conn, caller, action, f"{new.eval.key}@{new.eval.version}", details)


def _redeploy_warnings(stored: EvalVersion, eval_: Eval) -> list[Problem]:
    old = stored.eval
    if any(getattr(old, name) != getattr(eval_, name) for name in _CONTENT):
        raise AlreadyExists(
            "version_exists",
            f"{eval_.key}@{eval_.version} is already deployed with other content, and a version"
            " never changes; give this one a new version",
        )
    notes = []
    if (old.name, old.labels) != (eval_.name, eval_.labels):
        notes.append(
            ("name", "description_kept", "it keeps its name and labels; edit them instead")
        )
    if not stored.enabled:
        notes.append(("version", "still_disabled", "it stays disabled; enable it to roll back"))
    return [
        Problem("warning", field, 1, 1, code, f"this version is already deployed, so {text}")
        for field, code, text in notes
    ]


def _enable(conn: Connection, organisation: str, key: str, row: int) -> None:
    enabled = evals.enabled_rows(conn, organisation)
    if key in enabled:
        evals.set_enabled(conn, organisation, enabled[key], False)
    elif len(enabled) >= limits.ENABLED_EVALS:
        message = f"at most {limits.ENABLED_EVALS} evals may be enabled; disable one first"
        raise WrongState("too_many_enabled", message)
    evals.set_enabled(conn, organisation, row, True)
