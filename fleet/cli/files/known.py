"""Reads, for `--against`, what session files say about how each session went."""

import json
from collections import deque
from collections.abc import Iterable, Iterator
from typing import Annotated

import typer

from authoring.verdicts.agreement import values
from authoring.verdicts.agreement.evidence import Evidence
from authoring.verdicts.agreement.values import Reading, Value
from fleet.cli.output.terminal import Exit, fail, one_line
from fleet.core.traits import LONG_NAMES
from sandbox.evals.eval import Program, views_read_by
from sandbox.language.problems import did_you_mean
from sandbox.sessions.model import Session
from sandbox.sessions.views.traits import Trait
from sandbox.sessions.views.views import Views

_OUTCOME, _LONG_OUTCOME = Trait.OUTCOME.value, LONG_NAMES[Trait.OUTCOME]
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
    """Hands out the sessions' values in the order of the sessions, since their ids may repeat.

    As in groups, a name means the sessions' outcome only if none of them has such an attribute.
    That is known only at the end, so until then an outcome stands in for a missing attribute.
    """

    def __init__(self, name: str, bad: list[str] | None, good: list[str] | None) -> None:
        self.name, self._bad, self._good = name, bad or [], good or []
        self._waiting: deque[Value | None] = deque()
        self._attribute_texts: set[str] = set()
        self._outcome_texts: set[str] = set()
        self._taken_by_outcome: set[str] = set()  # the sessions' ids
        self._names: set[str] = set()

    def watch(self, sessions: Iterable[Session]) -> Iterator[Session]:
        """Pass the sessions on, and note the value of each."""
        for session in sessions:
            views = Views(session)
            if len(self._names) < _REMEMBERED_NAMES:
                self._names.update(views.attributes, [_OUTCOME] if views.outcome else [])
            if (value := _value(views.attributes.get(self.name))) is not None:
                self._attribute_texts.add(values.text_of(value))
            elif self.name in (_OUTCOME, _LONG_OUTCOME) and (value := _value(views.outcome)):
                self._outcome_texts.add(values.text_of(value))
                self._taken_by_outcome.add(session.session_id)
            self._waiting.append(value)
            yield session

    def take(self) -> Value | None:
        """Return the next session's value, or None if it has none."""
        return self._waiting.popleft()

    def stands(self, session_id: str) -> bool:
        """Tell whether the value that was taken for a session counts, once all have been read."""
        return not (self._attribute_texts and session_id in self._taken_by_outcome)

    def reading(self) -> Reading:
        """Say which of the values are bad. Exit if there is none, or if that is not plain."""
        if not (texts := self._attribute_texts or self._outcome_texts):
            others = sorted(self._names - {self.name})
            known = f"they have {', '.join(others[:10]) or 'no attribute and no outcome'}"
            advice = did_you_mean(self.name, others, known)
            fail(Exit.BAD_INPUT, one_line(f"--against: no session has `{self.name}`; {advice}"))
        try:
            return values.read(self.name, texts, self._bad, self._good)
        except values.NotPlain as error:
            fail(Exit.BAD_INPUT, one_line(error))

    def finish(self, evidence: Evidence, program: Program) -> None:
        """Drop the values that do not stand, and warn of an eval that reads the very answer."""
        evidence.known = [each for each in evidence.known if self.stands(each.session_id)]
        views, source = views_read_by([program]), program.eval.code
        is_named = f'"{self.name}"' in source or f"'{self.name}'" in source
        if self._attribute_texts:
            reads_it = "attributes" in views and is_named
        else:
            reads_it = _OUTCOME in views
        if reads_it:
            evidence.warnings.append(
                f"{program.eval.key} reads `{self.name}` itself, so agreeing proves little"
            )
        if self._attribute_texts and self.name == _OUTCOME:
            evidence.warnings.append(
                f"`{_OUTCOME}` is an attribute here; for the outcome that the sessions ended with,"
                f" give --against {_LONG_OUTCOME}"
            )


def _value(found: object) -> Value | None:
    """Data frames write a missing value as NaN, and spreadsheets as blank text."""
    if isinstance(found, str):
        return found.strip() or None
    if isinstance(found, int | float):
        return found if found == found else None
    return None if found is None else json.dumps(found, sort_keys=True)
