"""An organisation's alerts: making, changing, listing and previewing them."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from pydantic import BaseModel, Field

from fleet.alerts import changes, previews
from fleet.alerts.previews import Preview
from fleet.alerts.rules import Change, Reading, Rule, State
from fleet.alerts.wording import obstacle_in_words
from fleet.core import limits
from fleet.core.access import Caller
from fleet.core.clock import now
from fleet.core.errors import AlreadyExists, Invalid, NotFound, WrongState, quoted
from fleet.core.filters.fields import ANY_EVAL
from fleet.core.filters.syntax import key_and_category
from fleet.core.forms import check_revision
from fleet.core.paging import Page, PageRequest
from fleet.records.alerts import SCORE_KINDS, StoredAlert
from fleet.records.jobs import EVALUATOR
from fleet.results.choices import keys_in
from fleet.results.links import Site
from fleet.store.accounts import audit, keys
from fleet.store.alerts import alerts, destinations, windows
from fleet.store.database import Connection, Database
from fleet.store.evals import evals
from fleet.store.scores.unknown_names import unknown_attributes
from sandbox.language.problems import did_you_mean


class AlertStatus(BaseModel):
    """Where an alert stands."""

    description: str = Field(description="The rule in words.")
    revision: int
    state: State
    firing: bool = Field(description="It has fired and not resolved, whatever its state is now.")
    reading: Reading | None
    explanation: str = Field(default="", description="Why it is blind, or what keeps it firing.")
    warning: str = Field(description="Why it may never see a score, or never change its state.")
    created_at: datetime
    updated_at: datetime


@dataclass(frozen=True)
class Alert:
    """A rule, and where it stands."""

    rule: Rule
    standing: AlertStatus


@dataclass
class Alerts:
    """Reading needs alerts:read. Writing needs alerts:write and evaluations:read."""

    database: Database
    site: Site

    async def all(self, caller: Caller) -> list[Alert]:
        """List the alerts, the oldest first."""
        organisation = caller.require("alerts:read")
        return await self.database.read(
            lambda conn: [_alert(conn, each) for each in alerts.of(conn, organisation)]
        )

    async def get(self, caller: Caller, name: str) -> Alert:
        """Return one alert."""
        organisation = caller.require("alerts:read")
        return await self.database.read(lambda c: _alert(c, _existing(c, organisation, name)))

    async def create(self, caller: Caller, rule: Rule) -> Alert:
        """Make an alert, which is checked at once."""
        organisation = caller.require("alerts:write", "evaluations:read")

        def create(conn: Connection) -> Alert:
            keys.lock_organisation(conn, organisation)
            _check(conn, organisation, rule, None)
            if len(alerts.of(conn, organisation)) >= limits.ALERTS:
                message = f"an organisation may have {limits.ALERTS} alerts; delete one"
                raise WrongState("too_many_alerts", message)
            alerts.add(conn, organisation, rule.name, rule.model_dump())
            hasher = audit.hasher(conn, self.database.secret_keys, organisation)
            audit.record(
                conn, caller, "alert.create", rule.name, hasher.settings(rule.model_dump())
            )
            return _alert(conn, _existing(conn, organisation, rule.name))

        return await self.database.write(create)

    async def replace(
        self, caller: Caller, name: str, rule: Rule, revision: int | None = None
    ) -> Alert:
        """Give an alert another rule, and keep its history. A stale `revision` is refused."""
        organisation = caller.require("alerts:write", "evaluations:read")

        def replace(conn: Connection) -> Alert:
            keys.lock_organisation(conn, organisation)
            alerts.lock(conn, organisation, name)
            stored = _existing(conn, organisation, name)
            check_revision("alert", revision, stored.revision)
            _check(conn, organisation, rule, name)
            if rule != (old := Rule(**stored.rule)):
                changes.tell_newcomers(conn, stored, rule)
                alerts.replace(conn, stored, rule.name, rule.model_dump())
                hasher = audit.hasher(conn, self.database.secret_keys, organisation)
                details = hasher.changed_settings(old.model_dump(), rule.model_dump())
                audit.record(conn, caller, "alert.edit", name, details)
            return _alert(conn, _existing(conn, organisation, rule.name))

        return await self.database.write(replace)

    async def delete(self, caller: Caller, name: str) -> None:
        """Delete an alert with its history. Messages that it has given rise to are still sent."""
        organisation = caller.require("alerts:write", "evaluations:read")

        def delete(conn: Connection) -> None:
            keys.lock_organisation(conn, organisation)
            alerts.delete(conn, stored := _existing(conn, organisation, name))
            hasher = audit.hasher(conn, self.database.secret_keys, organisation)
            audit.record(conn, caller, "alert.delete", name, hasher.settings(stored.rule))

        await self.database.write(delete)

    async def history(self, caller: Caller, name: str, request: PageRequest) -> Page[Change]:
        """List an alert's changes of state, the newest first."""
        organisation = caller.require("alerts:read")
        page = await self.database.read(
            lambda conn: alerts.changes(conn, _existing(conn, organisation, name), request)
        )
        return Page([Change.model_validate(each) for each in page.items], page.next_token)

    async def preview(self, caller: Caller, rule: Rule) -> Preview:
        """Say when a rule would have fired in the last week. It needs evaluations:read too."""
        organisation = caller.require("alerts:read", "evaluations:read")

        def preview(conn: Connection, _: str) -> Preview:
            _check_filter(rule)
            _check_threshold(conn, organisation, rule)
            found = previews.replay(conn, organisation, rule, now(), self.site)
            return found.model_copy(update={"warning": _warning(conn, organisation, rule)})

        return await self.database.search(preview, organisation)


