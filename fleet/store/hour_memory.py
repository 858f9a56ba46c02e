"""Holds in this process the figures that questions have found in each hour."""

import pickle
import threading
from collections.abc import Mapping
from typing import Any, NamedTuple

from cachetools import TTLCache

from fleet.core.clock import now

_BYTES = 64 * 2**20
_BYTES_OF_ONE_QUESTION = 8 * 2**20
_BYTES_OF_AN_ENTRY = 500  # what the cache takes for a question, besides its figures
_SECONDS = 3600

type Question = tuple[str, bytes]  # an organisation, and a hash of what was asked
# By the number of each hour: the stamp that its roll-up had when its rows were read, and those.
# Some questions go by days instead. A day's stamp is no hour's, so `sweep` drops all of those.
type ByHour = dict[int, tuple[int, list[tuple[Any, ...]]]]


class Figures(NamedTuple):
    """The rows of a question, and the names of their columns."""

    fields: tuple[str, ...]
    hours: ByHour


def _seconds() -> float:
    return now().timestamp()


def _size_of(packed: bytes) -> int:
    return _BYTES_OF_AN_ENTRY + len(packed)


class HourMemory:
    """A question is forgotten when it has not been asked for an hour, or to make room.

    Figures are kept pickled, which is several times smaller, and makes their size known.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._packed = TTLCache[Question, bytes](_BYTES, _SECONDS, _seconds, _size_of)
        self._deletions: dict[str, float] = {}

    def get(self, question: Question) -> Figures | None:
        """Return what is known of a question, or None if its figures were too many to keep."""
        with self._lock:
            if (packed := self._packed.get(question)) is None:
                return Figures((), {})
            if packed:
                self._packed[question] = packed  # Its time starts again.
        return pickle.loads(packed) if packed else None

    def put(self, question: Question, figures: Figures | None) -> None:
        """Replace what is known of a question. None says that its figures are too many."""
        packed = pickle.dumps(figures) if figures else b""
        with self._lock:
            self._packed[question] = packed if len(packed) <= _BYTES_OF_ONE_QUESTION else b""

    def note_deletion(self, organisation: str) -> None:
        """Say that an organisation has deleted a session, whose attributes its figures may name."""
        with self._lock:
            self._deletions[organisation] = _seconds()

    def to_sweep(self) -> set[str]:
        """Drop the questions that are too old, and name the organisations that need `sweep`.

        One is named for some minutes, since a slow read may store its older figures late.
        """
        with self._lock:
            self._packed.expire()
            names, oldest = set(self._deletions), _seconds() - _SECONDS / 6
            self._deletions = {name: at for name, at in self._deletions.items() if at > oldest}
            return names & {organisation for organisation, _ in self._packed}

    def sweep(self, organisation: str, stamps: Mapping[int, int]) -> None:
        """Drop an organisation's figures of every hour that no longer has its stamp."""
        with self._lock:
            own = {q: self._packed.get(q) for q in list(self._packed) if q[0] == organisation}
        for question, packed in own.items():
            fields, hours = pickle.loads(packed) if packed else ((), {})
            kept = {hour: each for hour, each in hours.items() if stamps.get(hour) == each[0]}
            if len(kept) < len(hours):
                self.put(question, Figures(fields, kept))
