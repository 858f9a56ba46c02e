"""Implements the `alerts` commands."""

from itertools import islice
from typing import Annotated, Literal

import typer

from authoring.verdicts.counts import Counts
from evalfleet import with_filter
from evalfleet.v1.alerts_pb2 import Alert, AlertChange, AlertRule, PreviewAlertResponse
from fleet.cli.filter_options import filtered
from fleet.cli.options import Json, Latest
from fleet.cli.output.terminal import Table, print_json, safe, say, show
from fleet.cli.remote.connection import connected
from fleet.cli.remote.listing import show_list, when
from fleet.core.filters.fields import Filter
from fleet.core.filters.surfaces import written
from fleet.grpc.messages import plain
from sandbox.figures import counted, told_apart

alerts = typer.Typer(no_args_is_help=True, help="Be told when a score drops.")


@alerts.command()
@filtered("since", "until")
def create(
    wanted: Filter,
    name: str,
    key: Annotated[str, typer.Option("--key", help="The score, or the eval, to watch.")],
    statistic: Annotated[
        Literal["mean", "failure_rate", "count"], typer.Option(help="A count notices silence.")
    ] = "mean",
    below: Annotated[float | None, typer.Option(help="Fire under this value.")] = None,
    above: Annotated[float | None, typer.Option(help="Fire over this value.")] = None,
    window_minutes: Annotated[
        int, typer.Option(min=1, max=43_200, help="Look at sessions that ended this recently.")
    ] = 60,
    min_sessions: Annotated[
        int, typer.Option(min=0, max=10**9, help="With fewer, neither fire nor resolve.")
    ] = 1,
    destination: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Whom to tell; may be repeated.")
    ] = None,
    preview: Annotated[
        bool, typer.Option("--preview", help="Only say when it would have fired in the last week.")
    ] = False,
    replace: Annotated[
        bool, typer.Option("--replace", help="Replace the rule of this name, if there is one.")
    ] = False,
    json: Json = False,
) -> None:
    """Make an alert, or preview one."""
    rule = with_filter(
        AlertRule,
        name=name,
        key=key,
        statistic=statistic,
        below=below,
        above=above,
        window_minutes=window_minutes,
        min_sessions=min_sessions,
        destinations=destination,
        **written("message", wanted),
    )
    with connected() as client:
        if preview:
            _show_preview(rule, client.preview_alert(rule), json)
            return
        exists = replace and name in [each.rule.name for each in client.list_alerts()]
        alert = client.update_alert(name, rule) if exists else client.create_alert(rule)
    done = "replaced" if exists else "made"
    show(plain(alert), f"{done} {alert.rule.name}: {_rule_text(alert)}", json)
    if alert.warning:
        say(f"warning: {alert.warning}")
    if not destination:
        say("warning: it has no --destination, so only `evalfleet alerts list` will tell of it")


@alerts.command("list")
def list_(json: Json = False) -> None:
    """List the alerts, and where each stands."""
    headings = "name", "state", "value", "sessions", "rule"
    with connected() as client:
        show_list(client.list_alerts(), headings, _cells, json, "No alerts.")


@alerts.command()
def history(name: str, limit: Latest = 50, json: Json = False) -> None:
    """List an alert's changes of state, newest first."""
    with connected() as client:
        changes = islice(client.list_alert_changes(name), limit)
        show_list(changes, ("when", "state", "what"), _change, json, "It has not been checked yet.")


def _change(change: AlertChange) -> tuple[str, ...]:
    what = f"{change.text}\n{change.reading.link}" if change.type else change.text
    return when(change.reading.until), change.state, what


@alerts.command()
def preview(name: str, json: Json = False) -> None:
    """Say when an alert would have fired in the last week. For a new rule: `create --preview`."""
    with connected() as client:
        rule = client.get_alert(name).rule
        _show_preview(rule, client.preview_alert(rule), json)


@alerts.command()
def delete(name: str) -> None:
    """Delete an alert with its history."""
    with connected() as client:
        client.delete_alert(name)
    print(safe(f"deleted {name}"))


def _threshold(rule: AlertRule) -> float:
    return rule.below if rule.HasField("below") else rule.above


def _rule_text(alert: Alert) -> str:
    to = ", ".join(alert.rule.destinations)
    return f"{alert.description}, to {to}" if to else alert.description


def _cells(alert: Alert) -> list[str]:
    reading, state, rule = alert.reading, alert.state, _rule_text(alert)
    if alert.firing and state != "firing":
        state += " (firing)" if state == "blind" else " (unresolved)"
    value = told_apart(reading.value, _threshold(alert.rule)) if reading.HasField("value") else "-"
    count = f"{reading.count:,}" if alert.HasField("reading") else "-"
    unscored = Counts(0, reading.failed, reading.unseen, reading.skipped, reading.out_of_scope)
    if unscored.total:
        count += f" ({unscored.words})"
    notes = rule, alert.explanation, alert.warning and f"warning: {alert.warning}"
    value = f"{value} {reading.unit}".strip()
    return [alert.rule.name, state, value, count, "\n".join(filter(None, notes))]


def _show_preview(rule: AlertRule, found: PreviewAlertResponse, json: bool) -> None:
    if json:
        print_json(plain(found))
        return
    with Table("fired", "resolved", "value", "sessions") as table:
        for each in found.episodes:
            resolved = when(each.resolved_at) if each.HasField("resolved_at") else "not yet"
            value = told_apart(each.value, _threshold(rule))
            table.add(when(each.fired_at), resolved, value, f"{each.count:,}")
    blind = f", and was blind in {found.minutes['blind']:,}" if found.minutes["blind"] else ""
    say(
        f"In the last week it would have fired {counted(found.firings, 'time')}. It had too few"
        f" sessions in {found.minutes['too_few_sessions']:,} of {sum(found.minutes.values()):,}"
        f" minutes{blind}."
    )
    if found.warning:
        say(f"warning: {found.warning}")
