"""Translates the calls of evalfleet.v1.AlertService."""

from evalfleet import with_filter
from evalfleet.v1 import alerts_pb2 as pb
from fleet.alerts.catalog import Alert
from fleet.alerts.destinations import Target
from fleet.alerts.rules import Rule
from fleet.core.access import Caller
from fleet.core.forms import filled
from fleet.grpc.filters import given_in
from fleet.grpc.handlers import Reply, Servicer
from fleet.grpc.messages import Fields, other_fields, page_request


class AlertServicer(Servicer):
    """Answers the RPCs of alerts.proto."""

    async def CreateAlert(self, who: Caller, request: pb.CreateAlertRequest) -> Reply:
        return {"alert": await self.fleet.alerts.create(who, filled(Rule, given_in(request.rule)))}

    async def GetAlert(self, who: Caller, request: pb.GetAlertRequest) -> Reply:
        return {"alert": await self.fleet.alerts.get(who, request.name)}

    async def ListAlerts(self, who: Caller, _: pb.ListAlertsRequest) -> Reply:
        return {"alerts": await self.fleet.alerts.all(who)}

    async def UpdateAlert(self, who: Caller, request: pb.UpdateAlertRequest) -> Reply:
        rule = filled(Rule, given_in(request.rule))
        return {"alert": await self.fleet.alerts.replace(who, request.name, rule, request.revision)}

    async def DeleteAlert(self, who: Caller, request: pb.DeleteAlertRequest) -> None:
        await self.fleet.alerts.delete(who, request.name)

    async def ListAlertChanges(self, who: Caller, request: pb.ListAlertChangesRequest) -> Reply:
        return await self.fleet.alerts.history(who, request.name, page_request(request))

    async def PreviewAlert(self, who: Caller, request: pb.PreviewAlertRequest) -> Reply:
        return await self.fleet.alerts.preview(who, filled(Rule, given_in(request.rule)))

    async def CreateDestination(self, who: Caller, request: pb.CreateDestinationRequest) -> Reply:
        target = filled(Target, given_in(request.target))
        made, secret = await self.fleet.destinations.create(who, target)
        return {"destination": made, "secret": secret}

    async def ListDestinations(self, who: Caller, _: pb.ListDestinationsRequest) -> Reply:
        return {"destinations": await self.fleet.destinations.all(who)}

    async def UpdateDestination(self, who: Caller, request: pb.UpdateDestinationRequest) -> Reply:
        target = filled(Target, given_in(request.target))
        return {"destination": await self.fleet.destinations.replace(who, target.name, target)}

    async def DeleteDestination(self, who: Caller, request: pb.DeleteDestinationRequest) -> None:
        await self.fleet.destinations.delete(who, request.name)

    async def TestDestination(self, who: Caller, request: pb.TestDestinationRequest) -> Reply:
        return {"delivery": await self.fleet.destinations.test(who, request.name)}

    async def ListDeliveries(self, who: Caller, request: pb.ListDeliveriesRequest) -> Reply:
        page = page_request(request)
        return await self.fleet.destinations.deliveries(who, request.name, page, request.state)


@other_fields.register
def _alert(alert: Alert) -> Fields:
    return dict(alert.standing, rule=with_filter(pb.AlertRule, **dict(alert.rule)))
