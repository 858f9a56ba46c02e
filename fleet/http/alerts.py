"""Serves the routes of alerts and destinations."""

from typing import Annotated, Any

from fastapi import Query
from pydantic import BaseModel, Field, model_validator

from fleet.alerts.catalog import Alert, AlertStatus
from fleet.alerts.destinations import Delivery, Destination, Target
from fleet.alerts.previews import Preview
from fleet.alerts.rules import Change, Rule
from fleet.http.queries import Pages
from fleet.http.routing import Fleet, Who, router

routes = router("alerts")


class AlertOut(AlertStatus, Rule):
    """Holds an alert's rule, and says where the alert stands."""


class AlertIn(Rule):
    """Holds a rule. An alert that was read can be sent back, and its `revision` is then heeded."""

    revision: int | None = None

    @model_validator(mode="before")
    @classmethod
    def _without_standing(cls, sent: Any) -> Any:
        if not isinstance(sent, dict):
            return sent
        ignored = AlertStatus.model_fields.keys() - {"revision"}
        return {name: value for name, value in sent.items() if name not in ignored}

    def rule(self) -> Rule:
        """Return the rule alone."""
        return Rule(**self.model_dump(exclude={"revision"}))


class AlertList(BaseModel):
    """Lists all of an organisation's alerts."""

    alerts: list[AlertOut]


class ChangePage(BaseModel):
    """Holds one page of an alert's history."""

    changes: list[Change]
    next_cursor: str | None


class NewDestination(Destination):
    """Describes a destination that has just been made, with its secret."""

    secret: str | None = Field(description="What a webhook is signed with; shown this once.")


class DestinationList(BaseModel):
    """Lists all of an organisation's destinations."""

    destinations: list[Destination]


class DeliveryPage(BaseModel):
    """Holds one page of a destination's messages."""

    deliveries: list[Delivery]
    next_cursor: str | None


def _out(alert: Alert) -> AlertOut:
    return AlertOut(**dict(alert.rule), **dict(alert.standing))


@routes.get("/alerts")
async def list_alerts(fleet: Fleet, who: Who) -> AlertList:
    """List all alerts, the oldest first. It needs alerts:read."""
    return AlertList(alerts=list(map(_out, await fleet.alerts.all(who))))


@routes.post("/alerts", status_code=201)
async def create_alert(fleet: Fleet, who: Who, sent: AlertIn) -> AlertOut:
    """Make an alert, which is checked at once. It needs alerts:write and evaluations:read."""
    return _out(await fleet.alerts.create(who, sent.rule()))


@routes.post("/alerts/preview")
async def preview_alert(fleet: Fleet, who: Who, sent: AlertIn) -> Preview:
    """Say when a rule would have fired lately. It needs alerts:read and evaluations:read."""
    return await fleet.alerts.preview(who, sent.rule())


@routes.get("/alerts/{name}")
async def get_alert(fleet: Fleet, who: Who, name: str) -> AlertOut:
    """Return one alert. It needs alerts:read."""
    return _out(await fleet.alerts.get(who, name))


@routes.put("/alerts/{name}")
async def replace_alert(fleet: Fleet, who: Who, name: str, sent: AlertIn) -> AlertOut:
    """Replace an alert's rule, or answer 409 if the `revision` is stale.

    It needs alerts:write and evaluations:read.
    """
    return _out(await fleet.alerts.replace(who, name, sent.rule(), sent.revision))


@routes.delete("/alerts/{name}", status_code=204)
async def delete_alert(fleet: Fleet, who: Who, name: str) -> None:
    """Delete an alert with its history. It needs alerts:write and evaluations:read."""
    await fleet.alerts.delete(who, name)


@routes.get("/alerts/{name}/history")
async def alert_history(fleet: Fleet, who: Who, name: str, pages: Pages) -> ChangePage:
    """List an alert's changes of state, the newest first. It needs alerts:read."""
    page = await fleet.alerts.history(who, name, pages.request())
    return ChangePage(changes=page.items, next_cursor=page.next_token or None)


@routes.get("/destinations")
async def list_destinations(fleet: Fleet, who: Who) -> DestinationList:
    """List all destinations, the oldest first. It needs alerts:read."""
    return DestinationList(destinations=await fleet.destinations.all(who))


@routes.post("/destinations", status_code=201)
async def create_destination(fleet: Fleet, who: Who, target: Target) -> NewDestination:
    """Make a destination on a listed host. It needs alerts:write and evaluations:read."""
    made, secret = await fleet.destinations.create(who, target)
    return NewDestination(**dict(made), secret=secret or None)


@routes.get("/destinations/{name}")
async def get_destination(fleet: Fleet, who: Who, name: str) -> Destination:
    """Return one destination. It needs alerts:read."""
    return await fleet.destinations.get(who, name)


@routes.put("/destinations/{name}")
async def replace_destination(fleet: Fleet, who: Who, name: str, target: Target) -> Destination:
    """Replace a destination's URL, keys and events. It needs alerts:write and evaluations:read."""
    return await fleet.destinations.replace(who, name, target)


@routes.delete("/destinations/{name}", status_code=204)
async def delete_destination(fleet: Fleet, who: Who, name: str) -> None:
    """Delete a destination, or answer 409 while an alert names it.

    It needs alerts:write and evaluations:read.
    """
    await fleet.destinations.delete(who, name)


@routes.post("/destinations/{name}/test")
async def test_destination(fleet: Fleet, who: Who, name: str) -> Delivery:
    """Send a test message now, once. It needs alerts:write and evaluations:read."""
    return await fleet.destinations.test(who, name)


@routes.get("/destinations/{name}/deliveries")
async def list_deliveries(
    fleet: Fleet,
    who: Who,
    name: str,
    pages: Pages,
    state: Annotated[str, Query(description="waiting, delivered, given_up or obsolete")] = "",
) -> DeliveryPage:
    """List a destination's waiting and recent messages, the newest first. It needs alerts:read."""
    page = await fleet.destinations.deliveries(who, name, pages.request(), state)
    return DeliveryPage(deliveries=page.items, next_cursor=page.next_token or None)
