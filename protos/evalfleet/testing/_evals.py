"""Scores what a test's agent did, and fails the test on a miss."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

import pytest

from evalfleet._bodies import SessionInput
from evalfleet._client import Client
from evalfleet._errors import Error
from evalfleet._eval_files import EvalChoice, chosen_evals, path_of
from evalfleet.testing._verdict import Expected, report, safe
from evalfleet.v1.results_pb2 import Run
from evalfleet.v1.sessions_pb2 import ScoreSessionResponse

if TYPE_CHECKING:
    from evalfleet.testing._telemetry import Telemetry

_NOT_GIVEN: Any = object()  # An agent that returned None has not asked for its spans to be scored.
_NO_OPENTELEMETRY = (
    "No span was gathered, because opentelemetry-sdk 1.39 or newer is not installed."
    " Install it, or give `messages=`."
)


@contextmanager
def gathering() -> Iterator["Telemetry | None"]:
    """Gather spans and log records within the block. Without OpenTelemetry, give None."""
    try:
        from evalfleet.testing._telemetry import Telemetry
    except ImportError:
        telemetry = None
    else:
        telemetry = Telemetry()
    if telemetry is None:
        yield None
    else:
        with telemetry.gathering():
            yield telemetry


class Evals:
    """Scores one test's spans or messages on a server, which stores nothing of them."""

    def __init__(self, client: Client, telemetry: "Telemetry | None", root: Path) -> None:
        """Relative paths start from `root`."""
        self._client = client
        self._telemetry = telemetry
        self._root = root

    def check(
        self,
        *evals: EvalChoice,
        messages: SessionInput = _NOT_GIVEN,
        at_least: Mapping[str, float] | None = None,
        at_most: Mapping[str, float] | None = None,
        agent: str = "",
        environment: str = "",
        attributes: Mapping[str, Any] | None = None,
        timeout: float | None = None,
    ) -> list[Run]:
        """Score the spans so far, or else `messages`, and fail the test unless the evals pass.

        `evals` are keys of enabled evals, eval files or folders; without any, all enabled evals
        run. `at_least` and `at_most` bound the values of evals by their keys. Return the runs.
        """
        __tracebackhide__ = True
        facts = {"agent": agent, "environment": environment, "attributes": attributes}
        answer = self._score(evals, messages, timeout=timeout, **facts)
        named = [each for each in self._rooted(evals) if not _is_folder(each)]
        keys, whole = chosen_evals(named) if named else ([], [])
        expected = Expected({*keys, *(each.key for each in whole)}, at_least or {}, at_most or {})
        if misses := report(answer, expected):
            _fail(misses)
        return list(answer.runs)

    def score(
        self,
        *evals: EvalChoice,
        messages: SessionInput = _NOT_GIVEN,
        agent: str = "",
        environment: str = "",
        attributes: Mapping[str, Any] | None = None,
        timeout: float | None = None,
    ) -> list[Run]:
        """Return the runs as `check` does, of which there is at least one, without judging them."""
        __tracebackhide__ = True
        facts = {"agent": agent, "environment": environment, "attributes": attributes}
        return list(self._score(evals, messages, timeout=timeout, **facts).runs)

    def clear(self) -> None:
        """Forget what has been gathered, so that the test can go on with another conversation."""
        if self._telemetry:
            self._telemetry.clear()

    def _score(
        self, evals: tuple[EvalChoice, ...], messages: SessionInput, **options: Any
    ) -> ScoreSessionResponse:
        __tracebackhide__ = True
        if messages is _NOT_GIVEN:
            if not self._telemetry:
                _fail(_NO_OPENTELEMETRY)
            if gap := self._telemetry.gap():
                _fail(gap)
            messages = self._telemetry.requests()
        elif isinstance(messages, str | Path):
            messages = self._root / messages
        try:
            chosen = self._rooted(evals) or None
            return self._client.score(messages, evals=chosen, with_excerpts=True, **options)
        except Error as error:
            refusal = str(error)
        _fail(f"Nothing was scored: {refusal}")  # Outside the handler, it has no chained traceback.

    def _rooted(self, evals: tuple[EvalChoice, ...]) -> list[EvalChoice]:
        return [self._root / path if (path := path_of(each)) else each for each in evals]


def _is_folder(choice: EvalChoice) -> bool:
    return isinstance(choice, Path) and choice.is_dir()


def _fail(text: str) -> NoReturn:
    __tracebackhide__ = True
    pytest.fail(safe(text))
