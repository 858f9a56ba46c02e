"""Puts a server's HTTP app together."""

from importlib.metadata import version

from fastapi import FastAPI

from fleet.app.services import Services
from fleet.http import (
    agreement,
    alerts,
    audit,
    contract,
    dashboards,
    events,
    feedback,
    findings,
    results,
    sessions,
    submitting,
    traces,
    workers,
)
from fleet.http.operations import probes


def api_app(services: Services) -> FastAPI:
    """Return the app with every route of the API."""
    # The interactive docs pages would load their scripts from another host.
    app = FastAPI(title="evalfleet", version=version("evalfleet"), docs_url=None, redoc_url=None)
    app.state.services = services
    app.include_router(probes(services, with_cause=False))
    app.include_router(contract.routes)
    for routes in events.routes, results.routes:
        app.include_router(routes, prefix="/v1")
        app.include_router(routes, include_in_schema=False)
    app.include_router(workers.routes, prefix="/v1/evaluator")
    app.include_router(submitting.routes, prefix="/v1")
    for module in sessions, traces, feedback, findings, agreement, dashboards, alerts, audit:
        app.include_router(module.routes, prefix="/v1")
    return app
