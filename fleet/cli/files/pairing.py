"""Reads, for `run --pair-by`, which task each session is a trial of."""

import json
from collections import deque
from collections.abc import Iterable, Iterator

from fleet.cli.output.terminal import Exit, fail, one_line, say
from sandbox.figures import counted
from sandbox.language.problems import did_you_mean
from sandbox.sessions.model import Session
from sandbox.sessions.views.views import Views

_REMEMBERED_NAMES = 1000


class TaskNames:
    """Hands out the sessions' tasks in the order of the sessions, since their ids may repeat."""

    def __init__(self, attribute: str | None) -> None:
        self._attribute = attribute
        self._waiting: deque[str] = deque()
        self._sessions = self._without = 0
        self._first_without = ""
        self._other_attributes: set[str] = set()

    def watch(self, sessions: Iterable[Session]) -> Iterator[Session]:
        """Pass the sessions on, and note the task of each."""
        for session in sessions:
            if self._attribute is not None:
                self._note(session, self._attribute)
            yield session

    def take(self) -> str | None:
        """Return the next session's task: empty if it names none, and None without `--pair-by`."""
        return None if self._attribute is None else self._waiting.popleft()

    def check(self, flag: str) -> None:
        """Exit if none of that flag's sessions named a task, and warn if some did not."""
        if not self._without:
            return
        lack = f"the attribute `{self._attribute}`"
        if self._without == self._sessions:
            others = sorted(self._other_attributes - {self._attribute})
            known = f"they have {', '.join(others[:10]) or 'none'}"
            advice = did_you_mean(self._attribute or "", others, known)
            fail(Exit.BAD_INPUT, one_line(f"--pair-by: no session of {flag} has {lack}; {advice}"))
        warning = (
            f"warning: {lack} is missing from {counted(self._without, 'session')} of {flag}, first"
            f" from {self._first_without}; such sessions are in the mean, but not in pass^k or in"
            " a difference"
        )
        say(one_line(warning))

    def _note(self, session: Session, attribute: str) -> None:
        attributes = Views(session).attributes
        value = attributes.get(attribute)
        self._sessions += 1
        if value is None or value == "":
            self._waiting.append("")
            self._without += 1
            self._first_without = self._first_without or session.session_id
            if len(self._other_attributes) < _REMEMBERED_NAMES:
                self._other_attributes.update(attributes)
        else:
            is_text = isinstance(value, str)
            self._waiting.append(value if is_text else json.dumps(value, sort_keys=True))
