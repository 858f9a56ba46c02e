"""Sign-ins to the pages. A browser holds a token that stands for a key, and never the key."""

import hmac
import secrets
from dataclasses import dataclass

from fleet.accounts.keys import Keys, hash_of
from fleet.core import limits
from fleet.core.access import OPERATOR, Caller
from fleet.core.clock import now
from fleet.core.errors import Unauthenticated
from fleet.store.accounts import audit, keys, sign_ins
from fleet.store.database import Connection, Database


@dataclass
class SignIns:
    """Nothing is cached, so signing out or revoking the key stops every open page at once."""

    database: Database
    keys: Keys

    async def begin(self, secret: str) -> str:
        """Sign in with a key, and return the token."""
        caller = await self.keys.authenticate(f"Bearer {secret}")
        token = secrets.token_urlsafe(32)

        def add(conn: Connection) -> None:
            key = None if caller.is_operator else keys.by_secret(conn, hash_of(secret.strip()))
            proof = self.keys.operators_proof(token) if caller.is_operator else None
            expires_at = now() + limits.SIGN_IN_LIFETIME
            sign_ins.add(conn, hash_of(token), key.key_id if key else None, proof, expires_at)
            audit.record(conn, caller, "sign_in", caller.id, {"with": "key"})

        await self.database.write(add)
        return token

    async def caller(self, token: str) -> Caller:
        """Return whom a token stands for."""
        found = await self.database.read(sign_ins.find, hash_of(token)) if token else None
        if found and found.organisation and found.key_id and found.name:
            permissions = frozenset(found.permissions or ())
            return Caller(found.organisation, permissions, found.key_id, found.name)
        if found and hmac.compare_digest(found.proof or "", self.keys.operators_proof(token)):
            return OPERATOR
        raise Unauthenticated("signed_out", "this sign-in has ended; sign in again")

    async def end(self, token: str) -> None:
        """Sign out."""
        if await self.database.read(sign_ins.find, hash_of(token)) is not None:
            await self.database.write(sign_ins.delete, hash_of(token))
