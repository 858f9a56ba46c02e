"""Authenticates callers, and manages keys and their organisations."""

import hashlib
import hmac
import os
import re
import secrets
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

from fleet.accounts.granting import acting_in, lock_for, looking_at, no_organisation
from fleet.core import limits
from fleet.core.access import OPERATOR, PERMISSIONS, Caller
from fleet.core.clock import now
from fleet.core.errors import (
    AlreadyExists,
    CannotStart,
    Forbidden,
    Invalid,
    NotFound,
    Unauthenticated,
    quoted,
)
from fleet.core.paging import Page, PageRequest
from fleet.records.accounts import Key
from fleet.store.accounts import audit, keys
from fleet.store.database import Connection, Database
from sandbox.language.check import field_problems
from sandbox.language.problems import did_you_mean
from sandbox.sessions.model import time_text

_ORGANISATION_NAME = re.compile(r"[a-z0-9][a-z0-9_-]{0,62}")


@dataclass(frozen=True)
class NewKey:
    """Holds a key that was just made with its secret, of which only a hash is stored."""

    key: Key
    secret: str


def _new_secret() -> str:
    return "ef_" + secrets.token_urlsafe(32)


def hash_of(secret: str) -> str:
    """Return a secret's SHA-256. It is 256 random bits, so a slow hash would add nothing."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def key_in(path: Path) -> str:
    """Return a key from its file in the data folder, making it at the first start."""
    if not path.exists():
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        draft = path.with_suffix(f".{os.getpid()}")
        draft.touch(0o600)
        draft.write_text(_new_secret() + "\n")
        try:
            path.hardlink_to(draft)  # whole or not at all, and the first of two servers wins
        except FileExistsError:
            pass
        finally:
            draft.unlink()
    return path.read_text(encoding="utf-8-sig", errors="replace")


class Keys:
    """Authenticates callers, and manages keys and organisations on their behalf."""

    def __init__(self, database: Database, admin_key: str | None) -> None:
        self._database = database
        self._uses: dict[str, datetime] = {}  # by the id of a key, until they are stored
        self._admin_hash = ""
        if admin_key is not None:
            if not re.fullmatch(r"[!-~]+", admin_key.strip()):
                raise CannotStart("the operator's key must be printable ASCII without spaces")
            self._admin_hash = hash_of(admin_key.strip())

    async def authenticate(self, authorization: str) -> Caller:
        """Return the caller that an Authorization header's value identifies.

        Nothing is cached, so revoking a key takes effect at once.
        """
        # OpenTelemetry's setting has the space as %20, and some senders do not decode it.
        scheme, _, secret = re.sub(" |%20", " ", authorization.strip(), count=1).partition(" ")
        if scheme.lower() != "bearer" or not secret.strip():
            raise Unauthenticated("missing_key", "no key was sent; send `Bearer KEY`")
        secret_hash = hash_of(secret.strip())
        if hmac.compare_digest(secret_hash, self._admin_hash):
            return OPERATOR
        if not (key := await self._database.read(keys.by_secret, secret_hash)):
            raise Unauthenticated("unknown_key", "this key is unknown, or has been revoked")
        if key.expires_at and key.state == "expired":
            raise Unauthenticated("expired_key", f"this key expired at {time_text(key.expires_at)}")
        self.note_use(key)
        return key.caller

    def operators_proof(self, token: str) -> str:
        """Tie a token to the operator's key, so that changing the key ends the sign-in."""
        return hmac.new(
            self._admin_hash.encode(), token.encode(errors="replace"), "sha256"
        ).hexdigest()

    def note_use(self, key: Key) -> None:
        """Remember that a key was used, unless its stored time is recent. No request writes it."""
        if not key.last_used_at or now() - key.last_used_at >= limits.KEY_USE_PRECISION:
            self._uses[key.key_id] = now()

    async def record_uses(self) -> None:
        """Store the uses that have been noted, all in one transaction."""
        if uses := dict(self._uses):
            await self._database.write(keys.record_uses, uses)
            for key_id in uses:
                self._uses.pop(key_id, None)

    async def create(
        self,
        caller: Caller,
        name: str,
        permissions: Sequence[str],
        organisation: str = "",
        expires_at: datetime | None = None,
    ) -> NewKey:
        """Make a key, which may have no permission that the caller lacks, nor outlive its key."""
        organisation = acting_in(caller, "keys:write", organisation)
        if not name.strip() or any(field_problems({"name": name})):
            raise Invalid("invalid_name", "a key needs a name: one line of at most 128 bytes")
        known = f"the permissions are {', '.join(PERMISSIONS)}"
        if not permissions:
            raise Invalid("invalid_permission", f"a key needs at least one permission; {known}")
        if unknown := sorted(set(permissions) - set(PERMISSIONS)):
            advice = did_you_mean(unknown[0], PERMISSIONS, known)
            raise Invalid("invalid_permission", f"no permission {quoted(unknown[0])}; {advice}")
        if expires_at and expires_at <= now():
            raise Invalid("invalid_expiry", "a key must expire in the future")
        return await self._database.write(
            _add_key, caller, organisation, name, permissions, expires_at
        )

    async def page(self, caller: Caller, request: PageRequest, organisation: str = "") -> Page[Key]:
        """Return a page of keys. Only the operator may name another organisation."""
        organisation = looking_at(caller, "keys:write", organisation)
        unstored = dict(self._uses)

        def page(conn: Connection) -> Page[Key]:
            if not keys.has_organisation(conn, organisation):
                raise no_organisation(organisation)
            return keys.page(conn, organisation, request)

        found = await self._database.read(page)
        items = [
            replace(key, last_used_at=unstored.get(key.key_id, key.last_used_at))
            for key in found.items
        ]
        return replace(found, items=items)

    async def revoke(self, caller: Caller, key_id: str, organisation: str = "") -> Key:
        """Revoke a key that may do no more than the caller. Doing so again changes nothing."""
        organisation = acting_in(caller, "keys:write", organisation)

        def revoke(conn: Connection) -> Key:
            grantor = lock_for(conn, caller, "keys:write", organisation)
            if not (key := keys.find(conn, organisation, key_id)):
                raise NotFound("key_not_found", f"there is no key with the id {quoted(key_id)}")
            grantor.require_all(key.permissions)
            return key if key.revoked_at else revoke_key(conn, caller, key)

        return await self._database.write(revoke)

    async def create_organisation(self, caller: Caller, name: str) -> NewKey:
        """Make an organisation and its first key, with every permission. Only the operator may."""
        caller.require_operator()
        if not _ORGANISATION_NAME.fullmatch(name):
            message = "an organisation's name is 1 to 63 of a-z, 0-9, - and _, the first no sign"
            raise Invalid("invalid_name", message)

        def create(conn: Connection) -> NewKey:
            if not keys.add_organisation(conn, name):
                raise AlreadyExists("organisation_exists", f"the organisation {name} exists")
            audit.record(conn, caller, "organisation.create", name, organisation=name)
            return _add_key(conn, caller, name, "first key", PERMISSIONS, None)

        return await self._database.write(create)

    async def organisations(self, caller: Caller) -> list[str]:
        """Return the names of all organisations. Only the operator may ask."""
        caller.require_operator()
        return await self._database.read(keys.organisation_names)


