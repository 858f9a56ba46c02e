"""Reading runs, evaluations and jobs, and following those under way."""

from collections import defaultdict
from collections.abc import AsyncGenerator, Iterator, Sequence
from contextlib import aclosing
from dataclasses import dataclass, field, replace
from datetime import datetime

from fleet.core import limits
from fleet.core.access import Caller
from fleet.core.errors import Invalid, NotFound, quoted
from fleet.core.filters.fields import GROUP_COLUMNS, Filter
from fleet.core.limits import check_filter_size
from fleet.core.paging import Page, PageRequest
from fleet.records.aggregates import (
    AboutGroups,
    Aggregate,
    Group,
    RecentRuns,
    VersionPoint,
)
from fleet.records.causes import Causes
from fleet.records.evaluations import Evaluation
from fleet.records.jobs import Job
from fleet.records.listings import RunFilter
from fleet.scheduling.completions import Completions
from fleet.store.database import Connection, Database
from fleet.store.evals import jobs
from fleet.store.scores import aggregates, causes, eval_history, evaluations, groups, runs
from fleet.store.scores.unknown_names import page_with_warnings, unknown_attributes
from sandbox.runs.run import Run

_NO_BASELINE = "A group that shares a session with the one before it is not compared with it."


@dataclass(frozen=True)
class Grouped:
    """An aggregate, and its largest groups. They are `truncated` if there are more."""

    whole: Aggregate
    groups: list[Group]
    truncated: bool
    warnings: list[str]
    name: str = ""  # what the groups go by, which is a `Trait` unless an attribute has its name
    about: AboutGroups = field(default_factory=AboutGroups)


