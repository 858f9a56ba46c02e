"""An organisation's destinations: making, testing and listing them, and their deliveries."""

import asyncio
import hashlib
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, model_validator

from fleet.alerts.credentials import Credentials, credentials_of
from fleet.alerts.delivery import LEASE, TURN_SECONDS
from fleet.alerts.formats import new_signing_secret
from fleet.alerts.hosts import origin_of
from fleet.alerts.messages import TEST, TEST_NOTICE
from fleet.alerts.sending import Sender, gap_for
from fleet.core import limits
from fleet.core.access import Caller
from fleet.core.clock import now
from fleet.core.errors import AlreadyExists, Invalid, NotFound, WrongState, quoted
from fleet.core.forms import Name, check_revision
from fleet.core.paging import Page, PageRequest
from fleet.records.alerts import (
    SCORE_KINDS,
    DeliveryState,
    NewMessage,
    StoredDestination,
    StoredMessage,
)
from fleet.records.audit import differences
from fleet.store.accounts import audit, keys
from fleet.store.alerts import alerts, destinations, outbox
from fleet.store.database import Connection, Database

DestinationKind = Literal["webhook", "slack", "phoenix", "langfuse"]
Event = Literal["evaluation.completed", "run.not_passed"]
STATES = get_args(DeliveryState.__value__)
_TURNS = 100


def _key(text: str) -> str:
    if not ((text := text.strip()).isascii() and text.isprintable()):
        raise ValueError("a key holds only printable ASCII")
    return text


_Key = Annotated[str, Field(max_length=4096, repr=False), AfterValidator(_key)]


class Target(BaseModel):
    """Says where a destination is, and how to get in. Only its name, kind and events are listed."""

    model_config = ConfigDict(extra="forbid")

    name: Name
    kind: DestinationKind
    url: Annotated[str, Field(max_length=2048, repr=False), AfterValidator(str.strip)]
    events: list[Event] = Field(
        default=[], description="What a webhook or Slack gets besides alerts."
    )
    api_key: _Key = Field(default="", description="Phoenix's key, or Langfuse's secret key.")
    public_key: _Key = Field(default="", description="Langfuse's public key.")

    @model_validator(mode="after")
    def _suits_its_kind(self) -> Self:
        if self.kind == "langfuse" and not (self.api_key and self.public_key):
            raise ValueError("Langfuse needs `public_key`, and its secret key as `api_key`")
        unused = ["events"] if self.kind in SCORE_KINDS else ["api_key"]
        if self.kind != "langfuse":
            unused.append("public_key")
        if given := [name for name in unused if getattr(self, name)]:
            raise ValueError(f"a {self.kind} destination takes no `{given[0]}`")
        return self


class Destination(BaseModel):
    """A destination as it is listed, without anything secret."""

    name: str
    kind: str
    origin: str = Field(description="Its URL's scheme, host and port. The rest may be a secret.")
    events: list[str]
    created_at: datetime
    waiting: int
    given_up: int = Field(description="How many messages it will never get, since it was made.")


class Delivery(BaseModel):
    """One message, and what has become of it. It is `obsolete` if its subject has gone."""

    message_id: str
    type: str
    about: str
    state: DeliveryState
    attempts: int
    error: str | None
    created_at: datetime
    last_attempt_at: datetime | None
    next_attempt_at: datetime | None


