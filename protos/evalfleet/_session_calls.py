"""Holds the client's calls that send and read sessions."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from evalfleet._connection import Connection
from evalfleet._errors import Error, from_refusal
from evalfleet.v1 import events_pb2, results_pb2, sessions_pb2

type _Session = bytes | Mapping[str, Any]


class SessionCalls(Connection):
    """Sends, reads and deletes sessions and their events."""

    def submit(
        self, session: _Session, *, wait: bool = False, timeout: float | None = None
    ) -> sessions_pb2.SubmitSessionResponse:
        """Hand over a session document. With `wait`, there is no deadline unless one is given."""
        deadline = timeout if wait else timeout or self._timeout
        return self._call_within(
            deadline, self._sessions.SubmitSession, session_json=_json(session), wait=wait
        )

    def submit_all(
        self, sessions: Iterable[_Session]
    ) -> Iterator[sessions_pb2.SubmitSessionResponse | Error]:
        """Stream sessions in, and yield for each in turn its receipt or why it was not stored.

        A session past 26 MiB is more than a message may hold, and ends the stream with an Error.
        """
        raised: list[Exception] = []

        def requests() -> Iterator[sessions_pb2.SubmitSessionsRequest]:
            try:
                for session in sessions:
                    yield sessions_pb2.SubmitSessionsRequest(session_json=_json(session))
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
        return self._call(self._events.AddEvents, events_json=_json(events))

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


def _json(value: object) -> bytes:
    if isinstance(value, bytes):
        return value
    text = json.dumps(value, ensure_ascii=False, separators=(",", ":"))
    return text.encode(errors="backslashreplace")
