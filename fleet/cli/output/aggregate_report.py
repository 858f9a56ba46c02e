"""Prints an aggregate."""

from collections.abc import Iterator
from typing import Any

from fleet.cli.output.terminal import Table, print_json, safe, say
from fleet.core.comparisons import difference_words, pass_k_words
from sandbox.figures import counted, number, settled
from sandbox.runs.result_kinds import KINDS

_ALWAYS = "skipped", "failed", "timed_out"
_UNLESS_ZERO = "unseen", "out_of_scope"
_NAMED_TASKS = 20


def show_aggregate(found: dict[str, Any], group_by: str, json: bool) -> None:
    """Print an aggregate that `fleet.grpc.messages.plain` has unpacked."""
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
    for note in found["group_notes"]:
        print(safe(note))
    runs = found["run_counts"]
    others = [*_ALWAYS, *(name for name in _UNLESS_ZERO if any(each[name] for each in runs))]
    if any(group["value"] is not None for group in found["groups"]):
        _groups(found, group_by, others)
        return
    if found["groups"] and not found["warnings"]:
        say(f"None of these sessions has {group_by}, so they are summed up together.")
    _keys(found, others)


def _keys(found: dict[str, Any], others: list[str]) -> None:
    numbers = "mean", "median", "min", "max"
    with Table("key", "kind", "count", *numbers, *_headings(others)) as table:
        for each in found["score_stats"]:
            values = settled(each["mean"]), each["median"], each["min"], each["max"]
            figures = [*map(number, values), *map(each.get, others)]
            table.add(each["key"], _kind(each), each["count"], *figures)
        for each in found["run_counts"]:
            if not each["succeeded"]:
                table.add(each["eval_key"], "-", 0, *"----", *map(each.get, others))


def _groups(found: dict[str, Any], group_by: str, others: list[str]) -> None:
    rows, comparisons = [], []
    for group in found["groups"]:
        label = _label(group)
        for each in group["score_stats"]:
            ends = each["low"], each["high"]
            bounds = "-" if each["low"] is None else " to ".join(map(_figure, ends))
            figures = each["count"], _figure(each["mean"]), bounds, *map(each.get, others)
            rows.append((each["key"], _kind(each), label, *figures))
            if lines := list(_comparison(each, group["baseline"])):
                comparisons.append((each["key"], label, lines))
        for each in group["run_counts"]:
            if not each["succeeded"]:
                rows.append((each["eval_key"], "-", label, 0, *"--", *map(each.get, others)))
    headings = "key", "kind", group_by, "count", "mean", "95% interval"
    with Table(*headings, *_headings(others)) as table:
        for row in sorted(rows, key=lambda row: row[:2]):
            table.add(*row)
    for key, label, lines in sorted(comparisons, key=lambda each: each[0]):
        print(safe(f"\n{key}, {group_by} {label}:"))
        for line in lines:
            print(safe(f"  {line}"))
    for group in found["groups"]:
        if not group["score_stats"]:
            say(f"{_label(group)}: {counted(group['total'], 'evaluation')}, no score")
    if found["groups_truncated"]:
        say(f"These are {len(found['groups'])} of the groups; smaller ones are left out.")


def _comparison(stats: dict[str, Any], baseline: str | None) -> Iterator[str]:
    if stats["tasks"]:
        chances = pass_k_words(stats["pass_k"], _figure)
        yield counted(stats["tasks"], "task") + (f": {chances}" if chances else "")
    if stats["without_task"]:
        yield f"not paired, for lack of a task: {counted(stats['without_task'], 'session')}"
    if stats["difference"] is not None:
        words = difference_words(stats["difference"], stats["difference_interval"], _figure)
        yield f"against {baseline}: {words}"
    elif stats["missing"]:
        yield f"against {baseline}: no task was scored in both"
    for name, word in KINDS[stats["kind"]].moves.items():
        if tasks := stats[name]:
            more = ", and more in --json" if len(tasks) > _NAMED_TASKS else ""
            yield f"{len(tasks):,} {word}: {', '.join(tasks[:_NAMED_TASKS])}{more}"


def _figure(value: float) -> str:
    return number(settled(value))


def _label(group: dict[str, Any]) -> str:
    return "(none)" if group["value"] is None else str(group["value"])


def _headings(names: list[str]) -> list[str]:
    return [name.replace("_", " ") for name in names]


def _kind(stats: dict[str, Any]) -> str:
    return f"{stats['kind']} ({stats['unit']})" if stats["unit"] else str(stats["kind"])
