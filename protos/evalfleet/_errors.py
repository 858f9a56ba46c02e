"""Turns a failed call into an error, with the server's details unpacked."""

from typing import Any

import grpc
from google.rpc import error_details_pb2, status_pb2

from evalfleet.v1.sessions_pb2 import Refusal


class Error(Exception):
    """Says why a call failed.

    `reason` is the server's stable name for the cause, or empty if no server answered.
    `retry_after` is the number of seconds after which the same call may succeed, if it may.
    """

    def __init__(
        self,
        message: str,
        code: grpc.StatusCode,
        reason: str = "",
        retry_after: float | None = None,
    ) -> None:
        super().__init__(message)
        self.code = code
        self.reason = reason
        self.retry_after = retry_after


def from_rpc_error(error: grpc.RpcError, server: str) -> Error:
    """Return the Error for a failed call, with the server's reason and retry delay."""
    # grpcio-status does the same, but each of its releases demands the newest grpcio and protobuf.
    trailers: dict[str, Any] = dict(error.trailing_metadata() or ())  # type: ignore[arg-type]
    packed = trailers.get("grpc-status-details-bin")
    status = status_pb2.Status.FromString(packed) if packed else None
    info, retry = error_details_pb2.ErrorInfo(), error_details_pb2.RetryInfo()
    for detail in status.details if status else ():
        for kind in info, retry:
            detail.Unpack(kind)  # It fills only a message of the detail's own type.
    message = str(error.details())
    if not status and error.code() == grpc.StatusCode.UNAVAILABLE:
        message = f"no server answers at {server}: {message}"
    elif info.reason == "missing_key":
        message = "no key was sent; set EVALFLEET_TOKEN (the server's data folder has admin.key)"
    delay = retry.retry_delay.ToTimedelta().total_seconds() or None
    return Error(message, error.code(), info.reason, delay)


def from_refusal(refusal: Refusal) -> Error:
    """Return the Error for a refusal that came within a response."""
    code = next(code for code in grpc.StatusCode if code.value[0] == refusal.code)
    delay = refusal.retry_after.ToTimedelta().total_seconds() or None
    return Error(refusal.message, code, refusal.reason, delay)
