"""An organisation's masking rules, and the forms in which a value may have been stored."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from itertools import batched

import sqlalchemy as sa

from authoring.masking.forms import CannotCompare, Forms
from authoring.masking.masker import Masker
from authoring.masking.rules import Rules
from fleet.core.clock import EPOCH
from fleet.core.encryption import WRONG_KEY
from fleet.core.errors import Unavailable
from fleet.core.filters.fields import Filter
from fleet.store.accounts import own_keys
from fleet.store.database import Connection, secret_keys_of
from fleet.store.tables import (
    audit_entries,
    event_batches,
    masking_rules,
    sessions,
    traced_sessions,
    traces,
)
from sandbox.sessions.model import Session, prefix_if_derived

_ALL = (
    sa.select(masking_rules.c.id, masking_rules.c.rules)
    .filter_by(organisation=sa.bindparam("organisation"))
    .order_by(masking_rules.c.id.desc())
)


class Incomparable(Unavailable):
    """This process cannot tell whether a session holds a value both raw and masked."""


@dataclass(frozen=True)
class Masks:
    """All the rules that an organisation has had, those in force first. One of them masks nothing.

    `key` is None on a server that cannot decrypt it.
    """

    rules: Sequence[Rules]
    key: bytes | None

    def masker(self, rules: Rules) -> Masker:
        """Return a masker, or refuse if its placeholders would be wrong."""
        if rules and not self.key:
            raise _no_key()
        return Masker(rules, self.key or b"")

    def forms(self, texts: Collection[str]) -> dict[str, list[str]]:
        """Return what each text has become under each of the rules, in their order, once each."""
        sent = list(texts)
        masked = [_masked(Masker(r, self.key or b""), sent) if r else sent for r in self.rules]
        if not self.key and any(each is not sent for each in masked):
            raise _no_key()
        return {text: list(dict.fromkeys(own)) for text, *own in zip(sent, *masked, strict=True)}


def _masked(masker: Masker, texts: list[str]) -> list[str]:
    """Mask texts that may be sessions' ids. The list is the same one if none of them changes.

    A derived id is a plain hash of content, which would confirm a guess at what is masked there.
    """
    masked: list[str] = masker.mask(texts)
    prefixes = list(map(prefix_if_derived, masked))
    if not any(prefixes):
        return masked
    pairs = zip(masked, prefixes, strict=True)
    return [f"{prefix}-{masker.digest(text)[:20]}" if prefix else text for text, prefix in pairs]


def _no_key() -> Unavailable:
    message = f"this organisation masks its content, and its key cannot be used: {WRONG_KEY}"
    return Unavailable("cannot_mask", message, retry_after=30)


def history(conn: Connection, organisation: str) -> dict[Rules, int]:
    """Return the row of each set of rules that was ever in force, the latest first."""
    rows = conn.execute(_ALL, {"organisation": organisation})
    return {Rules.from_plain(fields): row for row, fields in rows}


def current(conn: Connection, organisation: str) -> Rules:
    """Return the rules in force."""
    return next(iter(history(conn, organisation)), Rules())


def since_arrival(conn: Connection, organisation: str, session_row: int) -> list[Rules]:
    """Return the rules that may have masked a part of a session, those in force first."""
    had = list(history(conn, organisation))
    if not had[1:]:
        return had
    of_events = sa.select(sa.func.min(event_batches.c.arrived_at))
    name = sa.select(sessions.c.session_id).filter_by(id=session_row).scalar_subquery()
    of_spans = sa.select(sa.func.min(traces.c.first_arrived_at)).join_from(traces, traced_sessions)
    own = traced_sessions.c
    firsts = (
        conn.scalar(of_events.filter_by(session_row=session_row)),
        conn.scalar(of_spans.where(own.organisation == organisation, own.session_id == name)),
    )
    # The rules' own rows have no times, but every change of them is in the audit trail.
    changes = sa.select(sa.func.count(audit_entries.c.id))
    changes = changes.filter_by(organisation=organisation, target="masking", action="masking.set")
    changes = changes.where(audit_entries.c.time >= min(filter(None, firsts), default=EPOCH))
    return had[: 1 + conn.execute(changes).scalar_one()]


def put(conn: Connection, organisation: str, rules: Rules) -> None:
    """Put rules in force. The caller holds the organisation's lock."""
    if earlier := history(conn, organisation).get(rules):
        conn.execute(masking_rules.delete().filter_by(id=earlier))
    conn.execute(masking_rules.insert(), {"organisation": organisation, "rules": asdict(rules)})


def masks(conn: Connection, organisation: str) -> Masks | None:
    """Return None for an organisation that has never masked anything."""
    if not (known := history(conn, organisation)):
        return None
    key = own_keys.find(conn, secret_keys_of(conn), organisation, "masking")
    return Masks(list(dict.fromkeys([*known, Rules()])), key)


def forms(conn: Connection, organisation: str, text: str) -> list[str]:
    """Return the forms that a text may be stored in. The first is the one that it would get now."""
    own = masks(conn, organisation)
    return own.forms([text])[text] if own else [text]


@contextmanager
def comparing() -> Iterator[None]:
    """Turn a failure of `Forms` into a refusal."""
    try:
        yield
    except CannotCompare as error:
        raise Incomparable("cannot_mask", str(error), retry_after=30) from None


def in_one_form(conn: Connection, organisation: str, session: Session) -> Session:
    """Return a session that came in parts with each value in one form, or raise Incomparable."""
    own = masks(conn, organisation)
    with comparing():
        return Forms(own.rules, own.key).session(session) if own else session


def stored_id(conn: Connection, organisation: str, session_id: str) -> str:
    """Return the id under which the session that was sent with this id is kept."""
    own = {session_id: forms(conn, organisation, session_id)}
    return stored_ids(conn, organisation, own)[session_id]


def stored_ids(conn: Connection, organisation: str, by_id: dict[str, list[str]]) -> dict[str, str]:
    """Choose among the forms of each id. A session keeps its id when the rules change."""
    wanted = [form for own in by_id.values() if own[1:] for form in own]
    taken: set[str] = set()
    for some in batched(wanted, 1000):
        for table in sessions, traced_sessions:
            query = sa.select(table.c.session_id).filter_by(organisation=organisation)
            taken.update(conn.scalars(query.where(table.c.session_id.in_(some))))
    return {sent: next((f for f in own if f in taken), own[0]) for sent, own in by_id.items()}


def in_every_form(conn: Connection, organisation: str, wanted: Filter) -> Filter:
    """Let a filter's session ids and attribute values match their masked forms too."""
    texts = {*wanted.session_ids, *(value for _, value in wanted.attributes)}
    if not (texts and (own := masks(conn, organisation))):
        return wanted
    found = own.forms(texts)
    return replace(
        wanted,
        session_ids=[form for each in wanted.session_ids for form in found[each]],
        attributes=[(name, form) for name, value in wanted.attributes for form in found[value]],
    )
