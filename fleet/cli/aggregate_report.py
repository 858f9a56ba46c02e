"""Prints an aggregate."""

from typing import Any

from fleet.cli.terminal import Table, print_json, say
from fleet.core.figures import counted

_OTHERS = "skipped", "failed", "timed_out"


def show_aggregate(found: dict[str, Any], group_by: str, json: bool) -> None:
    """Print an aggregate that `fleet.cli.remote.plain` has unpacked."""
    if json:
        print_json(found)
        return
    statuses = ", ".join(f"{count:,} {name}" for name, count in found["status_counts"].items())
    print(f"{counted(found['total'], 'evaluation')}: {statuses}")
    if found["sessions"] < found["total"]:
        print(
            f"They are of {counted(found['sessions'], 'session')}, so some sessions count more"
            " than once. Without --every-evaluation each counts once."
        )
    if any(group["value"] is not None for group in found["groups"]):
        _groups(found, group_by)
    else:
        _keys(found)


def _keys(found: dict[str, Any]) -> None:
    numbers = "mean", "median", "min", "max"
    with Table("key", "kind", "count", *numbers, "skipped", "failed", "timed out") as table:
        for each in found["score_stats"]:
            figures = [*(f"{each[name]:.6g}" for name in numbers), *map(each.get, _OTHERS)]
            table.add(each["key"], _kind(each), each["count"], *figures)
        for each in found["run_counts"]:
            if not each["succeeded"]:
                table.add(each["eval_key"], "-", 0, *"----", *map(each.get, _OTHERS))


def _groups(found: dict[str, Any], group_by: str) -> None:
    rows = [(each, group["value"]) for group in found["groups"] for each in group["score_stats"]]
    headings = "key", "kind", group_by, "count", "mean", "95% interval"
    with Table(*headings, "skipped", "failed", "timed out") as table:
        for each, value in sorted(rows, key=lambda row: (row[0]["key"], _kind(row[0]))):
            bounds = "-" if each["low"] is None else f"{each['low']:.4g} to {each['high']:.4g}"
            figures = each["count"], f"{each['mean']:.6g}", bounds, *map(each.get, _OTHERS)
            table.add(each["key"], _kind(each), "(none)" if value is None else value, *figures)
    for group in found["groups"]:
        if not group["score_stats"]:
            say(f"{group['value'] or '(none)'}: {counted(group['total'], 'evaluation')}, no score")
    if found["groups_truncated"]:
        say(f"These are the {len(found['groups'])} largest groups; there are more.")


def _kind(stats: dict[str, Any]) -> str:
    return f"{stats['kind']} ({stats['unit']})" if stats["unit"] else str(stats["kind"])
