"""OTLP over HTTP. Its rules for types, codes and bodies differ from those of the other routes."""

from functools import partial
from typing import Any

from fastapi import Request, Response
from google.protobuf.json_format import MessageToDict
from google.protobuf.message import Message
from google.rpc.status_pb2 import Status
from opentelemetry.proto.collector.metrics.v1.metrics_service_pb2 import (
    ExportMetricsServiceResponse,
)

from fleet.core import limits
from fleet.core.errors import Exhausted, FleetError, Invalid, TooLarge
from fleet.http.routing import ApiRoute, Fleet, Json, Who, router
from fleet.ingest.bodies import expanded, expanded_json
from fleet.ingest.traces.spans import organisation_of_exporter
from sandbox.limits import MIB
from sandbox.sessions.parse import decode_json
from sandbox.sessions.spans.exports.otlp_protobuf import Signal, request_in

_PROTOBUF, _JSON = "application/x-protobuf", "application/json"
_BODY = {"required": True, "content": {_JSON: {"schema": {"type": "object"}}, _PROTOBUF: {}}}
# The numbers of google.rpc.Code, by HTTP status.
_RPC_CODES = {400: 3, 415: 3, 401: 16, 403: 7, 413: 8, 503: 14}
_INTERNAL = 13


class _OtlpRoute(ApiRoute):
    body_bytes = limits.SPAN_BODY_BYTES

    def refuse(self, request: Request, error: FleetError) -> Response:
        usual = super().refuse(request, error)
        code = 415 if error.reason == "unsupported_media_type" else usual.status_code
        if isinstance(error, Exhausted):
            code = 503  # Not every exporter retries a 429, and all of them retry this.
        status = Status(code=_RPC_CODES.get(code, _INTERNAL), message=str(error))
        response = _reply(request, status, code)
        for name in {"retry-after", "www-authenticate"} & {*usual.headers}:
            response.headers[name] = usual.headers[name]
        return response


routes = router("traces", _OtlpRoute)


@routes.post("/traces", openapi_extra={"requestBody": _BODY})
async def export_traces(fleet: Fleet, who: Who, request: Request) -> Response:
    """Take spans in protobuf or JSON: plain, gzip or zstd, up to 64 MiB. It needs events:write."""
    return await _export(fleet, who, request, "traces")


@routes.post("/logs", openapi_extra={"requestBody": _BODY})
async def export_logs(fleet: Fleet, who: Who, request: Request) -> Response:
    """Take log records, in the same forms as spans. It needs events:write, or feedback:write."""
    return await _export(fleet, who, request, "logs")


@routes.post("/metrics", openapi_extra={"requestBody": _BODY})
async def export_metrics(who: Who, request: Request) -> Response:
    """Answer with success and keep nothing, so exporters log no errors. It needs events:write."""
    who.require("events:write")
    async for _ in request.stream():
        pass  # An answer that came before the body's end could break the exporter's connection.
    return _reply(request, ExportMetricsServiceResponse(), 200)


async def _export(fleet: Fleet, who: Who, request: Request, signal: Signal) -> Response:
    organisation, media_type = organisation_of_exporter(who), _media_type(request)
    if media_type not in (_PROTOBUF, "application/protobuf", _JSON):
        raise Invalid("unsupported_media_type", f"Content-Type must be {_PROTOBUF} or {_JSON}")
    if request.headers.get("content-encoding", "").lower() not in ("", "identity", "gzip", "zstd"):
        raise Invalid("unsupported_media_type", "the compressions that are read are gzip and zstd")
    async with fleet.uploads.in_chunks(organisation, request.stream()) as body:
        rejected = await fleet.spans.add(who, partial(_decoded, body, media_type, signal))
    return _reply(request, rejected.response(signal), 200)


def _decoded(body: bytes, media_type: str, signal: Signal) -> Any:
    limit = limits.SPAN_BODY_BYTES
    message = f"a request may take {limit // MIB} MiB; have the exporter send smaller batches"
    too_large = TooLarge("body_too_large", message)
    if media_type != _JSON:
        return request_in(expanded(body, limit, too_large), signal)
    data = expanded_json(body, limit, too_large)
    return decode_json(data) if data else {}


def _media_type(request: Request) -> str:
    return request.headers.get("content-type", "").partition(";")[0].strip().lower()


def _reply(request: Request, message: Message, code: int) -> Response:
    if _media_type(request) == _JSON:
        return Json(MessageToDict(message), code)
    return Response(message.SerializeToString(), code, media_type=_PROTOBUF)
