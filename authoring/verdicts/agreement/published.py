"""Gives an agreement the one shape in which `--json`, the route and the RPC all return it."""

from dataclasses import fields
from typing import Any

from authoring.verdicts.agreement import words
from authoring.verdicts.agreement.report import Agreement, Figures

_AS_THEY_ARE = """flagged unflagged no_verdict not_run bad_left_out ties disputed volunteered
    versions disagreements_omitted""".split()
_LISTS = "groups", "thresholds", "disagreements", "left_out"


def published(found: Agreement) -> dict[str, Any]:
    """Return plain values, with None for what is unknown."""
    return {
        "eval_key": found.eval_key,
        "against": found.against,
        **figures_of(found),
        "held_out": figures_of(found.held_out),
        "tuning": figures_of(found.tuning),
        **vars(found.counts),
        **{name: getattr(found, name) for name in _AS_THEY_ARE},
        **{name: [vars(each) for each in getattr(found, name)] for name in _LISTS},
        "summary": words.summary(found),
        "warnings": words.warnings(found),
    }


def figures_of(figures: Figures) -> dict[str, Any]:
    """Return the four counts, and the rates with their intervals."""
    return {each.name: getattr(figures, each.name) for each in fields(Figures)}
