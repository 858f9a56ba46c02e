"""Prints an agreement for a person. It is given in its published shape."""

from collections.abc import Mapping
from typing import Any

from authoring.verdicts.agreement.estimates import FIGURES
from authoring.verdicts.agreement.words import rate
from fleet.cli.output.terminal import Table, one_line
from sandbox.figures import counted, exactly

_COUNTS = "caught", "missed", "false_alarms", "both_passed"
_SHOWN = 20

type Found = Mapping[str, Any]


def with_null_intervals(found: dict[str, Any]) -> dict[str, Any]:
    """Give an RPC's answer its published shape, in which an unknown interval is None."""
    for name, value in found.items():
        if name.endswith("_interval"):
            found[name] = value or None
        elif isinstance(value, dict):
            with_null_intervals(value)
    return found


def show_agreement(found: Found) -> None:
    """Print the sentences, the figures, the thresholds and the first disagreements."""
    reviewed, judged = (sum(found[n] for n in ns) for ns in (_COUNTS, ("flagged", "unflagged")))
    if judged:
        flags = f"flags {found['flagged']:,} of {counted(judged, 'session')}"
        print(one_line(f"{found['eval_key']} {flags}. Reviewed: {reviewed:,}."))
    for line in found["summary"]:
        print(one_line(line))
    if reviewed:
        show_figures({"all": found, "tuning": found["tuning"], "held out": found["held_out"]})
    _show_thresholds(found["thresholds"])
    _show_examples("disagreement", found["disagreements"], found["disagreements_omitted"])
    _show_examples("not scored", found["left_out"], 0)


def show_figures(columns: Mapping[str, Found]) -> None:
    """Print the counts of reviews and the estimated rates, with a column for each title."""
    print()
    with Table("", *columns) as table:
        for name in _COUNTS:
            table.add(name.replace("_", " "), *(f"{each[name]:,}" for each in columns.values()))
        for name in FIGURES:
            cells = (rate(each[name], each[f"{name}_interval"]) for each in columns.values())
            table.add(name.replace("_", " "), *cells)


def _show_thresholds(thresholds: list[Found]) -> None:
    if thresholds:
        print()
    rates = "precision", "recall", "kappa"
    with Table("if it flagged", "caught", "missed", "false alarms", *rates) as table:
        for each in thresholds:
            counts = (f"{each[name]:,}" for name in _COUNTS[:3])
            rule = f"{each['flags']} {exactly(each['threshold'])}"
            table.add(rule, *counts, *(rate(each[name]) for name in rates))


def _show_examples(title: str, examples: list[Found], omitted: int) -> None:
    if examples:
        print()
    with Table(title, "session", "known as", "result") as table:
        for each in examples[:_SHOWN]:
            said = ", ".join(each["values"]) + (" (disputed)" if each["disputed"] else "")
            table.add(each["kind"].replace("_", " "), each["session_id"], said, each["result"])
    if more := len(examples[_SHOWN:]) + omitted:
        print(f"and {more:,} more; --json lists up to 1,000")
