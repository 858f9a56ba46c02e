"""Reads what a waiting message is about, as it stands when the message is delivered."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from fleet.alerts import cause_links
from fleet.alerts.rules import LinkedCause
from fleet.alerts.wording import causes_in_words, evaluation_in_words, run_in_words
from fleet.records.alerts import SCORE, WITHDRAWN, StoredMessage
from fleet.records.evaluations import key_of, name_of
from fleet.results.links import Site
from fleet.store.alerts import windows
from fleet.store.database import Connection
from fleet.store.evals import evals
from fleet.store.scores import evaluations, runs
from fleet.store.sessions import sessions
from sandbox.runs.run import Result, Run


@dataclass(frozen=True)
class Notice:
    """A message for a webhook or for Slack: its facts, and the same in a sentence or two."""

    data: dict[str, Any]
    text: str
    link: str = ""
    causes: Sequence[LinkedCause] = ()


TEST = "test"
TEST_NOTICE = Notice({}, "This is a test message from evalfleet.")


@dataclass(frozen=True)
class Score:
    """One score of a session, for Phoenix or Langfuse. With no `source` it has been withdrawn."""

    session_id: str
    environment: str
    name: str
    source: tuple[Run, Result] | None


def content_of(
    conn: Connection, organisation: str, message: StoredMessage, site: Site
) -> Notice | Score | None:
    """Return what there is to send, or None if what the message was about has gone."""
    if message.type in (SCORE, WITHDRAWN):
        return _score(conn, organisation, message)
    if message.session_row is None:
        return _of_alert(conn, organisation, message)
    return _of_evaluation(conn, organisation, message, site)


def _of_alert(conn: Connection, organisation: str, message: StoredMessage) -> Notice:
    """Leave out causes that no session has any more, since a category may quote a deleted one."""
    data = {name: value for name, value in message.details.items() if name != "type"}
    reading = data.pop("reading")
    named = [LinkedCause(**each) for each in reading.get("causes", [])]
    causes = [
        c for c in named if c.eval_key in windows.evals_finding(conn, organisation, [c.category])
    ]
    data |= reading | {"causes": [each.model_dump() for each in causes]}
    text = data["text"].removesuffix(causes_in_words(named, of_one_session=False))
    return Notice(data, text + causes_in_words(causes, of_one_session=False), data["link"], causes)


def _of_evaluation(
    conn: Connection, organisation: str, message: StoredMessage, site: Site
) -> Notice | None:
    details, row = message.details, message.details["evaluation_row"]
    if not (found := evaluations.load(conn, organisation, [row]).get(row)):
        return None
    link = site.session(found.session_id)
    names = "evaluation_id", "session_id", "agent_id", "environment"
    data = {name: getattr(found, name) for name in names}
    data |= {"cause": details["cause"], "link": link}
    if message.type == "evaluation.completed":
        all_runs = [run.to_plain() for run in found.runs]
        data |= {"status": found.status, "scores": found.scores, "runs": all_runs}
        text, causes = evaluation_in_words(found), cause_links.in_runs(found.runs, site)
    else:
        wanted = details["key"], details["origin"], True
        run = next(r for r in found.runs if (r.eval_key, r.origin, r.not_passed) == wanted)
        data |= run.to_plain()
        text, causes = run_in_words(run), cause_links.in_runs([run], site)
    data["causes"] = [each.model_dump() for each in causes]
    return Notice(data, text + causes_in_words(causes, of_one_session=True), link, causes)


def _score(conn: Connection, organisation: str, message: StoredMessage) -> Score | None:
    """Read the score under the session's id, which a later session may have taken over."""
    session_id, key, origin = (message.details[name] for name in ("session_id", "key", "origin"))
    session = sessions.find(conn, organisation, session_id)
    sources = (
        (run, result)
        for run in (runs.current(conn, [session.id])[session.id] if session else ())
        for result in run.results
        if (key_of(run, result), run.origin) == (key, origin)
    )
    source = next(sources, None)
    # Retention takes our copy of a score, and that is no reason to take theirs.
    if source is None and message.type != WITHDRAWN:
        return None
    name = name_of(key, origin, evals.keys(conn, organisation))
    return Score(session_id, session.environment if session else "", name, source)
