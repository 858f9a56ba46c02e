"""Makes the HTTP calls to an outside evaluator, and reads its answers."""

import asyncio
import json
from collections.abc import AsyncIterator
from dataclasses import dataclass
from urllib.parse import quote

import httpx
from pydantic import ValidationError

from fleet.core.errors import TooLarge
from fleet.core.uploads import Uploads
from fleet.records.jobs import Job
from fleet.scorers.evaluator_messages import ANSWERS, Answer, Failed, Pending
from fleet.scorers.evaluator_settings import EvaluatorSettings
from fleet.store.database import Database
from fleet.store.sessions import revisions
from sandbox.limits import MIB

_ANSWER_BYTES = 10 * MIB
_PLACES = "(the outside evaluator)"  # Its large answers wait for each other, as uploads do.


@dataclass(frozen=True)
class FailedCall:
    """Describes a failed call that is worth another try."""

    text: str
    retry_after: float = 0
    unreachable: bool = False  # No connection was made, so the session cannot be the cause.
    is_outage: bool = False  # The evaluator is down for every session.


class EvaluatorCalls:
    """Holds the connections to the evaluator."""

    def __init__(self, settings: EvaluatorSettings, database: Database, uploads: Uploads) -> None:
        self._database = database
        self._uploads = uploads
        self.timeout = settings.request_timeout_ms / 1000
        token = settings.token and settings.token.get_secret_value()
        self.client = httpx.AsyncClient(
            base_url=str(settings.endpoint),
            headers={"authorization": f"Bearer {token}"} if token else {},
            timeout=None,  # its own is for each read; `call` limits the whole
            limits=httpx.Limits(max_connections=None),
        )

    async def ask(self, job: Job) -> Answer | FailedCall:
        """Send a job's session, or poll for it if the evaluator has taken it already."""
        if polled := job.notes.get("job_id"):
            escaped = quote(polled, safe="")
            body = await self.call(
                "GET", f"evaluate/{escaped if escaped.strip('.') else escaped.replace('.', '%2E')}"
            )
        elif document := await self._database.read(revisions.document, job.revision_row):
            body = await self.call("POST", "evaluate", document)
        else:
            return Failed(status="error", error="the session is past the retention period")
        if not isinstance(body, bytes):
            return body
        try:
            answer = ANSWERS.validate_python(await asyncio.to_thread(json.loads, body))
            if polled or not isinstance(answer, Pending) or answer.job_id:
                return answer
            why = "job_id is missing"
        except ValidationError as error:
            first = error.errors()[0]
            why = f"{'.'.join(map(str, first['loc'][1:])) or 'status'}: {first['msg']}"
        except (ValueError, RecursionError):
            why = "it is not JSON"
        return Failed(status="error", error=f"the evaluator's answer is malformed ({why})")

    async def call(
        self, method: str, path: str, body: bytes | None = None
    ) -> bytes | Failed | FailedCall:
        """Make one call, and return the body of its answer or why there is none."""
        headers = {"content-type": "application/json"} if body else {}
        try:
            async with (
                asyncio.timeout(self.timeout),
                self.client.stream(method, path, content=body, headers=headers) as response,
            ):
                said = f"the evaluator answered with HTTP {response.status_code}"
                if response.status_code == 429 or response.status_code >= 500:
                    wait = response.headers.get("retry-after", "")
                    return FailedCall(said, float(wait) if wait.isascii() and wait.isdigit() else 0)
                if not response.is_success:
                    return Failed(status="error", error=said)
                async with self._uploads.in_chunks(_PLACES, _limited(response)) as data:
                    return data
        except TooLarge as error:
            return Failed(status="error", error=str(error))
        except TimeoutError:
            return FailedCall(f"the evaluator gave no answer in {self.timeout:g} s")
        except httpx.HTTPError as error:
            said = f"the evaluator cannot be reached ({type(error).__name__})"
            return FailedCall(said, unreachable=isinstance(error, httpx.ConnectError))


async def _limited(response: httpx.Response) -> AsyncIterator[bytes]:
    size = 0
    async for chunk in response.aiter_bytes():
        if (size := size + len(chunk)) > _ANSWER_BYTES:
            raise TooLarge("answer_too_large", "the evaluator's answer is past 10 MiB")
        yield chunk
