"""Holds the client's calls that manage alerts and destinations."""

from collections.abc import Iterator

from evalfleet._connection import Connection
from evalfleet.v1 import alerts_pb2 as pb


class AlertCalls(Connection):
    """Manages alerts, and the destinations that messages go to. Both are known by their names."""

    def create_alert(self, rule: pb.AlertRule) -> pb.Alert:
        """Make an alert, which is checked at once."""
        return self._call(self._alerts.CreateAlert, rule=rule).alert

    def get_alert(self, name: str) -> pb.Alert:
        """Return an alert, with where it stands."""
        return self._call(self._alerts.GetAlert, name=name).alert

    def list_alerts(self) -> list[pb.Alert]:
        """Return all alerts, the oldest first."""
        return list(self._call(self._alerts.ListAlerts).alerts)

    def update_alert(self, name: str, rule: pb.AlertRule, *, revision: int = 0) -> pb.Alert:
        """Replace an alert's rule. With a `revision`, fail if someone else has changed it since."""
        return self._call(self._alerts.UpdateAlert, name=name, rule=rule, revision=revision).alert

    def delete_alert(self, name: str) -> None:
        """Delete an alert with its history."""
        self._call(self._alerts.DeleteAlert, name=name)

    def list_alert_changes(self, name: str) -> Iterator[pb.AlertChange]:
        """Yield an alert's changes of state, the newest first."""
        for page in self._pages(self._alerts.ListAlertChanges, name=name):
            yield from page.changes

    def preview_alert(self, rule: pb.AlertRule) -> pb.PreviewAlertResponse:
        """Say when a rule would have fired in the last week."""
        return self._call(self._alerts.PreviewAlert, rule=rule)

    def create_destination(self, target: pb.DestinationTarget) -> pb.CreateDestinationResponse:
        """Make a destination. A webhook comes with its secret, which cannot be read again."""
        return self._call(self._alerts.CreateDestination, target=target)

    def list_destinations(self) -> list[pb.Destination]:
        """Return all destinations, the oldest first."""
        return list(self._call(self._alerts.ListDestinations).destinations)

    def update_destination(self, target: pb.DestinationTarget) -> pb.Destination:
        """Replace the URL, keys and events of the destination that has the target's name."""
        return self._call(self._alerts.UpdateDestination, target=target).destination

    def delete_destination(self, name: str) -> None:
        """Delete a destination that no alert names, with its waiting messages."""
        self._call(self._alerts.DeleteDestination, name=name)

    def test_destination(self, name: str) -> pb.Delivery:
        """Send a test message now, once, and return how it went."""
        return self._call(self._alerts.TestDestination, name=name).delivery

    def list_deliveries(self, name: str, *, state: str = "") -> Iterator[pb.Delivery]:
        """Yield a destination's waiting and recent messages, the newest first."""
        for page in self._pages(self._alerts.ListDeliveries, name=name, state=state):
            yield from page.deliveries
