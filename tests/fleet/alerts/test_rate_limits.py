"""Slack's and Langfuse's limits on calls are kept to."""

import asyncio
from datetime import datetime, timedelta
from itertools import pairwise

import pytest

from fleet.app.services import Services
from fleet.core import clock
from fleet.core.clock import now
from tests.support.scripted import Reply

DAY = 86_400


@pytest.fixture
def limit(watched):
    """Has a Langfuse that holds three scores answer one method with 429, or none."""
    watched.destination(kind="langfuse", api_key="sk", public_key="pk")
    watched.add(1, 1, 1)
    watched.deliver()

    def limit(method):
        refusal = Reply(status=429, headers={"retry-after": DAY})
        watched.script = lambda request: refusal if request.method == method else Reply()

    return limit


def methods(requests):
    return [each.method for each in requests]


def test_a_refused_deletion_rests_deletions_and_no_score(watched, limit):
    limit("DELETE")
    watched.local.delete("s1")
    assert methods(watched.deliver()) == ["DELETE"]
    watched.local.restart()
    watched.local.delete("s2")
    watched.add(1)
    assert methods(watched.deliver()) == ["POST"]
    limit(None)
    assert [methods(watched.deliver(after)) for after in (DAY - 60, 61)] == [[], ["DELETE"] * 2]


def test_a_refused_score_rests_scores_and_no_deletion(watched, limit):
    limit("POST")
    watched.add(1)
    watched.deliver()
    watched.add(1)
    watched.local.delete("s1")
    assert methods(watched.deliver()) == ["DELETE"]


def test_a_score_that_comes_back_does_not_wait_for_its_resting_deletion(watched, limit):
    limit("DELETE")
    watched.add(None, session_id="s1")
    assert methods(watched.deliver()) == ["DELETE"]
    watched.add(0.5, session_id="s1")
    assert [each.json["value"] for each in watched.deliver()] == [0.5]
    assert "DELETE" not in methods(watched.deliver(after=DAY + 1))


def test_two_servers_and_a_test_together_send_slack_one_message_a_second(watched, monkeypatch):
    monkeypatch.setattr(clock, "datetime", datetime)  # The senders really wait for their turns.
    local, arrivals = watched.local, []
    watched.destination(kind="slack", events=["evaluation.completed"])
    watched.add(1, 1)
    watched.script = lambda _: arrivals.append(now()) or Reply()
    servers = [Services(local.services.settings, *local._parts) for _ in range(2)]

    async def together():
        test = asyncio.create_task(local.services.destinations.test(local.caller, "hook"))
        while len(arrivals) < 3:
            await asyncio.gather(*(each.deliverer.start_deliveries() for each in servers))
            await asyncio.sleep(0.02)
        await asyncio.gather(test, *(each.deliverer.tasks.wait() for each in servers))
        await asyncio.gather(*(each.deliverer.sender.close() for each in servers))

    local.call(asyncio.wait_for(together(), 60))
    assert all(later - earlier >= timedelta(seconds=1) for earlier, later in pairwise(arrivals))
