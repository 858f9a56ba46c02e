"""Choosing what an organisation masks, without letting that change any eval's verdict."""

import asyncio
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

from cachetools import LRUCache

from authoring.masking.forms import kinds_of, placeholders_in
from authoring.masking.masker import Masker, TooMuchToMask
from authoring.masking.rules import BadRules, OwnPattern, Rules
from authoring.masking.specimens import example_of
from authoring.masking.trial import Difference, difference
from fleet.core.access import Caller
from fleet.core.encryption import HOW_TO_SET, WRONG_KEY
from fleet.core.errors import Invalid, Unavailable, WrongState
from fleet.core.fairness import Shares, Turns
from fleet.core.filters.fields import Filter
from fleet.evals.programs import Programs
from fleet.records.audit import differences
from fleet.store.accounts import audit, keys, own_keys
from fleet.store.database import Connection, Database
from fleet.store.evals import evals, worker_registrations
from fleet.store.sessions import masking, revisions, session_listing
from sandbox.evals.eval import Program
from sandbox.jail.errors import JailUnavailable
from sandbox.limits import MIB
from sandbox.runs.run import Run
from sandbox.runs.runner import Runner
from sandbox.sessions.model import Session, digest_of
from sandbox.sessions.unrecorded import NOT_RECORDED

MASKED = f"{NOT_RECORDED}_masked"
_LOOKED_AT = 200  # of the latest sessions
_LOOKED_AT_BYTES = 32 * MIB
_TRIED = 10  # of those that masking would change
_TRIED_ANYWAY = 3
_RULES_EVER = 100
_EVALS_NAMED = 10
_TRIALS_REMEMBERED = 10_000
_ADVICE = (
    "Make the eval count a placeholder such as [email:…] as a find, as new versions of the recipes"
    " do; or have masking --allow the values that the eval names; or leave the eval disabled."
)
_EARLIER_RULES = (
    "earlier rules of masking would change this eval's verdict, so the sessions that were stored"
    " masked under them will be unseen"
)
_NOT_TRIED = (
    "customers' workers and outside evaluators were not tried; they get placeholders from now on"
)


@dataclass(frozen=True)
class Changed:
    """The rules that are now in force, and how many evals were tried with them."""

    rules: Rules
    evals_tried: int
    warnings: list[str]


@dataclass
class MaskingService:
    """Keeps the rules and the enabled evals compatible, whichever of the two changes."""

    database: Database
    programs: Programs
    runner: Runner

    def __post_init__(self) -> None:
        self._jails = Turns(Shares[str](usual=self.runner.jails, most=2 * self.runner.jails))
        self._trials = Turns(Shares[str](usual=2, most=8))  # Each holds sessions in memory.
        self._known_blind = LRUCache[tuple[str, Rules, str], bool](_TRIALS_REMEMBERED)

    async def get(self, caller: Caller) -> Rules:
        """Return the rules in force."""
        return await self.database.read(masking.current, caller.require_of_a_key("masking:write"))

    async def set(
        self,
        caller: Caller,
        kinds: Iterable[str] = (),
        patterns: Iterable[OwnPattern] = (),
        allow: Iterable[str] = (),
    ) -> Changed:
        """Replace the rules, unless a verdict would differ. With no kind, masking is turned off."""
        organisation = caller.require("masking:write")
        try:
            rules = await asyncio.to_thread(_checked, kinds, patterns, allow)
        except BadRules as error:
            raise Invalid("invalid_masking", str(error)) from None
        if not rules:
            await self.database.write(self._put, caller, rules, None)
            return Changed(rules, 0, [])
        await self.database.write(self._make_key, organisation)
        enabled = await self.database.read(evals.enabled_rows, organisation)
        reports = await self.programs.get(organisation, list(enabled.values()))
        programs = [report.program for _, report in reports.values() if report.program]
        found = await self._differences(organisation, rules, programs)
        _refuse_verdicts(found, "masking was left as it was")
        await self.database.write(self._put, caller, rules, enabled)
        warnings = [f"a metric changes: {each.text}" for each in found]
        if await self.database.read(_has_workers, organisation):
            warnings.append(_NOT_TRIED)
        return Changed(rules, len(programs), warnings)

    async def admit(self, organisation: str, program: Program | None) -> tuple[Rules, list[str]]:
        """Try a version that is about to be enabled. Return the rules in force, and warnings.

        The transaction that enables it must call `check_unchanged` with those rules.
        """
        had = list(await self.database.read(masking.history, organisation))
        rules = had[0] if had else Rules()
        if not (program and (ever := Rules.joined(had))):
            return rules, []
        found = await self._differences(organisation, rules, [program]) if rules else []
        _refuse_verdicts(found, "the version was not enabled")
        warnings = [f"masking changes a metric: {each.text}" for each in found]
        if ever != rules and await self._blinds(organisation, ever, program):
            warnings.append(_EARLIER_RULES)
        return rules, warnings

    async def blinded(
        self,
        organisation: str,
        had: list[Rules],
        session: Session,
        programs: Sequence[Program],
        *,
        admitted: bool = True,
    ) -> list[Program]:
        """Return the programs whose verdict the rules that masked this session may change.

        `had` are the rules since the session began to arrive, those in force first. A program that
        was `admitted` has been tried with those, but sessions keep their earlier placeholders.
        """
        if not any(had[1:] if admitted else had):
            return []
        kinds = kinds_of(await asyncio.to_thread(placeholders_in, list(vars(session).values())))
        rules = Rules.joined(each.only(kinds) for each in had)
        if not rules or (admitted and rules == had[0].only(kinds)):
            return []
        return [each for each in programs if await self._blinds(organisation, rules, each)]

    async def _blinds(self, organisation: str, rules: Rules, program: Program) -> bool:
        # A try-out may give other code under the key and version of a deployed eval.
        key = organisation, rules, digest_of(vars(program.eval))
        if (is_blind := self._known_blind.get(key)) is None:
            found = await self._differences(organisation, rules, [program])
            is_blind = self._known_blind[key] = any(each.is_verdict for each in found)
        return is_blind

    async def _differences(
        self, organisation: str, rules: Rules, programs: Sequence[Program]
    ) -> list[Difference]:
        if not programs:
            return []
        turn = partial(self._jails.turn, organisation)
        async with self._trials.turn(organisation):
            recent = await self.database.search(_recent, organisation, rules)
            try:
                found = [await difference(self.runner, p, rules, recent, turn) for p in programs]
            except JailUnavailable as error:
                raise Unavailable("no_jail", str(error)) from None
            except TooMuchToMask as error:
                raise Invalid("invalid_masking", f"a session cannot be masked: {error}") from None
        return list(filter(None, found))

    def _make_key(self, conn: Connection, organisation: str) -> None:
        if not own_keys.find_or_make(conn, self.database.secret_keys, organisation, "masking"):
            why = f"its key cannot be used, because {WRONG_KEY}"
            if not self.database.secret_keys:
                why = f"this server cannot store its key; ask the operator to {HOW_TO_SET}"
            raise WrongState("no_secret_key", f"masking was left as it was: {why}")

    def _put(
        self, conn: Connection, caller: Caller, rules: Rules, tried: dict[str, int] | None
    ) -> None:
        organisation = caller.organisation
        keys.lock_organisation(conn, organisation)
        had = masking.history(conn, organisation)
        if rules == (before := next(iter(had), Rules())):
            return
        if tried is not None and evals.enabled_rows(conn, organisation).items() - tried.items():
            raise WrongState("evals_changed", "an eval was enabled meanwhile; set masking again")
        if rules and rules not in had and len(had) >= _RULES_EVER:
            message = f"an organisation may have {_RULES_EVER} different sets of rules over time"
            raise WrongState("too_many_rules", f"{message}; go back to an earlier one")
        masking.put(conn, organisation, rules)
        # An allowed value is personal data, and a pattern may spell one out.
        hasher = audit.hasher(conn, self.database.secret_keys, organisation)
        old, new = (
            {
                "kinds": list(each.kinds),
                "patterns": {p.name: hasher.of("pattern", p.pattern) for p in each.patterns},
                "allow": [hasher.of("allowed", value) for value in each.allow],
            }
            for each in (before, rules)
        )
        audit.record(conn, caller, "masking.set", "masking", differences(old, new))


