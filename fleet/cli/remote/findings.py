"""Prints the causes that `results findings` asks a server for."""

from collections.abc import Iterator
from typing import Any

from evalfleet.v1 import results_pb2 as pb
from fleet.cli.output.causes_report import show_causes
from fleet.cli.output.terminal import Table, one_line, print_json, say
from fleet.cli.remote import spreadsheets
from fleet.core import limits
from fleet.core.comparisons import difference_words
from fleet.grpc.messages import optional, plain
from sandbox import figures
from sandbox.figures import counted

_NONE = "No current run of these sessions has a finding."
_COUNTS = "eval_key", "category", "sessions", "count", "scored", "share"
_COMPARED = "group", "baseline", "baseline_share", "difference"


def show_findings(found: pb.CountFindingsResponse, group_by: str, json: bool, as_csv: bool) -> None:
    """Print a row for each cause or, with groups, for each cause in each group."""
    if json:
        for row in _rows(found):
            print_json(row)
    elif as_csv:
        names = [*_COUNTS, *(_COMPARED if group_by else ())]
        ends = ["difference_low", "difference_high"] if group_by else []
        cells = ([*map(row.get, names), *_ends(row)[: len(ends)]] for row in _rows(found))
        spreadsheets.print_rows([*names, *ends], cells)
    elif found.groups:
        _side_by_side(found, group_by)
    else:
        show_causes(found.findings, _NONE)
    for note in found.group_notes:
        say(note)
    if found.truncated:
        most = limits.GROUPED_CAUSES if group_by else limits.CAUSES
        advice = "give --limit" if len(found.findings) < most else "narrow the filters"
        say(f"There are more than these {counted(len(found.findings), 'cause')}; {advice}.")
    if found.groups_truncated:
        say(f"These are {len(found.groups)} of the groups; smaller ones are left out.")


def _rows(found: pb.CountFindingsResponse) -> Iterator[dict[str, Any]]:
    for place, cause in enumerate(found.findings):
        if not found.groups:
            yield {name: plain(cause)[name] for name in (*_COUNTS, "interval")}
        for group in _in_succession(found):
            names = {"group": optional(group, "value"), "baseline": optional(group, "baseline")}
            yield plain(group.findings[place]) | names


def _in_succession(found: pb.CountFindingsResponse) -> list[pb.CauseGroup]:
    """Put the last release first, and each baseline after it. Other groups stay as they are."""
    rest = {optional(group, "value"): group for group in found.groups}
    ordered, value = [], optional(found, "ordered_by")
    while value is not None:
        ordered.append(rest.pop(value))
        value = optional(ordered[-1], "baseline")
    return [*ordered, *rest.values()]


def _ends(row: dict[str, Any]) -> list[float | None]:
    return row.get("difference_interval") or [None, None]


def _side_by_side(found: pb.CountFindingsResponse, group_by: str) -> None:
    headings = ["eval", "category", group_by, "sessions", "scored", "share", "count"]
    if found.ordered_by:
        headings.append("change (95% interval)")
    with Table(*headings, empty=_NONE) as table:
        for row in _rows(found):
            group = "(none)" if row["group"] is None else row["group"]
            share = "-" if row["share"] is None else figures.share(row["share"])
            cells = [row["eval_key"], one_line(row["category"]), group, row["sessions"]]
            cells += [row["scored"], share, row["count"], _change(row)]
            table.add(*cells[: len(headings)])
    if found.ordered_by and found.findings:
        say(one_line(f"The causes whose share changed most in {found.ordered_by} are first."))


def _change(row: dict[str, Any]) -> str:
    if row["difference"] is None:
        return "-"
    return difference_words(row["difference"], row["difference_interval"], figures.share)
