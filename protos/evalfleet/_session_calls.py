"""Holds the client's calls that send and read sessions."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from evalfleet._bodies import SessionInput, body_of, json_of
from evalfleet._connection import Connection
from evalfleet._errors import Error, from_refusal
from evalfleet._eval_files import EvalChoice, chosen_evals
from evalfleet.v1 import events_pb2, results_pb2, sessions_pb2


class SessionCalls(Connection):
    """Sends, scores, reads and deletes sessions and their events."""

    def submit(
        self,
        session: SessionInput,
        *,
        session_id: str = "",
        agent: str = "",
        environment: str = "",
        attributes: Mapping[str, Any] | None = None,
        wait: bool = False,
        timeout: float | None = None,
    ) -> sessions_pb2.SubmitSessionResponse:
        """Store a session and have it scored. With `wait`, there is no deadline but one given.

        `session` is a list of messages, a document, a provider's own objects, a file's path or its
        bytes. What is given beside it goes before what it says itself.
        """
        return self._call_within(
            timeout if wait else timeout or self._timeout,
            self._sessions.SubmitSession,
            session_json=body_of(session),
            facts=_facts(session_id, agent, environment, attributes),
            wait=wait,
        )

    def score(
        self,
        session: SessionInput,
        evals: EvalChoice | Iterable[EvalChoice] | None = None,
        *,
        session_id: str = "",
        agent: str = "",
        environment: str = "",
        attributes: Mapping[str, Any] | None = None,
        with_excerpts: bool = False,
        timeout: float | None = None,
    ) -> sessions_pb2.ScoreSessionResponse:
        """Run evals on a session, as `submit` takes it, and store nothing.

        `evals` are keys of enabled evals, paths of eval files or folders, or `Eval` messages.
        Without it, every enabled eval runs. There is no deadline unless one is given.
        """
        keys, undeployed = ([], []) if evals is None else chosen_evals(evals)
        return self._call_within(
            timeout,
            self._sessions.ScoreSession,
            session_json=body_of(session),
            facts=_facts(session_id, agent, environment, attributes),
            evals=keys,
            undeployed=undeployed,
            with_excerpts=with_excerpts,
        )

    def submit_all(
        self, sessions: Iterable[SessionInput]
    ) -> Iterator[sessions_pb2.SubmitSessionResponse | Error]:
        """Stream sessions in, and yield for each in turn its receipt or why it was not stored.

        A session past 26 MiB is more than a message may hold, and ends the stream with an Error.
        """
        raised: list[Exception] = []

        def requests() -> Iterator[sessions_pb2.SubmitSessionsRequest]:
            try:
                for session in sessions:
                    yield sessions_pb2.SubmitSessionsRequest(session_json=body_of(session))
            except Exception as error:  # gRPC would hide it, and drop the receipts on their way
                raised.append(error)

        for answer in self._stream(self._sessions.SubmitSessions, requests(), None):
            yield from_refusal(answer.refusal) if answer.HasField("refusal") else answer.receipt
        if raised:
            raise raised[0]

    def re_evaluate(self, session_id: str) -> str:
        """Have a stored session scored again, and return the id of the new evaluation."""
        return self._call(self._sessions.ReEvaluateSession, session_id=session_id).evaluation_id

    def explain(self, session_id: str) -> sessions_pb2.ExplainSessionResponse:
        """Say, for every eval, why a session has its score or has none."""
        return self._call(self._sessions.ExplainSession, session_id=session_id)

    def list_sessions(
        self, filter: results_pb2.EvaluationFilter | None = None
    ) -> Iterator[sessions_pb2.Session]:
        """Yield every matching session with its current scores, the latest to end first."""
        for page in self._pages(self._sessions.ListSessions, filter=filter):
            yield from page.sessions

    def delete_session(self, session_id: str) -> None:
        """Delete a session with its events and results, for good."""
        self._call(self._sessions.DeleteSession, session_id=session_id)

    def preview_deletion(
        self, attributes: str = "", **filters: Any
    ) -> sessions_pb2.PreviewDeletionResponse:
        """Find the sessions that ever had attributes such as `user_id:u7`, and pass `filters`."""
        # Protobuf sends an empty value as no value, and that would match more sessions.
        if blank := [name for name, value in filters.items() if value in ("", [], (), None)]:
            raise ValueError(f"`{blank[0]}` is empty; leave it out to match any")
        wanted = results_pb2.EvaluationFilter(attributes=attributes, **filters)
        return self._call(self._sessions.PreviewDeletion, filter=wanted)

    def add_events(
        self, events: bytes | Sequence[Mapping[str, Any]]
    ) -> events_pb2.AddEventsResponse:
        """Store all of these flat events, or none. An agent_end has its session scored."""
        return self._call(self._events.AddEvents, events_json=json_of(events))

    def list_events(
        self,
        *,
        event_types: Sequence[str] = (),
        search: Sequence[str] = (),
        ascending: bool = False,
        **filters: Any,
    ) -> Iterator[events_pb2.Event]:
        """Yield the matching events, the latest to arrive first unless `ascending` is set.

        `filters` are the fields of an EvaluationFilter.
        """
        own = {"event_types": event_types, "search": search, "ascending": ascending}
        for page in self._pages(self._events.ListEvents, **own, **filters):
            yield from page.events

    def export(self, session_id: str) -> bytes:
        """Return a stored session as a JSON document, which `submit` takes."""
        return self.export_with_revision(session_id).session_json

    def export_with_revision(self, session_id: str) -> events_pb2.ExportSessionResponse:
        """Return that document with its revision, which tells whose findings fit its steps."""
        return self._call(self._events.ExportSession, session_id=session_id)

    def views(self, session_id: str) -> dict[str, Any]:
        """Return what hosted evals read of a stored session. What is `unrecorded` has no key."""
        answer = self._call(self._events.ExportSession, session_id=session_id, views=True)
        return dict(json.loads(answer.views_json))

    def assignment_views(self, assignment_id: str) -> dict[str, Any]:
        """Return the same to a customer's worker, for the content that it was assigned."""
        answer = self._call(self._events.GetAssignmentViews, assignment_id=assignment_id)
        return dict(json.loads(answer.views_json))


def _facts(
    session_id: str, agent: str, environment: str, attributes: Mapping[str, Any] | None
) -> sessions_pb2.SessionFacts:
    return sessions_pb2.SessionFacts(
        session_id=session_id,
        agent_id=agent,
        environment=environment,
        attributes_json=json_of(attributes) if attributes else b"",
    )
