"""Reads, for `--against`, what session files say about how each session went."""

import json
from collections import deque
from collections.abc import Iterable, Iterator
from typing import Annotated

import typer

from authoring.verdicts.agreement import values
from authoring.verdicts.agreement.values import Reading, Value
from fleet.cli.output.terminal import Exit, fail, one_line
from sandbox.evals.eval import Program, views_read_by
from sandbox.language.problems import did_you_mean
from sandbox.sessions.model import Session
from sandbox.sessions.views.views import Views

OUTCOME = "outcome"
_REMEMBERED_NAMES = 1000

Bad = Annotated[
    list[str] | None,
    typer.Option(
        metavar="VALUE",
        help="A value that means a bad session, or a bound such as `'<3'`; may be repeated.",
    ),
]
Good = Annotated[
    list[str] | None,
    typer.Option(
        metavar="VALUE",
        help="The same for a good session. With both options, any other value is left out.",
    ),
]


class KnownValues:
    """Hands out the sessions' values in the order of the sessions, since their ids may repeat."""

    def __init__(self, name: str, bad: list[str] | None, good: list[str] | None) -> None:
        self.name, self._bad, self._good = name, bad or [], good or []
        self._waiting: deque[Value | None] = deque()
        self._texts: set[str] = set()
        self._names: set[str] = set()

    def watch(self, sessions: Iterable[Session]) -> Iterator[Session]:
        """Pass the sessions on, and note the value of each."""
        for session in sessions:
            views = Views(session)
            found = views.attributes | ({OUTCOME: views.outcome} if views.outcome else {})
            if len(self._names) < _REMEMBERED_NAMES:
                self._names.update(found)
            self._waiting.append(value := _value(found.get(self.name)))
            if value is not None:
                self._texts.add(values.text_of(value))
            yield session

    def take(self) -> Value | None:
        """Return the next session's value, or None if it has none."""
        return self._waiting.popleft()

    def reading(self) -> Reading:
        """Say which of the values are bad. Exit if there is none, or if that is not plain."""
        if not self._texts:
            others = sorted(self._names - {self.name})
            known = f"they have {', '.join(others[:10]) or 'no attribute and no outcome'}"
            advice = did_you_mean(self.name, others, known)
            fail(Exit.BAD_INPUT, one_line(f"--against: no session has `{self.name}`; {advice}"))
        try:
            return values.read(self.name, self._texts, self._bad, self._good)
        except values.NotPlain as error:
            fail(Exit.BAD_INPUT, one_line(error))

    def warnings_about(self, program: Program) -> list[str]:
        """Warn of an eval that reads the very answer that it is held against."""
        views, source = views_read_by([program]), program.eval.code
        is_named = f'"{self.name}"' in source or f"'{self.name}'" in source
        if (self.name == OUTCOME and OUTCOME in views) or ("attributes" in views and is_named):
            return [f"{program.eval.key} reads `{self.name}` itself, so agreeing proves little"]
        return []


def _value(found: object) -> Value | None:
    """Data frames write a missing value as NaN, and spreadsheets as blank text."""
    if isinstance(found, str):
        return found.strip() or None
    if isinstance(found, int | float):
        return found if found == found else None
    return None if found is None else json.dumps(found, sort_keys=True)