@dataclass
class Destinations:
    """Reading needs alerts:read. Writing and testing need alerts:write and evaluations:read."""

    database: Database
    sender: Sender

    async def all(self, caller: Caller) -> list[Destination]:
        """List the destinations, the oldest first."""
        organisation = caller.require("alerts:read")
        return await self.database.read(
            lambda conn: [self._listed(conn, each) for each in destinations.of(conn, organisation)]
        )

    async def get(self, caller: Caller, name: str) -> Destination:
        """Return one destination."""
        organisation = caller.require("alerts:read")
        return await self.database.read(lambda c: self._listed(c, _existing(c, organisation, name)))

    async def to_edit(self, caller: Caller, name: str) -> tuple[Destination, int]:
        """Return one destination with its revision, which `replace` can be told to expect."""
        organisation = caller.require("alerts:write", "evaluations:read")

        def read(conn: Connection) -> tuple[Destination, int]:
            stored = _existing(conn, organisation, name)
            return self._listed(conn, stored), _revision(stored)

        return await self.database.read(read)

    async def create(self, caller: Caller, target: Target) -> tuple[Destination, str]:
        """Make a destination. Return it with its signing secret, if it is a webhook."""
        organisation = caller.require("alerts:write", "evaluations:read")
        self.sender.hosts.allowed(target.url)
        secret = new_signing_secret() if target.kind == "webhook" else ""

        def create(conn: Connection) -> Destination:
            keys.lock_organisation(conn, organisation)
            names = [each.name for each in destinations.of(conn, organisation)]
            if target.name in names:
                message = f"there is already a destination {quoted(target.name)}"
                raise AlreadyExists("destination_exists", message)
            if len(names) >= limits.DESTINATIONS:
                message = f"an organisation may have {limits.DESTINATIONS} destinations; delete one"
                raise WrongState("too_many_destinations", message)
            stored = destinations.add(conn, organisation, self._columns(target, secret))
            details = {"kind": stored.kind, "events": stored.events}
            audit.record(conn, caller, "destination.create", stored.name, details)
            return self._listed(conn, stored)

        return await self.database.write(create), secret

    async def replace(
        self, caller: Caller, name: str, target: Target, revision: int | None = None
    ) -> Destination:
        """Give a destination another URL, keys and events, and try its waiting messages now.

        Keys must be given again, so that nobody can have a stored one sent to a host of theirs.
        """
        organisation = caller.require("alerts:write", "evaluations:read")

        def replace(conn: Connection) -> Destination:
            keys.lock_organisation(conn, organisation)
            stored = _existing(conn, organisation, name)
            check_revision("destination", revision, _revision(stored))
            self.sender.hosts.allowed(target.url)
            if (target.name, target.kind) != (stored.name, stored.kind):
                raise Invalid("invalid_request", "a destination's name and kind cannot be changed")
            is_signed = stored.kind == "webhook"
            secret = credentials_of(stored, self.sender.keys).secret if is_signed else ""
            free_at = now() + gap_for(stored)
            destinations.update(conn, stored.id, **self._columns(target, secret), free_at=free_at)
            outbox.hurry(conn, stored.id)
            updated = _existing(conn, organisation, name)
            if details := self._changes(stored, updated):
                audit.record(conn, caller, "destination.edit", name, details)
            return self._listed(conn, updated)

        return await self.database.write(replace)

    async def delete(self, caller: Caller, name: str) -> None:
        """Delete a destination that no alert names, with its waiting messages."""
        organisation = caller.require("alerts:write", "evaluations:read")

        def delete(conn: Connection) -> None:
            keys.lock_organisation(conn, organisation)
            stored = _existing(conn, organisation, name)
            for alert in alerts.of(conn, organisation):
                if name in alert.rule["destinations"]:
                    message = (
                        f"the alert {quoted(alert.name)} goes there; change or delete it first"
                    )
                    raise WrongState("destination_in_use", message)
            destinations.delete(conn, stored.id)
            audit.record(conn, caller, "destination.delete", name, {"kind": stored.kind})

        await self.database.write(delete)

    async def test(self, caller: Caller, name: str) -> Delivery:
        """Send a test message now, once. Phoenix and Langfuse are only asked for their projects."""
        organisation = caller.require("alerts:write", "evaluations:read")

        def begin(conn: Connection) -> tuple[StoredDestination, StoredMessage]:
            stored = _existing(conn, organisation, name)
            audit.record(conn, caller, "destination.test", name)
            return stored, outbox.add_taken(
                conn, organisation, stored.id, NewMessage(TEST, TEST, {})
            )

        stored, message = await self.database.write(begin)
        taken_until = await self._take_turn(stored) if gap_for(stored) else None
        error = (await self.sender.send(stored, message, TEST_NOTICE)).error
        if taken_until:
            free_at = now() + gap_for(stored)
            await self.database.write(destinations.release, stored.id, taken_until, free_at)
        state: DeliveryState = "given_up" if error else "delivered"
        await self.database.write(outbox.finish, message, state, error)
        return _delivery(caller, replace(message, state=state, error=error))

    async def _take_turn(self, stored: StoredDestination) -> datetime | None:
        """Wait a few seconds to have a destination to oneself, and return until when one has it."""
        for _ in range(_TURNS):
            until = now() + LEASE
            if await self.database.write(destinations.take, stored.id, until):
                return until
            await asyncio.sleep(TURN_SECONDS)
        return None

    async def deliveries(
        self, caller: Caller, name: str, request: PageRequest, state: str = ""
    ) -> Page[Delivery]:
        """List a destination's waiting and recent messages, the newest first."""
        organisation = caller.require("alerts:read")
        if state not in ("", *STATES):
            raise Invalid("invalid_filter", f"state must be one of {', '.join(STATES)}")
        page = await self.database.read(
            lambda conn: outbox.page(conn, _existing(conn, organisation, name).id, state, request)
        )
        return Page([_delivery(caller, each) for each in page.items], page.next_token)

    def _columns(self, target: Target, signing_secret: str) -> dict[str, Any]:
        credentials = Credentials(target.url, signing_secret or target.api_key, target.public_key)
        return {
            "name": target.name,
            "kind": target.kind,
            "events": sorted(set(target.events)),
            "credentials": credentials.encrypted(self.sender.keys),
        }

    def _changes(self, old: StoredDestination, new: StoredDestination) -> dict[str, Any]:
        """Say what an edit has changed. Of the URL and the keys, it gives only the names."""
        details = differences({"events": old.events}, {"events": new.events})
        try:
            before = vars(credentials_of(old, self.sender.keys))
        except WrongState:
            before = {}
        if names := list(differences(before, vars(credentials_of(new, self.sender.keys)))):
            details["replaced"] = names
        return details

    def _listed(self, conn: Connection, stored: StoredDestination) -> Destination:
        try:
            origin = origin_of(credentials_of(stored, self.sender.keys).url)
        except WrongState:
            origin = "(held: the server has the wrong secret key)"
        more = {"origin": origin, "waiting": outbox.waiting(conn, stored.id)}
        return Destination.model_validate(vars(stored) | more)


def _existing(conn: Connection, organisation: str, name: str) -> StoredDestination:
    for each in destinations.of(conn, organisation):
        if each.name == name:
            return each
    raise NotFound("destination_not_found", f"there is no destination {quoted(name)}")


def _revision(stored: StoredDestination) -> int:
    """Return a number that changes with every edit. It rests on ciphertext, so it is no secret."""
    edited = stored.credentials, stored.events
    return 1 + int.from_bytes(hashlib.sha256(repr(edited).encode()).digest()[:6])


def _delivery(caller: Caller, message: StoredMessage) -> Delivery:
    details = message.details
    about = details.get("name", "")
    if message.session_row and "evaluations:read" in caller.permissions:
        about = " on ".join(filter(None, [details["key"], f"session {details['session_id']}"]))
    next_attempt_at = message.next_attempt_at if message.state == "waiting" else None
    more = {"about": about, "next_attempt_at": next_attempt_at}
    return Delivery.model_validate(vars(message) | more)
