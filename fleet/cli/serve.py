"""Implements `serve` and `worker`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from fleet.cli.options import Isolation
from fleet.cli.output.terminal import Exit, fail
from fleet.core.errors import CannotStart, FleetError


def _option(metavar: str, text: str) -> Any:
    return typer.Option(metavar=metavar, help=text)


DatabaseUrl = Annotated[str | None, _option("URL", "postgresql://…, to share work among hosts.")]
Metrics = Annotated[str | None, _option("HOST:PORT", "Serve /metrics and /ready here, keyless.")]
Jails = Annotated[int | None, _option("N", "Runs at once. Default: the cores, at least 2.")]


def serve(
    data: Annotated[
        Path | None, _option("DIR", "The data folder. Default: evalfleet-data.")
    ] = None,
    database_url: DatabaseUrl = None,
    grpc: Annotated[str | None, _option("HOST:PORT", "Default: 127.0.0.1:50051.")] = None,
    http: Annotated[str | None, _option("HOST:PORT", "Default: 127.0.0.1:8080.")] = None,
    metrics: Metrics = None,
    tls_cert: Annotated[Path | None, _option("FILE", "A PEM certificate chain.")] = None,
    tls_key: Annotated[Path | None, _option("FILE", "Its private key.")] = None,
    public_url: Annotated[
        str | None, _option("URL", "Where people reach the pages, if that is through a proxy.")
    ] = None,
    isolation: Isolation = None,
    jails: Jails = None,
    max_backlog: Annotated[
        int | None, _option("N", "Waiting sessions an organisation may have. Default: 100000.")
    ] = None,
    retention_days: Annotated[
        float | None, _option("DAYS", "Delete sessions' events after this long. Results stay.")
    ] = None,
    result_retention_days: Annotated[
        float | None, _option("DAYS", "Delete evaluations this long after they were completed.")
    ] = None,
    inactivity_seconds: Annotated[
        float | None, _option("SECONDS", "Score a session that is silent this long, with no end.")
    ] = None,
) -> None:
    """Start a server, which also does jobs.

    Each flag can be set by its variable instead: `--max-backlog` by EVALFLEET_MAX_BACKLOG. The
    operator's key is EVALFLEET_ADMIN_KEY, or else admin.key in the data folder.
    """
    _start(locals(), with_apis=True)


def worker(
    database_url: DatabaseUrl = None,
    metrics: Metrics = None,
    isolation: Isolation = None,
    jails: Jails = None,
) -> None:
    """Do jobs from a PostgreSQL database that a server fills."""
    _start(locals(), with_apis=False)


def _start(flags: dict[str, Any], *, with_apis: bool) -> None:
    from fleet.app.settings import Settings, load

    try:
        settings = load(Settings, **flags)
        if not (with_apis or settings.database_url):
            raise CannotStart("a worker needs --database-url; on SQLite the server does all jobs")
        # These take seconds to load, for which a wrong setting need not wait.
        import uvloop

        from fleet.app import process
        from fleet.cli.listeners import open_listeners, open_metrics

        listen = open_listeners if with_apis else open_metrics
        uvloop.run(process.run(settings, listen, with_keys=with_apis))
    except (CannotStart, FleetError) as error:
        fail(Exit.BAD_INPUT, error)
