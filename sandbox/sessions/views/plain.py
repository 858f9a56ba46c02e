"""The views as plain data, for code that runs outside a jail.

What was not recorded has no key, because null would read as empty or as false. Reading it raises
a KeyError exactly where a hosted eval would be skipped.
"""

from typing import Any

from sandbox.sessions.model import Session, json_bytes
from sandbox.sessions.unrecorded import HOW_TO_RECORD, UNRECORDED, advice_on
from sandbox.sessions.views.items import SEQUENCES, VIEWS, Step, unrecorded_fields
from sandbox.sessions.views.views import Views

_FACTS = "session_id", "agent_id", "environment"


def plain_views(session: Session) -> dict[str, Any]:
    """Return every view. `recorded` has the part that is shown of each unrecorded sequence."""
    views = Views(session)
    found = {name: getattr(session, name) for name in _FACTS}
    found |= {name: getattr(views, name) for name in (*VIEWS, "duration_ms")}
    for name in *SEQUENCES, "steps":
        found[name] = [_plain_item(item) for item in found[name]]
    partial = [*views.unrecorded, "steps"] if views.unrecorded else []
    recorded = {name: found.pop(name) for name in partial}
    if views.lacks_final_reply:
        del found["final_reply"]
    lacking = sorted(views.lacking)
    advice = {fact: advice_on(fact, session.how_to_record) for fact in lacking}
    advice = {fact: sentence for fact, sentence in advice.items() if sentence}
    return found | {"recorded": recorded, UNRECORDED: lacking, HOW_TO_RECORD: advice}


def views_json(session: Session | bytes) -> bytes:
    """Return the views of a session, or of the document that its `to_json` wrote, as JSON."""
    if isinstance(session, bytes):
        session = Session.from_json(session)
    return json_bytes(plain_views(session))


def _plain_item(item: Step) -> dict[str, Any]:
    fields = item._asdict()
    if UNRECORDED in fields:
        fields[UNRECORDED] = list(fields[UNRECORDED])
    for name in unrecorded_fields(item):
        del fields[name]
    return fields
