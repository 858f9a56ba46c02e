"""Stores the members of organisations, and the people who have signed in as such."""

from collections.abc import Sequence
from dataclasses import fields

import sqlalchemy as sa

from fleet.records.accounts import Member, Person
from fleet.store.database import Connection
from fleet.store.statements import first_as, upsert
from fleet.store.tables import members, people, sign_ins

_MEMBERS = sa.select(*(members.c[field.name] for field in fields(Member)))
_PEOPLE = sa.select(*(people.c[field.name] for field in fields(Person)))


def all_of(conn: Connection, organisation: str) -> list[Member]:
    """Return an organisation's members: addresses and then groups, each in order of name."""
    found = [Member(*row) for row in conn.execute(_MEMBERS.filter_by(organisation=organisation))]
    return sorted(found, key=lambda member: (member.kind, member.name))


def admitting(
    conn: Connection, email: str, groups: Sequence[str], organisation: str | None = None
) -> list[Member]:
    """Return the members that are this address or one of these groups, by default anywhere."""
    by_address = sa.and_(members.c.kind == "email", members.c.name == email)
    by_group = sa.and_(members.c.kind == "group", members.c.name.in_(groups))
    query = _MEMBERS.where(sa.or_(by_address, by_group))
    if organisation is not None:
        query = query.filter_by(organisation=organisation)
    return [Member(*row) for row in conn.execute(query)]


def save(conn: Connection, member: Member) -> None:
    """Store a member, or change the role of one that is there."""
    conn.execute(upsert(conn, members, "role"), vars(member))


def delete(conn: Connection, member: Member) -> None:
    """Remove a member."""
    identity = {"organisation": member.organisation, "kind": member.kind, "name": member.name}
    conn.execute(members.delete().filter_by(**identity))


def person(conn: Connection, person_id: str) -> Person | None:
    """Return the person with this id, or None."""
    return first_as(Person, conn.execute(_PEOPLE.filter_by(person_id=person_id)))


def people_of(conn: Connection, organisation: str) -> list[Person]:
    """Return those who have signed in to an organisation, in order of address."""
    found = [Person(*row) for row in conn.execute(_PEOPLE.filter_by(organisation=organisation))]
    return sorted(found, key=lambda each: each.email)


def people_with_subject(conn: Connection, subject: str) -> list[Person]:
    """Return one account of the provider as each organisation knows it, in order of their names."""
    found = [Person(*row) for row in conn.execute(_PEOPLE.filter_by(subject=subject))]
    return sorted(found, key=lambda each: each.organisation)


def save_person(conn: Connection, saved: Person) -> None:
    """Store a person, or what is now known of one who is there."""
    conn.execute(upsert(conn, people, "email", "groups", "signed_in_at"), vars(saved))


def forget_person(conn: Connection, person_id: str) -> None:
    """Remove a person, and end their sign-ins."""
    conn.execute(sign_ins.delete().filter_by(person_id=person_id))
    conn.execute(people.delete().filter_by(person_id=person_id))
