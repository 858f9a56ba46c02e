"""The metrics that are read off the jails and the database when Prometheus asks."""

from collections import Counter as Tally
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from prometheus_client import ProcessCollector
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric

from fleet.core.clock import now
from fleet.core.errors import FleetError
from fleet.core.metrics import Metrics
from fleet.store.database import Database
from fleet.store.evals import jobs
from sandbox.jail.pool import JailPool


def add_gauges(metrics: Metrics, database: Database, pool: JailPool) -> None:
    """Register them, and those of the process itself."""
    metrics.registry.register(_Gauges(database, pool))
    ProcessCollector(registry=metrics.registry)


@dataclass(eq=False)
class _Gauges:
    _database: Database
    _pool: JailPool

    def collect(self) -> Iterator[Metric]:
        pool = self._pool
        yield CounterMetricFamily("evalfleet_jail_starts", "Jails started.", pool.starts)
        yield CounterMetricFamily(
            "evalfleet_jail_failures", "Jails that failed to start.", pool.start_failures
        )
        yield GaugeMetricFamily("evalfleet_jails_ready", "Jails started ahead.", pool.ready)
        with suppress(FleetError):  # the rest matters most when the database is down
            yield from self._backlog()

    def _backlog(self) -> Iterator[Metric]:
        counts: Tally[str] = Tally()
        ages = {"live": 0.0, "history": 0.0}
        with self._database.transaction(writes=False) as conn:
            for lane, count in jobs.backlog_by_lane(conn).items():
                counts[lane.name] += count
                if oldest := jobs.oldest_in_lane(conn, lane):
                    ages[lane.name] = max(ages[lane.name], (now() - oldest).total_seconds())
        for name, text, values in (
            ("backlog_jobs", "Unfinished hosted jobs in the whole fleet.", counts),
            ("backlog_age_seconds", "Age of the oldest unfinished hosted job.", ages),
        ):
            gauge = GaugeMetricFamily(f"evalfleet_{name}", text, labels=["lane"])
            for lane_name in ages:
                gauge.add_metric([lane_name], values[lane_name])
            yield gauge
