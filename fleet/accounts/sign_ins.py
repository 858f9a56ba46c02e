"""Sign-ins to the pages. A browser holds a token that stands for a key or a person."""

import hmac
import secrets
from dataclasses import dataclass, replace

from fleet.accounts.granting import person_as_caller
from fleet.accounts.keys import Keys, hash_of
from fleet.accounts.members import enforce_roles
from fleet.core import limits
from fleet.core.access import OPERATOR, Caller
from fleet.core.clock import now
from fleet.core.errors import Forbidden, Unauthenticated
from fleet.records.accounts import Identity, Key, Person, SignIn, highest_role
from fleet.store.accounts import audit, keys, members, sign_ins
from fleet.store.database import Connection, Database


@dataclass(frozen=True)
class Choice:
    """An organisation that a person may enter. It is new if they are not yet known there."""

    organisation: str
    role: str
    is_new: bool


@dataclass
class SignIns:
    """Nothing is cached, so a revoked key or a changed role reaches every open page at once."""

    database: Database
    keys: Keys

    async def begin(self, secret: str) -> str:
        """Sign in with a key, and return the token."""
        caller = await self.keys.authenticate(f"Bearer {secret}")
        token = secrets.token_urlsafe(32)
        expires_at = now() + limits.SIGN_IN_LIFETIME
        if caller.is_operator:
            sign_in = SignIn(expires_at, proof=self.keys.operators_proof(token))
        else:
            sign_in = SignIn(expires_at, key_id=caller.id)
        await self.database.write(_add, caller, token, sign_in)
        return token

    async def admit(self, who: Identity) -> str:
        """Take the provider's word for someone, and return the token with which they `enter`.

        What they have lost at the provider since it last spoke of them, they now lose here too,
        even if that leaves them with no organisation.
        """
        pending = secrets.token_urlsafe(32)

        def admit(conn: Connection) -> bool:
            _bring_up_to_date(conn, who)
            if not members.admitting(conn, who.email, who.groups):
                return False
            sign_ins.add_pending(conn, hash_of(pending), who, now() + limits.TIME_TO_SIGN_IN)
            return True

        if not await self.database.write(admit):
            raise _not_a_member(who, "any organisation here")
        return pending

    async def choices(self, pending: str) -> list[Choice]:
        """Return the organisations that someone may enter, with those they have used first."""

        def choices(conn: Connection) -> list[Choice]:
            who = _pending(conn, pending)
            admitting = members.admitting(conn, who.email, who.groups)
            known = {each.organisation for each in members.people_with_subject(conn, who.subject)}
            found = [
                Choice(name, role, name not in known)
                for name in {member.organisation for member in admitting}
                if (role := highest_role(each for each in admitting if each.organisation == name))
            ]
            if not found:
                raise _not_a_member(who, "any organisation here")
            return sorted(found, key=lambda choice: (choice.is_new, choice.organisation))

        return await self.database.read(choices)

    async def enter(self, pending: str, organisation: str) -> str:
        """Sign in to one of the `choices`, and return the token."""
        token = secrets.token_urlsafe(32)

        def enter(conn: Connection) -> None:
            who = _pending(conn, pending)
            if not keys.lock_organisation(conn, organisation):
                raise _not_a_member(who, "that organisation")
            # The id differs between organisations, so that no draft passes from one to another.
            person_id = "person_" + hash_of(f"{organisation} {who.subject}")[:24]
            person = Person(person_id, organisation, who.subject, who.email, who.groups, now())
            members.save_person(conn, person)
            if not (caller := person_as_caller(conn, person_id)):
                raise _not_a_member(who, "that organisation")
            if not sign_ins.delete_pending(conn, hash_of(pending)):
                raise _too_late()
            expires_at = now() + limits.PERSON_SIGN_IN_LIFETIME
            _add(conn, caller, token, SignIn(expires_at, person_id=person_id))

        await self.database.write(enter)
        return token

    async def caller(self, token: str) -> Caller:
        """Return whom a token stands for."""

        def find(conn: Connection) -> Caller | Key | None:
            if not (found := sign_ins.find(conn, hash_of(token))):
                return None
            if found.person_id:
                return person_as_caller(conn, found.person_id)
            if found.key_id:
                return keys.by_id(conn, found.key_id)
            is_operator = hmac.compare_digest(found.proof or "", self.keys.operators_proof(token))
            return OPERATOR if is_operator else None

        owner = await self.database.read(find) if token else None
        if isinstance(owner, Caller):
            return owner
        if owner and owner.state == "active":
            self.keys.note_use(owner)
            return owner.caller
        raise Unauthenticated("signed_out", "this sign-in has ended; sign in again")

    async def end(self, token: str) -> None:
        """Sign out."""
        if await self.database.read(sign_ins.find, hash_of(token)) is not None:
            await self.database.write(sign_ins.delete, hash_of(token))


def _add(conn: Connection, caller: Caller, token: str, sign_in: SignIn) -> None:
    sign_ins.add(conn, hash_of(token), sign_in)
    details = {"with": "provider", "role": caller.role} if caller.role else {"with": "key"}
    audit.record(conn, caller, "sign_in", caller.id, details)


def _bring_up_to_date(conn: Connection, who: Identity) -> None:
    """Give someone's present address and groups to every organisation that knows them."""
    for known in members.people_with_subject(conn, who.subject):
        if (known.email, known.groups) != (who.email, who.groups):
            keys.lock_organisation(conn, known.organisation)
            members.save_person(conn, replace(known, email=who.email, groups=who.groups))
            caller = Caller(known.organisation, frozenset(), known.person_id, known.email)
            enforce_roles(conn, caller, known.organisation)


def _pending(conn: Connection, token: str) -> Identity:
    if not (who := sign_ins.find_pending(conn, hash_of(token))):
        raise _too_late()
    return who


def _too_late() -> Unauthenticated:
    return Unauthenticated("sign_in_expired", "this sign-in is over or took too long; try again")


def _not_a_member(who: Identity, of: str) -> Forbidden:
    message = f"the address {who.email} is not a member of {of}; ask an admin to add you"
    return Forbidden("not_a_member", message)
