"""Holds the client's calls that send and read feedback."""

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from evalfleet._connection import Connection
from evalfleet.v1 import feedback_pb2


class FeedbackCalls(Connection):
    """Sends, withdraws and lists what people and other systems say about sessions."""

    def add_feedback(self, feedback: Mapping[str, Any] | Sequence[Mapping[str, Any]]) -> int:
        """Store all of these items or none, and return how many there were.

        Each has `session_id`, `name` and `value`, and perhaps `note`, `step` and `author`.
        """
        body = json.dumps(feedback, ensure_ascii=False).encode(errors="backslashreplace")
        return int(self._call(self._feedback.AddFeedback, feedback_json=body).accepted)

    def withdraw_feedback(self, session_id: str, name: str, *, author: str = "") -> None:
        """Delete what this key said in an author's name, which defaults to the key's own."""
        self._call(self._feedback.WithdrawFeedback, session_id=session_id, name=name, author=author)

    def list_feedback(
        self, *, names: Sequence[str] = (), **filters: Any
    ) -> Iterator[feedback_pb2.Feedback]:
        """Yield feedback, the latest first. `filters` are the fields of an EvaluationFilter."""
        for page in self._pages(self._feedback.ListFeedback, names=names, **filters):
            yield from page.feedback
