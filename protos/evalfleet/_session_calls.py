"""Holds the client's calls that send and read sessions."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from evalfleet._connection import Connection
from evalfleet._errors import Error, from_refusal
from evalfleet._filters import with_filter
from evalfleet.v1 import (
    events_pb2,
    results_pb2,
    sessions_pb2,
)

type _Session = bytes | Mapping[str, Any]


class SessionCalls(Connection):
    """Sends, reads and deletes sessions and their events."""

    def submit(
        self, session: _Session, *, wait: bool = False, timeout: float | None = None
    ) -> sessions_pb2.SubmitSessionResponse:
        """Hand over a session document. With `wait`, there is no deadline unless one is given."""
        request = sessions_pb2.SubmitSessionRequest(session_json=_json(session), wait=wait)
        deadline = timeout if wait else timeout or self._timeout
        return self._call_within(deadline, self._sessions.SubmitSession, request)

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
        request = sessions_pb2.ReEvaluateSessionRequest(session_id=session_id)
        return self._call(self._sessions.ReEvaluateSession, request).evaluation_id

    def explain(self, session_id: str) -> sessions_pb2.ExplainSessionResponse:
        """Say, for every eval, why a session has its score or has none."""
        request = sessions_pb2.ExplainSessionRequest(session_id=session_id)
        return self._call(self._sessions.ExplainSession, request)

    def list_sessions(
        self, filter: results_pb2.EvaluationFilter | None = None
    ) -> Iterator[sessions_pb2.Session]:
        """Yield every matching session with its current scores, the latest to end first."""
        request = sessions_pb2.ListSessionsRequest(filter=filter)
        for page in self._pages(self._sessions.ListSessions, request):
            yield from page.sessions

    def delete_session(self, session_id: str) -> None:
        """Delete a session with its events and results, for good."""
        request = sessions_pb2.DeleteSessionRequest(session_id=session_id)
        self._call(self._sessions.DeleteSession, request)

    def preview_deletion(
        self, attributes: str = "", **filters: Any
    ) -> sessions_pb2.PreviewDeletionResponse:
        """Find the sessions that ever had attributes such as `user_id:u7`, and pass `filters`."""
        # Protobuf sends an empty value as no value, and that would match more sessions.
        if blank := [name for name, value in filters.items() if value in ("", [], (), None)]:
            raise ValueError(f"`{blank[0]}` is empty; leave it out to match any")
        request = sessions_pb2.PreviewDeletionRequest(
            filter=results_pb2.EvaluationFilter(attributes=attributes, **filters)
        )
        return self._call(self._sessions.PreviewDeletion, request)

    def add_events(
        self, events: bytes | Sequence[Mapping[str, Any]]
    ) -> events_pb2.AddEventsResponse:
        """Store all of these flat events, or none. An agent_end has its session scored."""
        request = events_pb2.AddEventsRequest(events_json=_json(events))
        return self._call(self._events.AddEvents, request)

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
        request = with_filter(events_pb2.ListEventsRequest, **own, **filters)
        for page in self._pages(self._events.ListEvents, request):
            yield from page.events

    def export(self, session_id: str) -> bytes:
        """Return a stored session as a JSON document, which `submit` takes."""
        request = events_pb2.ExportSessionRequest(session_id=session_id)
        return self._call(self._events.ExportSession, request).session_json


def _json(value: object) -> bytes:
    if isinstance(value, bytes):
        return value
    text = json.dumps(value, ensure_ascii=False, separators=(",", ":"))
    return text.encode(errors="backslashreplace")