def revoke_key(conn: Connection, caller: Caller, key: Key, **details: str) -> Key:
    """Revoke a key in this transaction, and record that with any further details."""
    when = now()
    keys.revoke(conn, key.organisation, key.key_id, when)
    details = {"name": key.name} | details
    audit.record(conn, caller, "key.revoke", key.key_id, details, organisation=key.organisation)
    return replace(key, revoked_at=when)


def _add_key(
    conn: Connection,
    caller: Caller,
    organisation: str,
    name: str,
    permissions: Sequence[str],
    expires_at: datetime | None,
) -> NewKey:
    grantor = lock_for(conn, caller, "keys:write", organisation)
    grantor.require_all(permissions)
    if expires_at and grantor.expires_at and expires_at > grantor.expires_at:
        message = f"this key expires at {time_text(grantor.expires_at)}, and cannot make one that"
        raise Forbidden("outlives_its_maker", f"{message} lasts longer")
    key = Key(
        secrets.token_hex(6),
        organisation,
        name,
        sorted(set(permissions)),
        created_at=now(),
        expires_at=expires_at or grantor.expires_at,
        made_by=grantor.name,
        person_id=grantor.person_id,
    )
    new = NewKey(key, _new_secret())
    keys.add(conn, key, hash_of(new.secret))
    details = {"name": name, "permissions": key.permissions}
    if key.expires_at:
        details["expires_at"] = time_text(key.expires_at)
    audit.record(conn, caller, "key.create", key.key_id, details, organisation=organisation)
    return new
