"""A model that follows a script, and keeps the ledger of what it said."""

import asyncio
import json
from pathlib import Path
from typing import Any

from fastapi import Request, Response

from compatibility.providers import BY_PATH_ENDING, WRITE_TO_A_CACHE, Answer
from compatibility.scripts import FINAL_REPLY, QUESTIONS, TASK, Script

# A sub-agent that runs beside its lead lets the lead go first, so that the calls have one order.
_HEAD_START_SECONDS = 2


class OffScript(Exception):
    """The agent did not do what its script says, so the run tells nothing about evalfleet."""


class StandIn:
    """Answers as any provider. Each request is written to `log`, for whoever mends a script."""

    def __init__(self, script: Script, log: Path) -> None:
        self._lead, self._sub_agent = list(script.lead), list(script.sub_agent)
        self._log = log
        self._answers: list[Answer] = []
        self._extra_requests = 0
        self._streamed = False

    async def answer(self, request: Request) -> Response:
        path, text = request.url.path, (await request.body()).decode()
        provider = next((p for end, p in BY_PATH_ENDING.items() if path.endswith(end)), None)
        if provider is None:
            return Response(status_code=404)
        body = json.loads(text)
        with self._log.open("a") as log:
            print(json.dumps({"path": path, "body": body}), file=log)
        is_sub_agent = TASK in text and QUESTIONS[1] not in text
        replies = self._sub_agent if is_sub_agent else self._lead
        if is_sub_agent and replies and replies[0].call:
            await asyncio.sleep(_HEAD_START_SECONDS)
        if not replies:
            self._extra_requests += 1
            return Response("The script has ended.", status_code=400)
        # Every count differs, so that a part that is lost or added twice changes the sum.
        number = len(self._answers) + 1
        answer = Answer(
            replies.pop(0),
            number,
            model=body.get("model", "stand-in"),
            input=3000 + 101 * number,
            cached=1000 + 13 * number,
            cache_write=200 + 7 * number if provider in WRITE_TO_A_CACHE else 0,
            output=60 + 3 * number,
            thinking=20 + number,
        )
        self._answers.append(answer)
        streamed = bool(body.get("stream")) or "stream" in path
        self._streamed |= streamed
        response = provider(answer, streamed)
        response.headers["request-id"] = response.headers["x-request-id"] = f"req_{number}"
        return response

    def ledger(self, session_id: str) -> dict[str, Any]:
        """Return the true value of each fact, or raise OffScript."""
        answers = self._answers
        calls = [answer.reply.call for answer in answers if answer.reply.call]
        if left := len(self._lead) + len(self._sub_agent):
            raise OffScript(f"{left} replies of the script were never asked for")
        if self._extra_requests:
            raise OffScript(f"{self._extra_requests} requests came after the script's end")
        if not self._streamed:
            raise OffScript("no reply was streamed")
        requests = self._log.read_text()
        for call in calls:
            if call.shows not in requests:
                raise OffScript(f"the output of {call.name} never reached the model")
        return {
            "session": session_id,
            "tool_calls": [call.name for call in calls],
            "arguments": [call.arguments for call in calls],
            "outputs": [call.shows for call in calls],
            "failures": [call.fails for call in calls],
            "model_calls": len(answers),
            "tokens": [sum(a.input for a in answers), sum(a.output for a in answers)],
            "cached_tokens": [[answer.cached, answer.cache_write] for answer in answers],
            "user_messages": list(QUESTIONS),
            "final_reply": FINAL_REPLY,
        }
