"""Says what the steps are at which a try-out's findings point, for an author to check them by."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from authoring.trials.choosing import Unread
from sandbox.runs.run import Run
from sandbox.sessions.model import Session
from sandbox.sessions.views.items import Message, Step, ToolCall
from sandbox.sessions.views.views import Views

_QUOTED_CHARACTERS = 60


@dataclass(frozen=True)
class FoundSteps:
    """A few words on each step that has a finding, and the fingerprint of the session's content."""

    words: dict[int, str]
    fingerprint: str


def found_steps(runs: Iterable[Run], sessions: Mapping[str, Unread]) -> dict[str, FoundSteps]:
    """Describe the steps of these runs' findings, by session. This reads the sessions."""
    found = {}
    for run in runs:
        wanted = {finding.step for finding in run.findings if finding.step}
        if (
            wanted
            and run.session_id in sessions
            and (session := sessions[run.session_id].content())
        ):
            steps = enumerate(Views(session).steps, 1)
            words = {number: _in_words(step) for number, step in steps if number in wanted}
            found[run.session_id] = FoundSteps(words, fingerprint_of(session))
    return found


def fingerprint_of(session: Session) -> str:
    """Return a short name of a session's content, by which a link tells that it has changed."""
    return session.revision()[-12:]


def _in_words(step: Step) -> str:
    if isinstance(step, ToolCall):
        return f"tool {_short(step.name or 'without a name')}" + (", failed" if step.failed else "")
    who = "user" if isinstance(step, Message) else "model"
    return f"{who}: “{_short(step.text)}”" if step.text else "model call"


def _short(text: str) -> str:
    line = " ".join(text[: 10 * _QUOTED_CHARACTERS].split())
    return line if len(line) <= _QUOTED_CHARACTERS else f"{line[:_QUOTED_CHARACTERS]}…"
