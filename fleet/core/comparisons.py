"""Puts the difference between two groups into words, for the command and the pages alike."""

from collections.abc import Callable, Mapping, Sequence

_SHOWN_K = 10


def difference_words(
    difference: float, interval: Sequence[float] | None, write: Callable[[float], str]
) -> str:
    """Return words such as `-0.045 (-0.107 to +0.017), within chance`."""

    def signed(value: float) -> str:
        return f"+{write(value)}" if value > 0 else write(value)

    if not interval:
        return f"{signed(difference)}, from too few values to tell it from chance"
    low, high = interval
    chance = ", within chance" if low <= 0 <= high else ""
    return f"{signed(difference)} ({signed(low)} to {signed(high)}){chance}"


def pass_k_words[K: (int, str)](chances: Mapping[K, float], write: Callable[[float], str]) -> str:
    """Write pass^k for the first few k, and for the last."""
    shown = [k for k in sorted(chances, key=int) if int(k) <= _SHOWN_K or int(k) == len(chances)]
    return ", ".join(f"pass^{k} {write(chances[k])}" for k in shown)
