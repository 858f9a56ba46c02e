"""Gives an agreement the one shape in which `--json`, the route and the RPC all return it."""

from dataclasses import fields
from typing import Any

from authoring.verdicts.agreement import words
from authoring.verdicts.agreement.estimates import Group
from authoring.verdicts.agreement.report import Agreement, Figures

_AS_THEY_ARE = """flagged unflagged no_verdict not_run bad_left_out ties disputed volunteered
    versions disagreements_omitted""".split()
_LISTS = "thresholds", "disagreements", "left_out"


def published(found: Agreement) -> dict[str, Any]:
    """Return plain values, with None for what is unknown."""
    return {
        "eval_key": found.eval_key,
        "against": found.against,
        **_fields(found, Figures),
        "held_out": vars(found.held_out),
        "tuning": vars(found.tuning),
        **vars(found.counts),
        **{name: getattr(found, name) for name in _AS_THEY_ARE},
        "groups": [_fields(each, Group) for each in found.groups],
        **{name: [vars(each) for each in getattr(found, name)] for name in _LISTS},
        "summary": words.summary(found),
        "warnings": words.warnings(found),
    }


def _fields(record: object, base: type) -> dict[str, Any]:
    return {each.name: getattr(record, each.name) for each in fields(base)}
