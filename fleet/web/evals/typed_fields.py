"""Reads and writes an eval's labels and sample as they are typed into a form."""

from decimal import Decimal

SAMPLE_RULE = "the sample must be a percentage above 0 and at most 100"


def labels_in(written: str) -> list[str]:
    """Return the labels in a list that is separated by commas."""
    return list(dict.fromkeys(filter(None, map(str.strip, written.split(",")))))


def share_in(percent: str) -> float | None:
    """Return the share of 1 that a percentage stands for, or None if it is no sample."""
    try:
        share = float(Decimal(percent.strip().removesuffix("%")) / 100)
    except (ArithmeticError, ValueError):
        return None
    return share if 0 < share <= 1 else None


def percent_text(share: float) -> str:
    """Write a share of 1 as the percentage that `share_in` reads back."""
    return f"{(Decimal(repr(share)) * 100).normalize():f}"
