from datetime import timedelta

import pytest

from fleet.alerts.destinations import Target
from fleet.alerts.rules import Rule
from fleet.core import clock
from fleet.core.clock import now
from tests.support.common import document, event
from tests.support.local import EVERYTHING
from tests.support.scripted import Reply, Scripted

VALUE = "EvalResult(score=Score(session.events[0].payload['value']))"


class Watched:
    """An organisation with the eval `quality`, and a receiver that answers as `script` says."""

    def __init__(self, local, receiver):
        self.local, self.receiver = local, receiver
        local.restart(destination_hosts=receiver.host, public_url="https://fleet.example")
        local.deploy("quality", VALUE)
        self._sessions = 0

    def add(self, *values, minutes_ago=0, session_id=None, **facts):
        """Has a session scored for each value. The eval fails on None."""
        for value in values:
            self._sessions += 1
            end = event("agent_end", (now() - timedelta(minutes=minutes_ago)).isoformat())
            end["payload"] = {} if value is None else {"value": value}
            self.local.submit(document(session_id or f"s{self._sessions}", end, **facts))
        self.local.work()

    def destination(self, name="hook", kind="webhook", **more):
        target = Target(**{"name": name, "kind": kind, "url": f"{self.receiver.url}/{name}"} | more)
        return self.local.do(self.local.services.destinations.create, target)[1]

    def rule(self, name="drop", **more):
        threshold = {} if "above" in more else {"below": 0.5}
        return Rule(**{"name": name, "key": "quality"} | threshold | more)

    def alert(self, name="drop", **more):
        return self.local.do(self.local.services.alerts.create, self.rule(name, **more))

    def check(self, name="drop", after=61):
        """Moves the clock, checks all that is due, and returns where one alert stands."""
        clock.offset += timedelta(seconds=after)
        checker = self.local.services.alert_checker
        self.local.call(checker.start_checks())
        self.local.call(checker.tasks.wait())
        return self.local.do(self.local.services.alerts.get, name).standing

    def deliver(self, after=0):
        """Moves the clock, delivers all that is due, and returns the requests that were made."""
        clock.offset += timedelta(seconds=after)
        seen, deliverer = len(self.receiver.requests), self.local.services.deliverer
        self.local.call(deliverer.start_deliveries())
        self.local.call(deliverer.tasks.wait())
        return self.receiver.requests[seen:]

    def history(self, name="drop"):
        return self.local.do(self.local.services.alerts.history, name, EVERYTHING).items[::-1]

    def deliveries(self, name="hook"):
        listing = self.local.services.destinations.deliveries
        return self.local.do(listing, name, EVERYTHING).items[::-1]

    def listed(self, name="hook"):
        return self.local.do(self.local.services.destinations.get, name)

    def script(self, request):
        return Reply()

    def close(self):
        local = self.local
        for alert in local.do(local.services.alerts.all):
            local.do(local.services.alerts.delete, alert.rule.name)
        for destination in local.do(local.services.destinations.all):
            local.do(local.services.destinations.delete, destination.name)


@pytest.fixture
def new_watched():
    made = []

    def make(local):
        receiver = Scripted(lambda request: watched.script(request)).__enter__()
        made.append(watched := Watched(local, receiver))
        return watched

    yield make
    for watched in made:
        watched.close()
        watched.receiver.__exit__()


@pytest.fixture
def watched(local, new_watched):
    return new_watched(local)
