"""Makes one attempt at one message, and says how it went without quoting the receiver."""

import asyncio
import ssl
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, timedelta
from email.utils import parsedate_to_datetime
from functools import cached_property

import httpx

from fleet.alerts.credentials import credentials_of
from fleet.alerts.formats import request_for
from fleet.alerts.hosts import Hosts
from fleet.alerts.messages import Notice, Score
from fleet.core.clock import now
from fleet.core.encryption import SecretKeys
from fleet.core.errors import Invalid, WrongState
from fleet.records.alerts import SCORE, WITHDRAWN, StoredDestination, StoredMessage

PATIENCE_SECONDS = 10
LONGEST_DELAY = timedelta(days=1)
_DISCARDED_BYTES = 64 * 1024


@dataclass(frozen=True)
class Attempt:
    """How an attempt went. It succeeded if it has no `error`."""

    error: str | None = None
    is_final: bool = False
    is_outage: bool = False  # The next message would most likely fare no better.
    retry_after: timedelta = timedelta()
    limited_type: str | None = None  # Only messages of this type were asked to wait.


def gap_for(destination: StoredDestination) -> timedelta:
    """Return the least time between two messages. Slack takes one a second on each webhook."""
    return timedelta(seconds=1 if destination.kind == "slack" else 0)


class Sender:
    """Calls only listed hosts. Its bare transport knows no redirect, cookie or proxy."""

    def __init__(self, hosts: Hosts, keys: SecretKeys) -> None:
        self.hosts = hosts
        self.keys = keys

    @cached_property
    def _transport(self) -> httpx.AsyncHTTPTransport:
        return httpx.AsyncHTTPTransport(limits=httpx.Limits(max_connections=None))

    async def close(self) -> None:
        """Close the connections, if any was ever made."""
        if "_transport" in vars(self):
            await self._transport.aclose()

    async def send(
        self, destination: StoredDestination, message: StoredMessage, content: Notice | Score
    ) -> Attempt:
        """Try to deliver a message. The host is checked again, since the list may have changed."""
        try:
            credentials = credentials_of(destination, self.keys)
            url = self.hosts.allowed(credentials.url)
            request = request_for(destination, credentials, url, message, content)
            async with asyncio.timeout(PATIENCE_SECONDS) as deadline:
                response = await self._transport.handle_async_request(request)
        except (Invalid, WrongState) as error:
            return Attempt(str(error), is_outage=True)
        except TimeoutError:
            return Attempt(f"no answer came within {PATIENCE_SECONDS} s", is_outage=True)
        except (httpx.TransportError, OSError) as error:
            return Attempt(_why_no_answer(error), is_outage=True)
        await _discard(response, deadline.when())
        if response.status_code == 404 and isinstance(content, Score) and not content.source:
            return Attempt()  # It has no such score or session, so there is nothing to withdraw.
        return _judge(destination.kind, request, response)


async def _discard(response: httpx.Response, deadline: float | None) -> None:
    """Read a short body to its end, so that the connection can be used again."""
    try:
        with suppress(TimeoutError, httpx.TransportError, OSError):
            async with asyncio.timeout_at(deadline):
                async for _ in response.aiter_raw():
                    if response.num_bytes_downloaded > _DISCARDED_BYTES:
                        break
    finally:
        await response.aclose()


def _why_no_answer(error: BaseException) -> str:
    # The error's own text may quote what the receiver sent.
    cause: BaseException | None = error
    while cause and not isinstance(cause, ssl.SSLError):
        cause = cause.__cause__ or cause.__context__
    if isinstance(cause, ssl.SSLCertVerificationError):
        return "its TLS certificate is not trusted"
    if cause:
        return "TLS failed; does it speak https?"
    if isinstance(error, httpx.ConnectError):
        return "no connection could be made"
    return "the connection broke, or the answer was not HTTP"


def _judge(kind: str, request: httpx.Request, response: httpx.Response) -> Attempt:
    code = response.status_code
    if response.is_success:
        return Attempt()
    error = f"it answered {code} {httpx.codes.get_reason_phrase(code)}".strip()
    if 300 <= code < 400:
        error += "; redirects are not followed, so give the final URL"
    elif code in (401, 403):
        error += "; check the destination's key or URL"
    elif (code, kind, request.method) == (404, "phoenix", "POST"):
        error += "; Phoenix has no session with this id"
    elif (code, kind) == (429, "langfuse"):
        # Langfuse limits each kind of call on its own, and counts deletions by the day.
        limited = WITHDRAWN if request.method == "DELETE" else SCORE
        return Attempt(error, retry_after=_retry_after(response), limited_type=limited)
    is_outage = code in (401, 403, 429) or code >= 500
    return Attempt(error, code == 410, is_outage, _retry_after(response))


def _retry_after(response: httpx.Response) -> timedelta:
    text = response.headers.get("retry-after", "").strip()
    try:
        if text.isdigit():
            return timedelta(seconds=min(int(text), LONGEST_DELAY.total_seconds()))
        moment = parsedate_to_datetime(text)
        return min(moment.replace(tzinfo=moment.tzinfo or UTC) - now(), LONGEST_DELAY)
    except (ValueError, OverflowError):
        return timedelta()
