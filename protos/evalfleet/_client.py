"""Puts the calls together as one blocking client for the gRPC API."""

from evalfleet._alert_calls import AlertCalls
from evalfleet._audit_calls import AuditCalls
from evalfleet._eval_calls import EvalCalls
from evalfleet._feedback_calls import FeedbackCalls
from evalfleet._key_calls import KeyCalls
from evalfleet._masking_calls import MaskingCalls
from evalfleet._result_calls import ResultCalls
from evalfleet._session_calls import SessionCalls


class Client(
    EvalCalls,
    SessionCalls,
    ResultCalls,
    FeedbackCalls,
    AlertCalls,
    MaskingCalls,
    KeyCalls,
    AuditCalls,
):
    """Calls one server, and is safe to share between threads. Failed calls raise `Error`.

    `server` and `token` default to EVALFLEET_SERVER (else 127.0.0.1:50051) and EVALFLEET_TOKEN.
    `tls` (EVALFLEET_TLS=1) encrypts the connection. `ca_file` (EVALFLEET_CA_FILE) does too, and
    trusts that certificate in place of the public ones.
    `timeout` is the deadline in seconds of every call that does not wait for runs. Within it, a
    call that the server finds too frequent is made again.
    """
