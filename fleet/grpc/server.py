"""Listens for gRPC, with health checks and reflection."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

import grpc
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection, reflection_pb2
from opentelemetry.proto.collector.logs.v1 import logs_service_pb2
from opentelemetry.proto.collector.metrics.v1 import metrics_service_pb2
from opentelemetry.proto.collector.trace.v1 import trace_service_pb2

from evalfleet.v1 import (
    agreement_pb2,
    alerts_pb2,
    audit_pb2,
    authoring_pb2,
    backfills_pb2,
    evals_pb2,
    events_pb2,
    feedback_pb2,
    keys_pb2,
    masking_pb2,
    members_pb2,
    results_pb2,
    sessions_pb2,
)
from fleet.app.services import Services
from fleet.core import limits
from fleet.core.access import Caller
from fleet.core.background import repeat, running
from fleet.core.errors import CannotStart
from fleet.grpc.agreement import AgreementServicer
from fleet.grpc.alerts import AlertServicer
from fleet.grpc.audit import AuditServicer
from fleet.grpc.authoring.servicer import AuthoringServicer
from fleet.grpc.backfills import BackfillServicer
from fleet.grpc.evals import EvalServicer
from fleet.grpc.events import EventServicer
from fleet.grpc.feedback import FeedbackServicer
from fleet.grpc.handlers import handlers
from fleet.grpc.keys import KeyServicer
from fleet.grpc.masking import MaskingServicer
from fleet.grpc.members import MemberServicer
from fleet.grpc.results import ResultServicer
from fleet.grpc.sessions import SessionServicer
from fleet.grpc.traces import MetricsServicer, TraceServicer

_OPTIONS = [
    ("grpc.max_receive_message_length", limits.MESSAGE_BYTES),
    ("grpc.so_reuseport", 0),  # or a second server would silently share the port
    ("grpc.keepalive_time_ms", 60_000),
    ("grpc.http2.min_ping_interval_without_data_ms", 10_000),
    ("grpc.max_concurrent_streams", 1000),
]
_GRACE_SECONDS = 2


class _ReflectionServicer:
    def __init__(self, names: list[str]) -> None:
        self._servicer = reflection.aio.ReflectionServicer(names)

    def ServerReflectionInfo(self, _: Caller, requests: AsyncIterator[tuple[Caller, Any]]) -> Any:
        return self._servicer.ServerReflectionInfo((each async for _, each in requests), None)


@asynccontextmanager
async def listening(services: Services) -> AsyncIterator[str]:
    """Serve for the length of the block. Give the address, with the port that it really has."""
    servicers: dict[Any, object] = {
        evals_pb2: EvalServicer(services),
        sessions_pb2: SessionServicer(services),
        results_pb2: ResultServicer(services),
        agreement_pb2: AgreementServicer(services),
        backfills_pb2: BackfillServicer(services),
        authoring_pb2: AuthoringServicer(services),
        events_pb2: EventServicer(services),
        feedback_pb2: FeedbackServicer(services),
        trace_service_pb2: TraceServicer(services.spans, "traces"),
        logs_service_pb2: TraceServicer(services.spans, "logs"),
        metrics_service_pb2: MetricsServicer(),
        alerts_pb2: AlertServicer(services),
        masking_pb2: MaskingServicer(services),
        keys_pb2: KeyServicer(services),
        members_pb2: MemberServicer(services),
        audit_pb2: AuditServicer(services),
    }
    names = [
        s.full_name for module in servicers for s in module.DESCRIPTOR.services_by_name.values()
    ]
    servicers[reflection_pb2] = _ReflectionServicer(
        [*names, health.SERVICE_NAME, reflection.SERVICE_NAME]
    )
    server = grpc.aio.server(
        options=_OPTIONS,
        handlers=[
            handlers(services, service, servicer)
            for module, servicer in servicers.items()
            for service in module.DESCRIPTOR.services_by_name.values()
        ],
    )
    health_servicer = health.aio.HealthServicer()
    health_pb2_grpc.add_HealthServicer_to_server(health_servicer, server)
    reported = None

    async def report_health() -> None:
        nonlocal reported
        status = health_pb2.HealthCheckResponse
        if reported != (
            current := status.NOT_SERVING if services.readiness.fault else status.SERVING
        ):
            reported = current
            for name in ("", *names):
                await health_servicer.set(name, current)

    address = _bind(server, services)
    await report_health()
    await server.start()
    try:
        async with running(repeat(report_health, 0.2)):
            yield address
    finally:
        await server.stop(_GRACE_SECONDS)


def _bind(server: grpc.aio.Server, services: Services) -> str:
    settings = services.settings
    try:
        if settings.tls_cert and settings.tls_key:
            pair = settings.tls_key.read_bytes(), settings.tls_cert.read_bytes()
            port = server.add_secure_port(settings.grpc, grpc.ssl_server_credentials([pair]))
        else:
            port = server.add_insecure_port(settings.grpc)
    except RuntimeError:
        message = f"cannot listen on {settings.grpc}; if it is in use, choose another with --grpc"
        raise CannotStart(message) from None
    return f"{settings.grpc.rpartition(':')[0]}:{port}"
