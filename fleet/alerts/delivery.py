"""Empties the outbox. One server at a time serves a destination, a few messages at once."""

import asyncio
import random
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import partial

from fleet.alerts.messages import Notice, Score, content_of
from fleet.alerts.sending import LONGEST_DELAY, PATIENCE_SECONDS, Attempt, Sender, gap_for
from fleet.core import logs
from fleet.core.background import BackgroundTasks
from fleet.core.clock import now
from fleet.core.metrics import Metrics
from fleet.records.alerts import DeliveryState, StoredDestination, StoredMessage
from fleet.results.links import Site
from fleet.store.alerts import destinations, outbox
from fleet.store.database import Connection, Database

ATTEMPTS = 18
_FIRST_DELAY = timedelta(seconds=2)
_AT_ONCE = 16
LEASE = timedelta(seconds=PATIENCE_SECONDS + 5)
TURN_SECONDS = 0.05  # A test message that waits for its turn asks this often.


@dataclass(frozen=True)
class _Batch:
    destination: StoredDestination
    taken_until: datetime
    messages: list[StoredMessage]


@dataclass
class Deliverer:
    """Delivers each message at least once. No transaction is open while a receiver is called."""

    database: Database
    sender: Sender
    site: Site
    metrics: Metrics
    tasks: BackgroundTasks[int] = field(default_factory=BackgroundTasks)

    async def start_deliveries(self) -> None:
        """Begin on each destination that has messages due, so that none waits for another."""
        for row, credentials in (await self.database.read(outbox.destinations_with_due)).items():
            # One that needs another secret key is left out, so that its messages use no attempts.
            if self.sender.keys.decrypt(credentials):
                self.tasks.start(row, self._deliver_due)

    async def trim_outbox(self) -> None:
        """Give up the oldest messages where too many wait, and forget old finished ones."""
        while groups := await self.database.read(outbox.excess):
            for group in groups:
                trimmed = await self.database.write(outbox.trim, group)
                if group.state == "waiting":
                    logs.warning("a destination's outbox is full", given_up=trimmed)

    async def _deliver_due(self, row: int) -> None:
        while batch := await self.database.write(_take, row):
            contents = await self.database.read(self._contents, batch)
            attempt = partial(self._attempt, batch.destination)
            attempts = await asyncio.gather(*map(attempt, batch.messages, contents))
            for outcome in await self.database.write(_record, batch, attempts):
                self.metrics.deliveries.labels(outcome).inc()
            if gap := gap_for(batch.destination):
                # The stored destination keeps every server to the gap. This wait only saves a poll.
                await asyncio.sleep(gap.total_seconds() + TURN_SECONDS)

    def _contents(self, conn: Connection, batch: _Batch) -> list[Notice | Score | None]:
        organisation = batch.destination.organisation
        return [content_of(conn, organisation, each, self.site) for each in batch.messages]

    async def _attempt(
        self, destination: StoredDestination, message: StoredMessage, content: Notice | Score | None
    ) -> Attempt | None:
        return await self.sender.send(destination, message, content) if content else None


def _take(conn: Connection, row: int) -> _Batch | None:
    until = now() + LEASE
    if not (destination := destinations.take(conn, row, until)):
        return None
    if messages := outbox.take_due(conn, row, 1 if gap_for(destination) else _AT_ONCE):
        return _Batch(destination, until, messages)
    destinations.release(conn, row, until, now())
    return None


def _record(conn: Connection, batch: _Batch, attempts: list[Attempt | None]) -> list[DeliveryState]:
    """Record the attempts, of which None stands for a message that had nothing left to say."""
    made = [attempt for attempt in attempts if attempt]
    asked = [attempt.retry_after for attempt in made if not attempt.limited_type]
    rest = max([gap_for(batch.destination), *asked])
    if made and all(attempt.is_outage for attempt in made):
        rest = max(rest, _FIRST_DELAY)
    destinations.lock(conn, id=batch.destination.id)
    still_ours = destinations.release(conn, batch.destination.id, batch.taken_until, now() + rest)
    states: list[DeliveryState] = []
    for message, attempt in zip(batch.messages, attempts, strict=True):
        error = attempt.error if attempt else None
        if error and not still_ours:
            continue  # The URL may have changed, or another server is trying the message again.
        states.append(state := _state_after(message, attempt))
        if attempt and state == "waiting":
            outbox.postpone(
                conn, message, max(_delay(message.attempts), attempt.retry_after), error
            )
        elif outbox.finish(conn, message, state, error) and state == "given_up":
            destinations.count_given_up(conn, batch.destination.id, 1)
    for attempt in made:
        if attempt.limited_type and still_ours:
            until = now() + max(attempt.retry_after, _FIRST_DELAY)
            outbox.rest(conn, batch.destination.id, attempt.limited_type, until)
    return states


def _state_after(message: StoredMessage, attempt: Attempt | None) -> DeliveryState:
    if attempt is None:
        return "obsolete"
    if attempt.error is None:
        return "delivered"
    return "given_up" if attempt.is_final or message.attempts >= ATTEMPTS else "waiting"


def _delay(attempts: int) -> timedelta:
    """Double the delay with each attempt, and scatter it so that retries do not come together."""
    scattered: timedelta = _FIRST_DELAY * 2 ** (attempts - 1) * random.uniform(1, 1.2)
    return min(scattered, LONGEST_DELAY)
