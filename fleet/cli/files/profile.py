"""Implements `profile`."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Annotated

import typer

from authoring.profiles.gaps import Gap, in_sentences
from evalfleet.v1.authoring_pb2 import GetProfileResponse, KeyProfile, ToolProfile
from fleet.cli.files.file_authoring import Survey
from fleet.cli.options import Json
from fleet.cli.output.terminal import Exit, Table, print_json, safe
from fleet.cli.remote.connection import connected
from fleet.grpc.authoring.messages import profile_message
from fleet.grpc.messages import plain
from sandbox.figures import counted, percent

_SHOWN_VALUES = 8
_CUT_SHORT = "  (this list is cut short)"


def profile(
    paths: Annotated[list[Path] | None, typer.Argument(metavar="[PATH]...", readable=False)] = None,
    sessions: Annotated[
        list[Path] | None, typer.Option(metavar="PATH", help="The same as PATH.")
    ] = None,
    json: Json = False,
) -> None:
    """Show what sessions hold: tools, models, views, attributes, event types and payload keys.

    Without a path: in those that reached the server in the last seven days.
    """
    code = Exit.FINE
    if paths or sessions:
        survey = Survey((paths or []) + (sessions or []), wanted=lambda _: False)
        found, code = profile_message(survey.profile), survey.exit_code
    else:
        with connected() as client:
            found = client.profile()
    if json:
        print_json(plain(found))
    else:
        _print_summary(found)
        _print_unrecorded(found)
        _print_tools(found)
        _print_records(found)
    raise typer.Exit(code)


def _print_summary(found: GetProfileResponse) -> None:
    print(counted(found.sessions, "session") + (" (a sample)" if found.sampled else ""))
    failures = [f"`{each.name}` ({each.count:,})" for each in found.failure_keys]
    for title, names, list_name in (
        ("agents", found.agent_ids, "agent_ids"),
        ("environments", found.environments, "environments"),
        ("models", [f"{each.name} ({each.count:,})" for each in found.models], "models"),
        ("tool failures are recorded by", failures, ""),
    ):
        print(safe(f"{title}: {_some(names, list_name in found.cut_short) or 'none recorded'}"))


def _print_unrecorded(found: GetProfileResponse) -> None:
    if not found.unrecorded:
        return
    print("\nSome facts are unrecorded, and a run that needs one is skipped:")
    with Table("  fact", "sessions") as table:
        for each in found.unrecorded:
            table.add(f"  {each.fact}", f"{each.sessions:,} of {found.sessions:,}")
    gaps = [Gap(each.fact, how) for each in found.unrecorded for how in each.how_to_record or [""]]
    for sentence in in_sentences(gaps):
        print(safe(sentence))


def _failures(tool: ToolProfile) -> str:
    if tool.failed_unrecorded == tool.calls:
        return "unrecorded"
    unknown = f" ({tool.failed_unrecorded:,} unrecorded)" if tool.failed_unrecorded else ""
    return f"{tool.failed:,}{unknown}"


def _print_tools(found: GetProfileResponse) -> None:
    if found.tools:
        print()
    with Table("tool", "calls", "failed", "JSON text out", "argument keys") as table:
        for tool in found.tools:
            as_text = percent(tool.json_text_outputs, tool.calls)
            keys = _some([key.name for key in tool.argument_keys], tool.argument_keys_cut_short)
            table.add(tool.name, f"{tool.calls:,}", _failures(tool), as_text, keys)
    if "tools" in found.cut_short:
        print(_CUT_SHORT)


def _print_records(found: GetProfileResponse) -> None:
    for view in found.views:
        sizes = f"{view.items:,} in {counted(view.sessions, 'session')}"
        if lacking := sum(each.sessions for each in found.unrecorded if each.fact == view.view):
            sizes += f"; unrecorded in {lacking:,}"
        print("\nsession" if view.view == "session" else f"\nsession.{view.view}: {sizes}")
        _print_keys("field", view.fields, view.items, view.fields_cut_short)
    for each in found.event_types:
        sizes = f"{counted(each.events, 'event')} in {counted(each.sessions, 'session')}"
        print(safe(f"\n{each.event_type}: {sizes}"))
        _print_keys("key", each.keys, each.events, each.keys_cut_short)
    if "event_types" in found.cut_short:
        print("\nThere are more event types than these.")


def _print_keys(heading: str, keys: Iterable[KeyProfile], records: int, cut_short: bool) -> None:
    with Table(f"  {heading}", "present", "types", "common values") as table:
        for key in keys:
            present = percent(round(key.presence * records), records)
            values = _some(key.common_values, key.common_values_cut_short)
            table.add(f"  {key.path}", present, "/".join(key.types), values)
    if cut_short:
        print(_CUT_SHORT)


def _some(values: Sequence[str], cut_short: bool) -> str:
    shown, more = ", ".join(values[:_SHOWN_VALUES]), len(values) - _SHOWN_VALUES
    if more > 0:
        return f"{shown} and {'over ' if cut_short else ''}{more} more"
    return f"{shown} and more" if cut_short else shown