@dataclass
class Results:
    """Every call needs evaluations:read."""

    database: Database
    completions: Completions

    async def runs(self, caller: Caller, wanted: RunFilter, request: PageRequest) -> Page[Run]:
        """List runs, the newest first."""
        organisation = caller.require("evaluations:read")
        return await self.database.search(
            page_with_warnings, organisation, wanted.among, runs.page, wanted, request
        )

    async def evaluations(
        self, caller: Caller, wanted: Filter, request: PageRequest
    ) -> Page[Evaluation]:
        """List evaluations, the last to complete first."""
        organisation = caller.require("evaluations:read")
        return await self.database.search(
            page_with_warnings, organisation, wanted, evaluations.page, wanted, request
        )

    async def aggregate(
        self, caller: Caller, wanted: Filter, keys: Sequence[str] = ()
    ) -> Aggregate:
        """Count what matches, and sum up its scores: those named in `keys`, or else all."""
        return (await self.grouped(caller, wanted, keys, "")).whole

    async def grouped(
        self,
        caller: Caller,
        wanted: Filter,
        keys: Sequence[str],
        group_by: str,
        *,
        pair_by: str = "",
        median: bool = True,
    ) -> Grouped:
        """Do as `aggregate` does, and also for each agent, environment, attribute or trait.

        Sessions with one value of the attribute `pair_by` are trials of one task.
        """
        organisation = caller.require("evaluations:read")
        check_filter_size(keys)
        check_pairing(wanted, group_by, pair_by)

        def both(conn: Connection, _: str) -> Grouped:
            whole = aggregates.aggregate(conn, organisation, wanted, keys, median=median)
            named = [*dict(wanted.attributes), *filter(None, [pair_by])]
            name = groups.meaning_of(conn, organisation, group_by)
            warnings = unknown_attributes(conn, organisation, named, name)
            if not group_by:
                return Grouped(whole, [], False, warnings)
            found, truncated = groups.groups(conn, organisation, wanted, keys, name, pair_by)
            warnings += _mixed_versions(found)
            about = groups.about(conn, organisation, wanted, name, [each.value for each in found])
            if about.in_several_groups and pair_by:
                about.group_notes.append(_NO_BASELINE)
            return Grouped(whole, found, truncated, warnings, name, about)

        return await self.database.search(both, organisation)

    async def causes(
        self,
        caller: Caller,
        wanted: Filter,
        keys: Sequence[str] = (),
        group_by: str = "",
        limit: int = 0,
    ) -> Causes:
        """Count the current runs' findings by eval and category: of those in `keys`, or else all.

        A limit of 0 is the default, and one that is too large is the most.
        """
        organisation = caller.require("evaluations:read")
        check_filter_size(keys)
        if limit < 0:
            raise Invalid("invalid_page", "the limit cannot be negative")
        most = min(limit or limits.DEFAULT_CAUSES, limits.CAUSES)

        def with_warnings(conn: Connection, _: str) -> Causes:
            name = groups.meaning_of(conn, organisation, group_by)
            found = causes.count(conn, organisation, wanted, keys, name, most)
            unknown = unknown_attributes(conn, organisation, dict(wanted.attributes), name)
            return replace(found, warnings=[*unknown, *found.warnings])

        return await self.database.search(with_warnings, organisation)

    async def environments(self, caller: Caller) -> tuple[list[str], bool]:
        """Return the environments that have evaluations, and whether the list was cut short."""
        organisation, most = caller.require("evaluations:read"), limits.LISTED_ENVIRONMENTS
        found = await self.database.read(evaluations.environments, organisation, most + 1)
        return sorted(found[:most]), len(found) > most

    async def recent_runs(self, caller: Caller, keys: Sequence[str]) -> RecentRuns:
        """Count each eval's runs on the sessions that ended last."""
        organisation = caller.require("evaluations:read")
        return await self.database.search(eval_history.recent_runs, organisation, keys)

    async def version_timeline(
        self, caller: Caller, key: str, since: datetime
    ) -> list[VersionPoint]:
        """Return an eval's current scores by version, and by when their sessions ended."""
        organisation = caller.require("evaluations:read")
        return await self.database.search(eval_history.version_timeline, organisation, key, since)

    async def jobs(
        self, caller: Caller, request: PageRequest, session_id: str = "", status: str = ""
    ) -> Page[Job]:
        """List unfinished jobs, the newest first."""
        organisation = caller.require("evaluations:read")
        if status not in ("", "pending", "polling"):
            raise Invalid("invalid_filter", "status must be pending or polling")
        return await self.database.search(jobs.page, organisation, request, session_id, status)

    async def evaluation(self, caller: Caller, evaluation_id: str) -> Evaluation:
        """Return an evaluation as it stands."""
        [row] = await self._rows(caller, [evaluation_id])
        return await self._load(caller.organisation, row)

    async def watch(
        self, caller: Caller, ids: Sequence[str], *, hosted_only: bool = False
    ) -> AsyncGenerator[Evaluation]:
        """Give each of these evaluations once it has finished."""
        rows = await self._rows(caller, ids)
        async with aclosing(self.completions.each(rows, hosted_only)) as finished:
            async for row in finished:
                found = await self._load(caller.organisation, row)
                yield found.hosted_part() if hosted_only else found

    async def once_hosted(self, caller: Caller, evaluation_id: str) -> Evaluation:
        """Wait for an evaluation's hosted job, and return it with only that job's runs."""
        [found] = [each async for each in self.watch(caller, [evaluation_id], hosted_only=True)]
        return found

    async def _load(self, organisation: str, row: int) -> Evaluation:
        if found := await self.database.read(evaluations.load, organisation, [row]):
            return found[row]
        raise NotFound("evaluation_not_found", "its backfill was cancelled, or it was deleted")

    async def _rows(self, caller: Caller, ids: Sequence[str]) -> list[int]:
        organisation = caller.require("evaluations:read")
        if len(ids) > limits.WATCHED_EVALUATIONS:
            message = f"at most {limits.WATCHED_EVALUATIONS:,} evaluations can be watched at once"
            raise Invalid("too_many_evaluations", message)
        rows = await self.database.read(evaluations.rows_by_id, organisation, ids)
        if unknown := [each for each in ids if each not in rows]:
            raise NotFound("evaluation_not_found", f"there is no evaluation {quoted(unknown[0])}")
        return list(rows.values())


def check_pairing(wanted: Filter, group_by: str, pair_by: str) -> None:
    """Refuse a pairing by tasks that could not be read rightly."""
    if not pair_by:
        return
    if not group_by:
        fault = "compares groups, so it needs something to group by, such as release"
    elif pair_by == group_by or pair_by in GROUP_COLUMNS:
        fault = "needs an attribute that names the task, other than the one to group by"
    elif not wanted.latest_per_session:
        fault = "takes each session as one trial, so it cannot count every evaluation"
    else:
        return
    raise Invalid("invalid_filter", f"pairing {fault}")


def _mixed_versions(found: Sequence[Group]) -> Iterator[str]:
    versions = defaultdict[str, set[str]](set)
    for group in found if len(found) > 1 else ():
        for stats in group.score_stats:
            versions[stats.key].update(stats.versions)
    return groups.mixed_versions(versions)
