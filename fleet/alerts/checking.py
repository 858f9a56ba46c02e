"""Checks each rule when it is due, and records what changed together with its messages."""

from dataclasses import dataclass, field
from datetime import datetime, timedelta

from fleet.alerts import changes, readings
from fleet.alerts.rules import MessageType, Reading, Rule
from fleet.alerts.states import Verdict, messages_for
from fleet.core.background import BackgroundTasks
from fleet.core.clock import now
from fleet.records.alerts import StoredAlert
from fleet.results.links import Site
from fleet.store.alerts import alerts
from fleet.store.database import Connection, Database


@dataclass
class AlertChecker:
    """Any number of servers may check a rule at once. Only the first to record its check counts."""

    database: Database
    site: Site
    seconds: float
    tasks: BackgroundTasks[str] = field(default_factory=BackgroundTasks)

    async def start_checks(self) -> None:
        """Begin on each organisation's due alerts, so that none waits for another's."""
        for organisation in await self.database.read(alerts.organisations_with_due):
            self.tasks.start(organisation, self._check_due)

    async def _check_due(self, organisation: str) -> None:
        began = now()
        while found := await self.database.search(self._read_next, organisation, began):
            await self.database.write(self._record, *found)

    def _read_next(
        self, conn: Connection, organisation: str, due_by: datetime
    ) -> tuple[StoredAlert, Rule, Reading, Verdict] | None:
        # The alert and its scores come from one snapshot, so a reading is never older than the
        # check that it follows.
        if not (alert := alerts.next_due(conn, organisation, due_by)):
            return None
        rule = Rule.model_validate(alert.rule)
        return alert, rule, *readings.read(conn, organisation, rule, now(), self.site, alert.firing)

    def _record(
        self, conn: Connection, alert: StoredAlert, rule: Rule, reading: Reading, verdict: Verdict
    ) -> None:
        is_recorded = alerts.note_check(
            conn,
            alert,
            state=verdict.state,
            firing=verdict.firing,
            reading=reading.model_dump(mode="json"),
            next_check_at=reading.until + timedelta(seconds=self.seconds),
        )
        was_held = bool(alert.reading and alert.reading.get("held"))
        before = alert.state, alert.firing, was_held
        if not is_recorded or before == (verdict.state, verdict.firing, verdict.held):
            return
        was_blind = changes.is_known_to_be_blind(conn, alert, rule.key)
        messages: list[MessageType | None] = [*messages_for(verdict, alert.firing, was_blind)]
        for message in messages or [None]:
            change = changes.describe(rule, message, verdict.state, reading)
            alerts.add_change(conn, alert, change.model_dump(mode="json"))
            changes.tell(conn, alert, change, rule.destinations)
