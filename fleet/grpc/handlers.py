"""Checks each call's key, turns its errors into statuses, and counts it.

Handlers are made from a service's descriptor, so no method can be left out. Each takes
the caller and the request; in place of a stream of requests, an iterator of such pairs. Each
returns a `Reply`, or yields a stream of them.
"""

import asyncio
import time
from collections.abc import AsyncGenerator, AsyncIterator, Callable
from contextlib import aclosing
from dataclasses import dataclass
from typing import Any

import grpc
from google.protobuf.descriptor import MethodDescriptor, ServiceDescriptor
from google.protobuf.message import DecodeError, Message
from google.protobuf.message_factory import GetMessageClass

from fleet.app.services import Services
from fleet.core import limits, logs
from fleet.core.access import Caller
from fleet.core.errors import FleetError, Invalid
from fleet.core.paging import Page
from fleet.core.uploads import SMALL_BYTES
from fleet.grpc.messages import message_from
from fleet.grpc.status import code_of, status_of
from fleet.ingest.bodies import refusing_too_many_parts
from sandbox.sessions.spans.exports.otlp_limits import check_protobuf

# What a method's response is made of: a record or a dict of fields, as `message_from` takes them; a
# `Page`, whose items go into the first field; None for an empty response; or the message itself.
type Reply = object
type _Context = grpc.aio.ServicerContext[bytes, bytes]

_UPLOADS = "SubmitSession", "SubmitSessions", "ScoreSession", "AddEvents", "AddFeedback", "Export"


@dataclass
class Servicer:
    """Is the base of the classes that answer each RPC of a service by the method of its name."""

    fleet: Services


def handlers(
    services: Services, service: ServiceDescriptor, servicer: object
) -> grpc.GenericRpcHandler:
    """Return the handlers of all of a service's methods, which the servicer's methods answer."""
    # On the wire every call is a stream. Treating it so lets a key be refused before gRPC has
    # taken in a 25 MiB request.
    by_name: dict[str, grpc.RpcMethodHandler[bytes, bytes]] = {
        method.name: grpc.stream_stream_rpc_method_handler(
            _guarded(services, method, getattr(servicer, method.name))
        )
        for method in service.methods
    }
    return grpc.method_handlers_generic_handler(service.full_name, by_name)


def _guarded(services: Services, method: MethodDescriptor, answer: Callable[..., Any]) -> Any:
    # gRPC's iterator of requests, and the exception of an abort, both end in reference cycles. A
    # request that either could reach would stay in memory until the collector next came round.
    async def handle(_: AsyncIterator[bytes], context: _Context) -> None:
        started = time.perf_counter()
        code, refusal = grpc.StatusCode.CANCELLED, None
        try:
            try:
                await _answer(services, method, answer, context)
            except (FleetError, grpc.aio.BaseError):
                raise
            except Exception:
                logs.exception("a call failed", method=method.name)
                raise FleetError("internal", "the server failed; its log says where") from None
            code = grpc.StatusCode.OK
        except FleetError as error:
            code, refusal = code_of(error), status_of(error)
        except grpc.aio.BaseError:  # the caller has gone
            raise asyncio.CancelledError from None
        finally:
            services.metrics.rpcs.labels(method.name, code.name).inc()
            services.metrics.rpc_seconds.labels(method.name).observe(time.perf_counter() - started)
        if refusal:
            await context.abort_with_status(refusal)

    return handle


async def _answer(
    services: Services, method: MethodDescriptor, answer: Callable[..., Any], context: _Context
) -> None:
    header = str(dict(iter(context.invocation_metadata() or ())).get("authorization", ""))
    caller = await services.keys.authenticate(header)

    async def next_message() -> bytes | None:
        return data if isinstance(data := await context.read(), bytes) else None

    async def each_request() -> AsyncGenerator[tuple[Caller, Any]]:
        may_be_large = method.name in _UPLOADS
        while True:
            async with services.uploads.whole(
                caller.organisation, next_message, may_be_large=may_be_large, seconds=None
            ) as data:
                if data is None:
                    return
                may_be_large = len(data) > SMALL_BYTES
                await services.rates.pace(caller.organisation)
                # A stream may outlast its key.
                yield await services.keys.authenticate(header), _parsed(method, data)

    async def send(reply: Any) -> None:
        if not method.server_streaming:
            await context.write(_serialized(method, await reply))
            return
        async with aclosing(reply) as responses:
            async for response in responses:
                await context.write(_serialized(method, response))

    with services.rates.call(caller.organisation):
        if method.client_streaming:
            async with aclosing(each_request()) as requests:
                await send(answer(caller, requests))
        elif method.name in _UPLOADS:
            async with services.uploads.whole(caller.organisation, next_message) as data:
                await send(answer(caller, _parsed(method, data)))
        else:
            await send(answer(caller, _parsed(method, await next_message())))


def _serialized(method: MethodDescriptor, reply: Reply) -> bytes:
    kind = GetMessageClass(method.output_type)
    if isinstance(reply, Page):
        items = {method.output_type.fields[0].name: reply.items}
        reply = message_from(kind, reply, **items, next_page_token=reply.next_token)
    elif not isinstance(reply, Message):
        reply = message_from(kind, {} if reply is None else reply)
    return reply.SerializeToString()


def _parsed(method: MethodDescriptor, data: bytes | None) -> Any:
    if data is None:
        raise Invalid("invalid_message", "the call ended without its request")
    if method.name == "Export":
        return data  # Spans are counted before they are parsed, and both happen in a thread.
    with refusing_too_many_parts():
        check_protobuf(data, method.input_type, limits.FORM_VALUES, limits.FORM_VALUES)
    try:
        return GetMessageClass(method.input_type).FromString(data)
    except DecodeError:
        message = f"the request is not a {method.input_type.full_name}"
        raise Invalid("invalid_message", message) from None