def _existing(conn: Connection, organisation: str, name: str) -> StoredAlert:
    if found := alerts.find(conn, organisation, name):
        return found
    raise NotFound("alert_not_found", f"there is no alert {quoted(name)}")


def _check(conn: Connection, organisation: str, rule: Rule, old_name: str | None) -> None:
    _check_filter(rule)
    if rule.name != old_name and alerts.find(conn, organisation, rule.name):
        raise AlreadyExists("alert_exists", f"there is already an alert {quoted(rule.name)}")
    eval_key = rule.key.rpartition(".")[0]
    if rule.statistic == "failure_rate" and eval_key in evals.keys(conn, organisation):
        message = f"a failure rate is of an eval's runs, so give {eval_key}"
        raise Invalid("invalid_request", message)
    _check_threshold(conn, organisation, rule)
    kinds = {each.name: each.kind for each in destinations.of(conn, organisation)}
    for name in rule.destinations:
        if name not in kinds:
            advice = did_you_mean(name, kinds, "make it first")
            raise Invalid(
                "unknown_destination", f"there is no destination {quoted(name)}; {advice}"
            )
        if kinds[name] in SCORE_KINDS:
            message = f"{quoted(name)} takes scores; an alert goes to a webhook or to Slack"
            raise Invalid("unknown_destination", message)


def _check_filter(rule: Rule) -> None:
    wanted = rule.ended(None)  # This refuses filters that cannot be read.
    own = {ANY_EVAL, rule.key, rule.key.rpartition(".")[0]}
    named = set[str]().union(*wanted.evals_by_standing)
    if rule.statistic == "failure_rate":  # A run that failed has no findings.
        if wanted.findings:
            message = f"a category may be one of {rule.key}, whose failed runs have no findings"
            raise Invalid("invalid_filter", f"{message}; name another eval's cause instead")
        named |= {key_and_category(name)[0] for name in wanted.causes}
    for name in named:
        if name in own or name.partition(".")[0] in own - {"customer"}:
            message = f"a filter on how {quoted(name)} went would hide runs of {rule.key}"
            raise Invalid("invalid_filter", f"{message}; name another eval")


def _check_threshold(conn: Connection, organisation: str, rule: Rule) -> None:
    if fault := _threshold_fault(conn, organisation, rule):
        raise Invalid("invalid_request", fault)


def _threshold_fault(conn: Connection, organisation: str, rule: Rule) -> str:
    # No kind is narrower than a score, so a threshold that suits a score needs no look-up.
    if rule.statistic != "mean" or not rule.threshold_fault("score"):
        return ""
    callers = rule.ended(None).feedback_from
    return rule.threshold_fault(windows.kind_of(conn, organisation, rule.key, callers))


def _alert(conn: Connection, stored: StoredAlert) -> Alert:
    rule = Rule.model_validate(stored.rule)
    warning = _warning(conn, stored.organisation, rule)
    words = {"description": rule.in_words(), "warning": warning}
    standing = AlertStatus.model_validate(vars(stored) | words)
    if standing.reading:
        standing.explanation = obstacle_in_words(standing.state, rule.threshold, standing.reading)
    return Alert(rule, standing)


def _warning(conn: Connection, organisation: str, rule: Rule) -> str:
    """Say what may make a rule useless. Its key may have changed kind since it was saved."""
    found = [_threshold_fault(conn, organisation, rule), _key_warning(conn, organisation, rule)]
    wanted = rule.ended(None)
    for key in sorted(keys_in(wanted) - {rule.key}):
        found.append(_why_never_given(conn, organisation, key, wanted.feedback_from))
    found += unknown_attributes(conn, organisation, dict(wanted.attributes))
    return "; ".join(filter(None, dict.fromkeys(found)))


def _key_warning(conn: Connection, organisation: str, rule: Rule) -> str:
    if rule.statistic == "failure_rate" and windows.is_feedback(conn, organisation, rule.key):
        return "feedback has no runs that could fail; its mean is the share that is good"
    if rule.key == EVALUATOR and not evals.find(conn, organisation, rule.key):
        return "an outside evaluator only fails under this key; name one of its scores instead"
    return _why_never_given(conn, organisation, rule.key, rule.ended(None).feedback_from)


def _why_never_given(conn: Connection, organisation: str, key: str, callers: Sequence[str]) -> str:
    """Say why no session may get a score of this key, whether it is watched or in the filter."""
    eval_key = key.partition(".")[0]
    if windows.is_feedback(conn, organisation, key):
        if windows.kind_of(conn, organisation, key, callers):
            return ""
        whose = f" from {' or '.join(callers)}" if callers else ""
        return f"no feedback{whose} has given {quoted(key)} a bool or a number yet"
    if version := evals.find(conn, organisation, eval_key):
        return "" if version.enabled else f"the eval {eval_key} is disabled"
    if windows.has_run(conn, organisation, key):
        return ""
    advice = did_you_mean(eval_key, evals.keys(conn, organisation), "check its spelling")
    return f"no eval gives {quoted(key)} yet; {advice}"
