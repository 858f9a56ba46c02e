"""Describes what became of an alert, and has its destinations told."""

from collections.abc import Collection

from fleet.alerts.rules import Change, MessageType, Reading, Rule, State
from fleet.alerts.wording import change_in_words
from fleet.core.paging import PageRequest
from fleet.records.alerts import NewMessage, StoredAlert
from fleet.store.alerts import alerts, destinations, outbox
from fleet.store.database import Connection

_RECENT = PageRequest(50)


def describe(rule: Rule, message: MessageType | None, state: State, reading: Reading) -> Change:
    """Return an entry for the history. One about blindness links to the runs that caused it."""
    if message == "alert.blind":
        reading = reading.model_copy(update={"link": reading.unscored_link})
    more = {"direction": rule.direction, "threshold": rule.threshold, "reading": reading}
    change = Change.model_validate(vars(rule) | more | {"type": message, "state": state})
    change.text = change_in_words(change)
    return change


def tell(conn: Connection, alert: StoredAlert, change: Change, names: Collection[str]) -> None:
    """Store a change's message, if it has one, for the destinations of these names."""
    if change.type:
        message = NewMessage(
            change.type, f"alert {alert.id}", change.model_dump(mode="json"), urgent=True
        )
        known = destinations.of(conn, alert.organisation)
        outbox.add(conn, alert.organisation, [(to.id, message) for to in known if to.name in names])


def is_known_to_be_blind(conn: Connection, alert: StoredAlert, key: str) -> bool:
    """Tell whether `alert.blind` still stands. Neither an edit nor a quiet night takes it back."""
    for change in alerts.changes(conn, alert, _RECENT).items:
        if change["state"] != "too_few_sessions":
            return bool(change["state"] == "blind" and change["key"] == key)
    return False


def tell_newcomers(conn: Connection, alert: StoredAlert, rule: Rule) -> None:
    """Tell the destinations that a new rule adds what the others have already been told."""
    added = set(rule.destinations) - set(alert.rule["destinations"])
    if not added or not (history := alerts.changes(conn, alert, _RECENT).items):
        return
    # The newest entry has the rule as it was last checked, and stands in for a pending reading.
    change = Change.model_validate(history[0])
    reading = Reading.model_validate(alert.reading) if alert.reading else change.reading
    bounds = {"below": None, "above": None, change.direction: change.threshold}
    checked = rule.model_copy(
        update=change.model_dump(include={"key", "statistic", "window_minutes"}) | bounds
    )
    if is_known_to_be_blind(conn, alert, rule.key):
        blind = next(Change.model_validate(each) for each in history if each["state"] == "blind")
        cause = reading if change.state == "blind" else blind.reading
        tell(conn, alert, describe(checked, "alert.blind", "blind", cause), added)
    if alert.firing:
        tell(conn, alert, describe(checked, "alert.firing", change.state, reading), added)
