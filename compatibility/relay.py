"""Passes an agent's OTLP on to the server unchanged, and keeps a copy as JSON Lines."""

import base64
import gzip
import json
import sys
from pathlib import Path
from typing import Any

import httpx
from fastapi import Request, Response
from google.protobuf.json_format import MessageToDict
from opentelemetry.proto.logs.v1.logs_pb2 import LogsData
from opentelemetry.proto.trace.v1.trace_pb2 import TracesData

_SIGNALS: dict[str, type[TracesData | LogsData]] = {"traces": TracesData, "logs": LogsData}
_PASSED_ON = ("authorization", "content-type", "content-encoding")
_IDS = ("traceId", "spanId", "parentSpanId")


class Relay:
    """Writes `traces.jsonl` and `logs.jsonl` into `folder`, with one request a line."""

    def __init__(self, server_url: str, folder: Path) -> None:
        self._server_url = server_url
        self._folder = folder
        self._told: set[tuple[str, int]] = set()

    async def answer(self, request: Request) -> Response:
        body, signal = await request.body(), request.url.path.removeprefix("/v1/")
        if signal in _SIGNALS:
            with (self._folder / f"{signal}.jsonl").open("a") as file:
                print(json.dumps(_as_json(request, body, signal)), file=file)
        headers = {name: request.headers[name] for name in _PASSED_ON if name in request.headers}
        async with httpx.AsyncClient(
            base_url=self._server_url, trust_env=False, timeout=60
        ) as http:
            reply = await http.post(request.url.path, content=body, headers=headers)
        if reply.is_error and (refusal := (request.url.path, reply.status_code)) not in self._told:
            self._told.add(refusal)
            print(
                f"The server answered {reply.status_code} to {request.url.path}.", file=sys.stderr
            )
        return Response(
            reply.content, reply.status_code, media_type=reply.headers.get("content-type")
        )


def replay(folder: Path, server_url: str, key: str) -> None:
    """Send what a relay kept to a server again."""
    headers = {"authorization": f"Bearer {key}", "content-type": "application/json"}
    with httpx.Client(base_url=server_url, headers=headers, trust_env=False, timeout=60) as http:
        for path in sorted(folder.glob("*.jsonl")):
            for line in path.read_bytes().splitlines():
                http.post(f"/v1/{path.stem}", content=line)


def _as_json(request: Request, body: bytes, signal: str) -> Any:
    if request.headers.get("content-encoding") == "gzip":
        body = gzip.decompress(body)
    if "json" in request.headers["content-type"]:
        return json.loads(body)
    message = _SIGNALS[signal].FromString(body)
    return _with_hex_ids(MessageToDict(message, use_integers_for_enums=True))


def _with_hex_ids(value: Any) -> Any:
    """OTLP's JSON has ids in hex, where protobuf's own has base64."""
    if isinstance(value, list):
        return [_with_hex_ids(item) for item in value]
    if isinstance(value, dict):
        return {
            key: base64.b64decode(item).hex() if key in _IDS else _with_hex_ids(item)
            for key, item in value.items()
        }
    return value
