"""Lists feedback, with that which still waits for its session."""

from collections.abc import Sequence
from dataclasses import replace

from fleet.core.filters.fields import Filter
from fleet.core.paging import Page, PageRequest
from fleet.records.feedback import Feedback
from fleet.store import filters
from fleet.store.database import Connection
from fleet.store.feedback.feedback import LISTED, from_callers, record_of
from fleet.store.paging import latest_first, token_at
from fleet.store.sessions import masking
from fleet.store.tables import feedback


def page(
    conn: Connection, organisation: str, wanted: Filter, names: Sequence[str], request: PageRequest
) -> Page[Feedback]:
    """Return one page, the latest to arrive first.

    Feedback that waits is listed too, unless the filter asks more of a session than its id.
    """
    column = feedback.c
    query = LISTED.where(column.organisation == organisation, *from_callers(wanted.feedback_from))
    if names:
        query = query.where(column.name.in_(names))
    if wanted.session_ids:
        forms = masking.in_every_form(conn, organisation, wanted).session_ids
        query = query.where(column.session_id.in_(forms))
    if any(name not in ("session_ids", "feedback_from") for name, _, _ in wanted.given()):
        by_end = replace(wanted, latest_per_session=True, by_session_end=True)
        query = query.where(*filters.conditions(conn, organisation, by_end))
    rows = conn.execute(latest_first(query, column.arrived_at, column.id, request)).all()
    placed = ((token_at(row.arrived_at, row.id), record_of(row)) for row in rows)
    return request.cut(placed, lambda each: 3000 + len(each.note.encode()))