def as_unseen(run: Run) -> Run:
    """Return what stands in place of the run of an eval that is `blinded`."""
    summary = "The session was masked under rules that would change this eval's verdict."
    blank = Run(run.session_id, run.eval_key, run.eval_version, "skipped")
    return replace(blank, reason_code=MASKED, summary=summary)


def check_unchanged(conn: Connection, organisation: str, rules: Rules) -> None:
    """Refuse if a version was tried with other rules than these. Hold the organisation's lock."""
    if masking.current(conn, organisation) not in (rules, Rules()):
        raise WrongState("masking_changed", "masking was changed meanwhile; try again")


def _checked(kinds: Iterable[str], patterns: Iterable[OwnPattern], allow: Iterable[str]) -> Rules:
    rules = Rules.checked(kinds, patterns, allow)
    if rules.allow and not rules:
        raise BadRules("allowed values need a kind or a pattern to be allowed from")
    for own in rules.patterns:
        example_of(own)
    return rules


def _refuse_verdicts(found: list[Difference], outcome: str) -> None:
    if texts := [each.text for each in found if each.is_verdict]:
        more = [f"and {len(texts) - _EVALS_NAMED} more"] if texts[_EVALS_NAMED:] else []
        listed = "".join(f"\n  {text}" for text in texts[:_EVALS_NAMED] + more)
        message = f"masking would change a verdict, so {outcome}:{listed}\n{_ADVICE}"
        raise WrongState("masking_changes_verdict", message)


def _has_workers(conn: Connection, organisation: str) -> bool:
    return bool(worker_registrations.newest(conn, organisation))


def _recent(conn: Connection, organisation: str, rules: Rules) -> list[Session]:
    """Return the latest few sessions, and those among many more that masking would change."""
    chosen: list[Session] = []
    room = _LOOKED_AT_BYTES
    for stored in session_listing.scorable(conn, organisation, Filter(), _LOOKED_AT):
        if stored.event_bytes > room or not (one := revisions.content(conn, stored.revision_row)):
            continue
        room -= stored.event_bytes
        with suppress(TooMuchToMask):  # Such a session would be refused, and so never scored.
            if Masker(rules, b"").session(one) is not one or len(chosen) < _TRIED_ANYWAY:
                chosen.append(one)
        if len(chosen) == _TRIED + _TRIED_ANYWAY:
            break
    return chosen
