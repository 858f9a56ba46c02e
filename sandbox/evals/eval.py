"""An eval, and the program that checking makes of it."""

import hashlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Literal

from sandbox import limits
from sandbox.runs.result_kinds import ResultKind

type Language = Literal["expression", "function"]

LANGUAGES: tuple[Language, ...] = ("expression", "function")


@dataclass(frozen=True)
class Eval:
    """An eval as its author writes it. Its name, labels and sample are no part of its version."""

    key: str
    version: str
    result: ResultKind
    code: str
    condition: str | None = None
    name: str = ""
    labels: list[str] = field(default_factory=list)
    timeout_seconds: float | None = None
    sample: float | None = None  # the share of sessions that a server scores
    language: Language = "expression"

    @property
    def versioned_key(self) -> str:
        """Return `key@version`."""
        return f"{self.key}@{self.version}"

    @property
    def timeout(self) -> float:
        """Return the time limit that applies, in seconds."""
        asked = self.timeout_seconds or limits.DEFAULT_TIMEOUT_SECONDS
        return float(min(asked, limits.TIMEOUT_SECONDS))

    @property
    def checksum(self) -> str:
        """Return a hash of the condition and the code."""
        content = f"{self.condition or ''}\0{self.code}".encode()
        return "sha256:" + hashlib.sha256(content).hexdigest()


@dataclass(frozen=True)
class Program:
    """An eval with its marshalled code objects, which only a jail ever loads.

    `views` names the session's views that it may read, which must be sealed with the session.
    `result_keys` gives the key of each result that the code makes, by its line and byte offset.
    """

    eval: Eval
    condition: bytes | None
    code: bytes
    views: frozenset[str] = frozenset()
    result_keys: Mapping[tuple[int, ...], str] = field(default_factory=dict)
    libraries: frozenset[str] = frozenset()  # the modules that a function eval imports
    # Only a condition that reads nothing but the agent and the environment has one.
    condition_digest: bytes = b""


def views_read_by(programs: Iterable[Program]) -> frozenset[str]:
    """Return the views that any of these programs may read."""
    return frozenset(view for program in programs for view in program.views)
