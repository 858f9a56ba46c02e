"""Translates the calls of evalfleet.v1.AlertService."""

from google.protobuf.message import Message
from pydantic import BaseModel

from evalfleet import with_filter
from evalfleet.v1 import alerts_pb2 as pb
from fleet.alerts.catalog import Alert
from fleet.alerts.destinations import Target
from fleet.alerts.rules import Rule
from fleet.core.access import Caller
from fleet.core.forms import filled
from fleet.grpc.filters import given_in
from fleet.grpc.handlers import Servicer
from fleet.grpc.messages import page_request


def _form[M: BaseModel](kind: type[M], message: Message) -> M:
    """Read the fields that are set, which have the same names in the form."""
    return filled(kind, given_in(message))


def _alert(alert: Alert) -> pb.Alert:
    return pb.Alert(
        rule=with_filter(pb.AlertRule, **dict(alert.rule)), **alert.standing.model_dump()
    )


class AlertServicer(Servicer):
    """Answers each RPC that alerts.proto describes, by the method of the same name."""

    async def CreateAlert(
        self, caller: Caller, request: pb.CreateAlertRequest
    ) -> pb.CreateAlertResponse:
        alert = await self.fleet.alerts.create(caller, _form(Rule, request.rule))
        return pb.CreateAlertResponse(alert=_alert(alert))

    async def GetAlert(self, caller: Caller, request: pb.GetAlertRequest) -> pb.GetAlertResponse:
        return pb.GetAlertResponse(alert=_alert(await self.fleet.alerts.get(caller, request.name)))

    async def ListAlerts(self, caller: Caller, _: pb.ListAlertsRequest) -> pb.ListAlertsResponse:
        return pb.ListAlertsResponse(alerts=map(_alert, await self.fleet.alerts.all(caller)))

    async def UpdateAlert(
        self, caller: Caller, request: pb.UpdateAlertRequest
    ) -> pb.UpdateAlertResponse:
        rule = _form(Rule, request.rule)
        alert = await self.fleet.alerts.replace(caller, request.name, rule, request.revision)
        return pb.UpdateAlertResponse(alert=_alert(alert))

    async def DeleteAlert(
        self, caller: Caller, request: pb.DeleteAlertRequest
    ) -> pb.DeleteAlertResponse:
        await self.fleet.alerts.delete(caller, request.name)
        return pb.DeleteAlertResponse()

    async def ListAlertChanges(
        self, caller: Caller, request: pb.ListAlertChangesRequest
    ) -> pb.ListAlertChangesResponse:
        page = await self.fleet.alerts.history(caller, request.name, page_request(request))
        changes = [pb.AlertChange(**each.model_dump()) for each in page.items]
        return pb.ListAlertChangesResponse(changes=changes, next_page_token=page.next_token)

    async def PreviewAlert(
        self, caller: Caller, request: pb.PreviewAlertRequest
    ) -> pb.PreviewAlertResponse:
        preview = await self.fleet.alerts.preview(caller, _form(Rule, request.rule))
        return pb.PreviewAlertResponse(**preview.model_dump())

    async def CreateDestination(
        self, caller: Caller, request: pb.CreateDestinationRequest
    ) -> pb.CreateDestinationResponse:
        made, secret = await self.fleet.destinations.create(caller, _form(Target, request.target))
        return pb.CreateDestinationResponse(destination=pb.Destination(**dict(made)), secret=secret)

    async def ListDestinations(
        self, caller: Caller, _: pb.ListDestinationsRequest
    ) -> pb.ListDestinationsResponse:
        found = [pb.Destination(**dict(each)) for each in await self.fleet.destinations.all(caller)]
        return pb.ListDestinationsResponse(destinations=found)

    async def UpdateDestination(
        self, caller: Caller, request: pb.UpdateDestinationRequest
    ) -> pb.UpdateDestinationResponse:
        target = _form(Target, request.target)
        changed = await self.fleet.destinations.replace(caller, target.name, target)
        return pb.UpdateDestinationResponse(destination=pb.Destination(**dict(changed)))

    async def DeleteDestination(
        self, caller: Caller, request: pb.DeleteDestinationRequest
    ) -> pb.DeleteDestinationResponse:
        await self.fleet.destinations.delete(caller, request.name)
        return pb.DeleteDestinationResponse()

    async def TestDestination(
        self, caller: Caller, request: pb.TestDestinationRequest
    ) -> pb.TestDestinationResponse:
        delivery = await self.fleet.destinations.test(caller, request.name)
        return pb.TestDestinationResponse(delivery=pb.Delivery(**dict(delivery)))

    async def ListDeliveries(
        self, caller: Caller, request: pb.ListDeliveriesRequest
    ) -> pb.ListDeliveriesResponse:
        page = await self.fleet.destinations.deliveries(
            caller, request.name, page_request(request), request.state
        )
        deliveries = [pb.Delivery(**dict(each)) for each in page.items]
        return pb.ListDeliveriesResponse(deliveries=deliveries, next_page_token=page.next_token)
