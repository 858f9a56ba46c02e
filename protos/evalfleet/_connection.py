"""Holds the channel, the key and the errors that all of the client's calls share."""

import os
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import grpc
from google.protobuf import descriptor_pool
from google.protobuf.message import Message
from google.protobuf.message_factory import GetMessageClass

from evalfleet._errors import Error, from_rpc_error
from evalfleet._filters import with_filter
from evalfleet.v1 import (
    agreement_pb2_grpc,
    alerts_pb2_grpc,
    audit_pb2_grpc,
    authoring_pb2_grpc,
    backfills_pb2_grpc,
    evals_pb2_grpc,
    events_pb2_grpc,
    feedback_pb2_grpc,
    keys_pb2_grpc,
    masking_pb2_grpc,
    members_pb2_grpc,
    results_pb2_grpc,
    sessions_pb2_grpc,
)

_CHANNEL_OPTIONS = [
    ("grpc.max_receive_message_length", 64 * 1024 * 1024),
    ("grpc.keepalive_time_ms", 30_000),  # a long wait must notice a server that has vanished
    ("grpc.http2.max_pings_without_data", 0),
    ("grpc.max_reconnect_backoff_ms", 2000),
]
_PAGE_SIZE = 200

C = TypeVar("C", bound="Connection")
R = TypeVar("R")
S = TypeVar("S")


class Connection:
    """Holds the channel and key, and turns failed calls into `Error`. `Client` builds on it."""

    def __init__(
        self,
        server: str | None = None,
        token: str | None = None,
        *,
        tls: bool = False,
        ca_file: str | os.PathLike[str] | None = None,
        timeout: float = 60,
    ) -> None:
        self._server = server or os.environ.get("EVALFLEET_SERVER") or "127.0.0.1:50051"
        token = (token or os.environ.get("EVALFLEET_TOKEN", "")).strip()
        if not (token.isascii() and token.isprintable()):
            raise Error("a key holds only printable ASCII", grpc.StatusCode.UNAUTHENTICATED)
        self._metadata = (("authorization", f"Bearer {token}"),) if token else ()
        self._timeout = timeout
        ca_file = ca_file or os.environ.get("EVALFLEET_CA_FILE")
        if tls or ca_file or os.environ.get("EVALFLEET_TLS", "").lower() not in ("", "0", "false"):
            trust = grpc.ssl_channel_credentials(Path(ca_file).read_bytes() if ca_file else None)
            self._channel = grpc.secure_channel(self._server, trust, _CHANNEL_OPTIONS)
        else:
            self._channel = grpc.insecure_channel(self._server, _CHANNEL_OPTIONS)
        self._request_types: dict[object, type[Message]] = {}  # by the method of a stub
        self._evals = self._stub(evals_pb2_grpc.EvalServiceStub)
        self._sessions = self._stub(sessions_pb2_grpc.SessionServiceStub)
        self._results = self._stub(results_pb2_grpc.ResultServiceStub)
        self._agreement = self._stub(agreement_pb2_grpc.AgreementServiceStub)
        self._backfills = self._stub(backfills_pb2_grpc.BackfillServiceStub)
        self._masking = self._stub(masking_pb2_grpc.MaskingServiceStub)
        self._keys = self._stub(keys_pb2_grpc.KeyServiceStub)
        self._members = self._stub(members_pb2_grpc.MemberServiceStub)
        self._audit = self._stub(audit_pb2_grpc.AuditServiceStub)
        self._authoring = self._stub(authoring_pb2_grpc.AuthoringServiceStub)
        self._alerts = self._stub(alerts_pb2_grpc.AlertServiceStub)
        self._events = self._stub(events_pb2_grpc.EventServiceStub)
        self._feedback = self._stub(feedback_pb2_grpc.FeedbackServiceStub)

    def close(self) -> None:
        """Close the channel, which cancels any call that is still under way."""
        self._channel.close()

    def __enter__(self: C) -> C:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _stub(self, kind: Callable[[grpc.Channel], S]) -> S:
        """Return a service's stub, and note which request each of its methods takes."""
        stub, service = kind(self._channel), "evalfleet.v1." + kind.__name__.removesuffix("Stub")
        for method in descriptor_pool.Default().FindServiceByName(service).methods:
            self._request_types[getattr(stub, method.name)] = GetMessageClass(method.input_type)
        return stub

    def _call(self, method: Callable[..., R], /, **fields: Any) -> R:
        return self._call_within(self._timeout, method, **fields)

    def _call_within(self, seconds: float | None, method: Callable[..., R], /, **fields: Any) -> R:
        """Call a method with a request of these fields, and raise its `warnings` as Python's.

        A call that came too quickly is made again, since nothing of it was done. All
        attempts share the one deadline.
        """
        request = with_filter(self._request_types[method], **fields)
        give_up_at = time.monotonic() + (self._timeout if seconds is None else seconds)
        while True:
            left = None if seconds is None else give_up_at - time.monotonic()
            try:
                with self._translating():
                    answer = method(request, metadata=self._metadata, timeout=left)
                for message in getattr(answer, "warnings", ()):
                    if isinstance(message, str):  # A deploy's are problems, for the caller to show.
                        warnings.warn(message, stacklevel=4)
                return answer
            except Error as error:
                pause = error.retry_after or 0
                if error.reason != "rate_limited" or time.monotonic() + pause > give_up_at:
                    raise
                time.sleep(pause)

    def _stream(
        self, method: Callable[..., Iterator[R]], request: object, timeout: float | None
    ) -> Iterator[R]:
        with self._translating():
            yield from method(request, metadata=self._metadata, timeout=timeout)

    def _pages(self, method: Callable[..., R], /, **fields: Any) -> Iterator[R]:
        fields["page_size"] = _PAGE_SIZE
        while True:
            page: Any = self._call(method, **fields)
            yield page
            if not page.next_page_token:
                return
            fields["page_token"] = page.next_page_token

    @contextmanager
    def _translating(self) -> Iterator[None]:
        try:
            yield
        except grpc.RpcError as error:
            raise from_rpc_error(error, self._server) from None
