"""Authoring on an organisation's stored sessions."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from authoring.drafting.draft import DESCRIPTION_CHARACTERS, draft
from authoring.drafting.drafts import Declined, Draft
from authoring.model.client import Model
from authoring.profiles.profile import Profile
from authoring.recipes.catalog import BadRecipe
from authoring.recipes.making import Example, examples, make
from authoring.recipes.writing import Written
from authoring.repair.fix import Fixed, fix
from authoring.repair.formatting import Formatted, format_eval
from authoring.repair.repairs import with_key
from authoring.trials.bundles import Bundle, bundle
from authoring.trials.choosing import Candidates, latest_of_each
from authoring.trials.compare import compare, compare_chosen
from authoring.trials.trying import (
    DRAFT_SESSIONS,
    TRY_OUT_SESSIONS,
    AuthoringContext,
    EvalFields,
    Sessions,
    TryOut,
    lint,
)
from authoring.verdicts.agreement.held_out import is_held_out
from authoring.verdicts.agreement.versions import Versions
from authoring.verdicts.comparison import Comparison
from fleet.core import limits
from fleet.core.access import Caller
from fleet.core.errors import Invalid, NotFound, Unavailable, quoted
from fleet.core.fairness import Shares, Turns
from fleet.core.filters.fields import Filter
from fleet.core.filters.syntax import absent_from
from fleet.core.rates import Rates
from fleet.evals.catalog import existing, refusal
from fleet.evals.checkers import Checkers
from fleet.evals.masked_runs import MaskedRuns
from fleet.evals.masking import MASKED, MaskingService
from fleet.evals.profiles import Profiles
from fleet.evals.reviewed import reviewed
from fleet.evals.sealed_sessions import SealedSessions
from fleet.records.reviews import Against
from fleet.records.sessions import StoredSession
from fleet.store.accounts import audit
from fleet.store.database import Connection, Database
from fleet.store.evals import evals
from fleet.store.sessions import masking, revisions, session_listing
from sandbox.evals.eval import Program
from sandbox.jail.errors import JailUnavailable
from sandbox.language.check import Report, check_eval, language_of
from sandbox.language.checker import Checker
from sandbox.runs.runner import Runner
from sandbox.sessions.model import Session

_COMPARED_SESSIONS = 50
_BUNDLED_MIB = 32
_LISTED = 5000  # The sessions to look at are found among this many of the latest.


@dataclass(frozen=True)
class Pick:
    """Which sessions to try an eval on. A `limit` of 0 is the usual number."""

    among: Filter = field(default_factory=Filter)
    limit: int = 0


@dataclass
class Authoring:
    """Writing evals with the help of an organisation's sessions. Nothing here is stored."""

    database: Database
    checkers: Checkers
    runner: Runner
    masking: MaskingService
    profiles: Profiles
    model: Model | None
    rates: Rates
    _examples: list[Example] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._sealed = SealedSessions(self.database)
        # Apart from the jobs' jails, so that no backlog can keep an author waiting.
        self._jails = Turns(Shares[str](usual=self.runner.jails, most=2 * self.runner.jails))
        self._contexts = Turns(Shares[str](usual=4, most=32))  # each holds sessions in memory

    def forget(self, organisation: str) -> None:
        """Drop every cached copy of an organisation's sessions."""
        self.profiles.forget(organisation)
        self._sealed.clear()

    async def profile(self, caller: Caller) -> Profile:
        """Describe the organisation's recent sessions."""
        return await self.profiles.of(caller.require("events:read"))

    async def lint(self, caller: Caller, fields: EvalFields) -> Report:
        """Check an eval, and warn of what the sessions never hold."""
        organisation = caller.require("evaluations:read", "events:read")
        profile = await self.profiles.of(organisation)
        return await self.checkers.use(organisation, partial(lint, fields, profile))

    async def format(self, caller: Caller, fields: EvalFields) -> Formatted:
        """Format an eval's condition and code."""
        organisation = caller.require("evaluations:read")
        return await self.checkers.use(organisation, partial(format_eval, fields))

    async def code_with_key(self, caller: Caller, fields: EvalFields, earlier: list[str]) -> str:
        """Return an eval's code, with its key in the place of one that it had before."""
        organisation = caller.require("evaluations:read")
        given = fields["code"], language_of(fields), (fields["key"], fields["result"]), earlier
        return await self.checkers.use(organisation, lambda checker: checker.call(with_key, *given))

    async def examples(self, caller: Caller) -> list[Example]:
        """Return an example of each recipe."""
        organisation = caller.require("evaluations:read")
        self._examples = self._examples or await self.checkers.use(organisation, examples)
        return self._examples

    async def from_recipe(
        self, caller: Caller, name: str, values: Mapping[str, Any], key: str = ""
    ) -> Written:
        """Return a recipe's eval, formatted and checked. Each value is text, or decoded JSON.

        Without a key it gets one that the organisation has not used.
        """
        organisation = caller.require("evaluations:read")
        taken = await self.database.read(evals.keys, organisation)
        try:
            return await self.checkers.use(organisation, partial(make, name, values, key, taken))
        except BadRecipe as error:
            raise Invalid("invalid_recipe", str(error)) from None

    async def sessions(self, caller: Caller, pick: Pick) -> list[StoredSession]:
        """List the sessions that an author can choose from."""
        organisation = caller.require("events:read", *pick.among.permissions)
        return await self.database.search(
            session_listing.scorable, organisation, pick.among, pick.limit
        )

    async def try_out(
        self, caller: Caller, fields: EvalFields, pick: Pick, *, edges: bool = True
    ) -> TryOut:
        """Run an eval that is not deployed."""
        organisation = caller.require("evals:write", "events:read")
        # The checker is another process, so it works while this one reads the database.
        checking = asyncio.create_task(self.checkers.use(organisation, partial(check_eval, fields)))
        try:
            async with self._context(caller) as context:
                chosen = await self._chosen(caller, pick, DRAFT_SESSIONS, TRY_OUT_SESSIONS)
                return await context.try_checked(await checking, fields, chosen, edges=edges)
        finally:
            checking.cancel()

    async def fix(self, caller: Caller, fields: EvalFields, pick: Pick) -> Fixed:
        """Repair an eval, and try it again."""
        async with self._context(caller) as context:
            chosen = await self._chosen(caller, pick, DRAFT_SESSIONS, TRY_OUT_SESSIONS)
            return await fix(context, self._model_for(caller), fields, chosen)

    async def draft(
        self, caller: Caller, description: str
    ) -> AsyncGenerator[str | Draft | Declined]:
        """Write an eval from a description. Give lines of progress, and last the outcome."""
        async with self._context(caller) as context:
            if not 0 < len(description.strip()) <= DESCRIPTION_CHARACTERS:
                message = f"a description is 1 to {DESCRIPTION_CHARACTERS:,} characters"
                raise Invalid("invalid_description", message)
            context.taken_keys = await self.database.read(evals.keys, caller.organisation)
            said: asyncio.Queue[str | None] = asyncio.Queue()
            model = self._model_for(caller)
            drafting = asyncio.create_task(draft(context, model, description, said.put_nowait))
            drafting.add_done_callback(lambda _: said.put_nowait(None))
            try:
                while line := await said.get():
                    yield line
                yield await drafting
            finally:
                drafting.cancel()

    async def compare(
        self, caller: Caller, old: EvalFields | None, new: EvalFields, pick: Pick
    ) -> Comparison:
        """Run two versions on the same sessions. Without `old`, the live one stands in."""
        async with self._context(caller) as context:
            before, after = await self._versions(caller, context, old, new)
            chosen = await self._chosen(caller, pick, _COMPARED_SESSIONS, limits.COMPARED_SESSIONS)
            if isinstance(chosen, Candidates):
                most = pick.limit or limits.COMPARED_SESSIONS
                return await compare_chosen(context, before, after, chosen, most)
            return await compare(context.runner, before, after, chosen, context.turn)

    async def compare_against(
        self, caller: Caller, old: EvalFields | None, new: EvalFields, pick: Pick, against: Against
    ) -> tuple[Comparison, dict[str, Any]]:
        """Do the same on all the matching sessions, and say which agrees better with feedback."""
        organisation = caller.require("evaluations:read")
        async with self._context(caller) as context:
            most = limits.COMPARED_AGAINST_FEEDBACK
            if not 0 <= pick.limit <= most:
                raise Invalid("too_many_sessions", f"choose at most {most:,} sessions")
            before, after = await self._versions(caller, context, old, new)
            keys, versions = (before.eval.key, after.eval.key), Versions()
            found = await self.database.search(
                reviewed, organisation, keys, against, pick.among, pick.limit or most
            )
            comparison = await compare(
                context.runner,
                before,
                after,
                self._sealed.of(found.sessions, keep=False),
                context.turn,
                lambda pair: versions.add(pair, found.subjects[pair.session_id]),
            )
        agreed = await asyncio.to_thread(versions.published, keys, against.name, found.reading)
        agreed["summary"] += found.notes
        return comparison, agreed

    async def _versions(
        self, caller: Caller, context: AuthoringContext, old: EvalFields | None, new: EvalFields
    ) -> tuple[Program, Program]:
        after = await context.use_checker(partial(_program, new))
        if old is None:
            live = await self.database.read(existing, caller.organisation, after.eval.key)
            old = vars(live.eval)
        return await context.use_checker(partial(_program, old)), after

    async def bundle(self, caller: Caller, fields: EvalFields, session_ids: list[str]) -> Bundle:
        """Make a file of an eval, whose tests are what it now gives on these sessions."""
        async with self._context(caller) as context:
            program = await context.use_checker(partial(_program, fields))
            sessions = await self.database.search(_contents, caller.organisation, session_ids)
            tried = await context.try_out(fields, sessions, edges=False)
            # A test runs on files, where nothing is known of masking, so it could not expect this.
            runs = [run for run in tried.runs if run.reason_code != MASKED]
            made = await asyncio.to_thread(bundle, program.eval, sessions, runs)
        await self.database.write(self._record_exports, caller, made)
        return made

    def _record_exports(self, conn: Connection, caller: Caller, made: Bundle) -> None:
        keys, details = self.database.secret_keys, {"as_tests_in": made.name}
        for session_id in made.tested:
            audit.record_on_session(conn, caller, keys, "session.export", session_id, details)

    def _model_for(self, caller: Caller) -> Model | None:
        count = partial(self.rates.count_question, caller.organisation)
        return replace(self.model, before_asking=count) if self.model else None

    @asynccontextmanager
    async def _context(self, caller: Caller) -> AsyncIterator[AuthoringContext]:
        organisation = caller.require("evals:write", "events:read")

        async def recent(agent_id: str, environment: str) -> Sessions:
            agents, places = ([name] if name else [] for name in (agent_id, environment))
            pick = Pick(Filter(agent_ids=agents, environments=places))
            return await self._chosen(caller, pick, DRAFT_SESSIONS, DRAFT_SESSIONS)

        async with self._contexts.turn(organisation):
            has_masked, profile = await asyncio.gather(
                self.database.read(masking.history, organisation), self.profiles.of(organisation)
            )
            try:
                yield AuthoringContext(
                    MaskedRuns(self.masking, organisation) if has_masked else self.runner,
                    partial(self.checkers.use, organisation),
                    profile,
                    recent,
                    partial(self._jails.turn, organisation),
                )
            except JailUnavailable as error:
                raise Unavailable("no_jail", str(error)) from None

    async def _chosen(self, caller: Caller, pick: Pick, usual: int, most: int) -> Sessions:
        """Return the sessions that the pick names, or else the candidates to choose among."""
        caller.require(*pick.among.permissions)
        if not 0 <= pick.limit <= most or len(pick.among.session_ids) > most:
            raise Invalid("too_many_sessions", f"choose at most {most} sessions")
        named = [
            await self.database.read(masking.stored_id, caller.organisation, each)
            for each in pick.among.session_ids
        ]
        limit = pick.limit or len(named) or usual
        found = await self.database.read(
            session_listing.scorable, caller.organisation, pick.among, limit if named else _LISTED
        )
        if not named:
            tuning = [each for each in found if not is_held_out(each.session_id)]
            latest = latest_of_each(tuning, lambda each: each.event_bytes, limit)
            sealed = self._sealed.of(latest, keep=len(latest) <= limit)
            return Candidates(sealed, limit, held_out=len(found) - len(tuning))
        absent = absent_from({session.session_id for session in found}, named)
        if absent and len(found) < limit:
            raise NotFound("session_not_found", f"no stored session {quoted(min(absent))} fits")
        return self._sealed.of(found)


def _contents(conn: Connection, organisation: str, session_ids: list[str]) -> list[Session]:
    """Return those of the sessions that are still stored, as an eval would be given them."""
    if len(session_ids) > TRY_OUT_SESSIONS:
        raise Invalid("too_many_sessions", f"choose at most {TRY_OUT_SESSIONS} sessions")
    found = session_listing.scorable(conn, organisation, Filter(session_ids), len(session_ids))
    if sum(session.event_bytes for session in found) > _BUNDLED_MIB * 2**20:
        message = f"these sessions take more than {_BUNDLED_MIB} MiB together; choose fewer"
        raise Invalid("too_many_sessions", message)
    contents = (revisions.content(conn, session.revision_row) for session in found)
    return [content for content in contents if content]


def _program(fields: EvalFields, checker: Checker) -> Program:
    report = check_eval(fields, checker)
    if not report.program:
        raise refusal(report.problems)
    return report.program
