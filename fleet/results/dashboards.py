"""Saved views of results, shared within an organisation."""

from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Annotated, Literal, get_args

from pydantic import BaseModel, Field

from fleet.core import limits
from fleet.core.access import Caller
from fleet.core.clock import now
from fleet.core.errors import Invalid, NotFound, WrongState, quoted
from fleet.core.filters.fields import Filter
from fleet.core.filters.saved import Line, Lines, SavedFilter
from fleet.core.forms import check_revision
from fleet.results.listings import check_pairing
from fleet.results.thresholds import Threshold
from fleet.store.accounts import audit, keys
from fleet.store.database import Connection, Database
from fleet.store.scores import dashboards

Panel = Literal["counts", "cards", "causes", "charts", "volume"]
PANELS: tuple[Panel, ...] = get_args(Panel)


class View(SavedFilter):
    """Says what a dashboard shows."""

    name: Annotated[Line, Field(min_length=1, max_length=128)]
    window_hours: Annotated[int, Field(ge=1, le=24 * 366)] = 24 * 7
    latest_per_session: bool = True
    featured_keys: Lines = Field(default=[])
    thresholds: dict[Line, Threshold] = Field(default={}, max_length=100)
    panels: list[Panel] = Field(default=list(PANELS), max_length=len(PANELS))
    group_by: Line = ""  # the agent, the environment, an attribute or a trait, side by side
    pair_by: Line = ""  # the attribute that names the task, by which groups are compared

    @property
    def title(self) -> str:
        """Return its name. An earlier release took names that were only spaces."""
        return self.name.strip() or "Untitled"

    def wanted(self, since: datetime | None = None, until: datetime | None = None) -> Filter:
        """Return the filter of what it counts between these times, or else in its own window."""
        return replace(
            self.ended(since or now() - timedelta(hours=self.window_hours), until),
            latest_per_session=self.latest_per_session,
            any_evaluation=not self.latest_per_session,
            only_completed=True,
        )


class Dashboard(BaseModel):
    """A saved view. Its revision rises with every save."""

    dashboard_id: str
    view: View
    created_at: datetime
    updated_at: datetime
    revision: int


@dataclass
class Dashboards:
    """Keeps an organisation's dashboards."""

    database: Database

    async def all(self, caller: Caller) -> list[Dashboard]:
        """List them, the oldest first."""
        organisation = caller.require("dashboards:read", "evaluations:read")
        return [Dashboard(**each) for each in await self.database.read(dashboards.of, organisation)]

    async def get(self, caller: Caller, dashboard_id: str) -> Dashboard:
        """Return one, or raise NotFound."""
        organisation = caller.require("dashboards:read", "evaluations:read")
        return await self.database.read(_one, organisation, dashboard_id)

    async def save(
        self,
        caller: Caller,
        view: View,
        dashboard_id: str | None = None,
        revision: int | None = None,
    ) -> Dashboard:
        """Add a dashboard or, with an id, replace one. A stale `revision` is refused."""
        organisation = caller.require("dashboards:write")
        if not view.name.strip():
            raise Invalid("invalid_request", "a dashboard needs a name")
        check_pairing(view.wanted(), view.group_by, view.pair_by)

        def save(conn: Connection) -> Dashboard:
            keys.lock_organisation(conn, organisation)
            if dashboard_id is None:
                return self._add(conn, caller, view)
            old = _one(conn, organisation, dashboard_id)
            check_revision("dashboard", revision, old.revision)
            dashboards.replace(conn, organisation, dashboard_id, view.model_dump())
            hasher = audit.hasher(conn, self.database.secret_keys, organisation)
            if changes := hasher.changed_settings(old.view.model_dump(), view.model_dump()):
                details = {"name": view.name} | changes
                audit.record(conn, caller, "dashboard.edit", dashboard_id, details)
            return _one(conn, organisation, dashboard_id)

        return await self.database.write(save)

    def _add(self, conn: Connection, caller: Caller, view: View) -> Dashboard:
        organisation = caller.organisation
        if len(dashboards.of(conn, organisation)) >= limits.DASHBOARDS:
            message = f"an organisation may have {limits.DASHBOARDS} dashboards; delete one"
            raise WrongState("too_many_dashboards", message)
        new_id = dashboards.add(conn, organisation, view.model_dump())
        hasher = audit.hasher(conn, self.database.secret_keys, organisation)
        audit.record(conn, caller, "dashboard.create", new_id, hasher.settings(view.model_dump()))
        return _one(conn, organisation, new_id)

    async def delete(self, caller: Caller, dashboard_id: str, revision: int | None = None) -> None:
        """Delete a dashboard. A stale `revision` is refused."""
        organisation = caller.require("dashboards:delete")

        def delete(conn: Connection) -> None:
            keys.lock_organisation(conn, organisation)
            old = _one(conn, organisation, dashboard_id)
            check_revision("dashboard", revision, old.revision)
            dashboards.delete(conn, organisation, dashboard_id)
            audit.record(conn, caller, "dashboard.delete", dashboard_id, {"name": old.view.name})

        await self.database.write(delete)


def _one(conn: Connection, organisation: str, dashboard_id: str) -> Dashboard:
    if found := dashboards.find(conn, organisation, dashboard_id):
        return Dashboard(**found)
    raise NotFound("dashboard_not_found", f"there is no dashboard {quoted(dashboard_id)}")
