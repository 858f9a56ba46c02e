"""Reading results with 100,000 stored runs, and with 1,000,000.

python -m benchmarks.stored_results [POSTGRESQL_URL]     (an empty database; without one, SQLite)

The rows are made up and written straight into the tables. A real server then answers over HTTP.
"""

import asyncio
import random
import re
import sys
import tempfile
from dataclasses import replace
from datetime import timedelta
from itertools import batched
from pathlib import Path
from typing import Any

import httpx
import sqlalchemy as sa

from benchmarks.side_by_side import median_ms, row, timed
from examples.launch import Process
from fleet.alerts import readings
from fleet.alerts.rules import Rule
from fleet.core.access import OPERATOR
from fleet.core.clock import EPOCH, MICROSECOND, now
from fleet.records.causes import Causes
from fleet.records.feedback import Drawn, NewFeedback
from fleet.records.listings import PagePosition
from fleet.results.agreements import Agreements, Question
from fleet.results.boards import Boards
from fleet.results.dashboards import View
from fleet.results.links import Period, Site
from fleet.results.listings import Results
from fleet.scheduling.completions import Completions
from fleet.store.database import Connection, Database, open_postgres, open_sqlite
from fleet.store.feedback import feedback
from fleet.store.migrate import migrate
from fleet.store.scores import roll_up_upkeep
from fleet.store.sessions import session_listing
from sandbox.sessions.model import json_bytes

_KEYS = [f"e{number}" for number in range(10)]
_TIMES = """started_at ended_at arrived_at created_at completed_at deployed_at updated_at first_ts
    last_ts""".split()
_ZEROS = "last_batch ended_batch revision_batch event_count event_bytes".split()
_START = (now() - timedelta(days=30) - EPOCH) // MICROSECOND
_CURRENT = "latest_per_session=true&by_session_end=true"
_QUERIES = {
    "a page of evaluations": "/evaluations",
    "a page from the middle": f"/evaluations?cursor=5000_{_START + 20_000_000 * 5000}",
    "a page by agent and score": "/evaluations?agent_id=a1&score_filters=e0:..0.2",
    "a page of each session's latest": "/evaluations?latest_per_session=true",
    "one session's evaluations": "/evaluations?session_id=s77",
    "an aggregate of one key": "/evaluations/aggregate?keys=e0&latest_per_session=false",
    "an aggregate of all ten keys": "/evaluations/aggregate?latest_per_session=false",
    "… of the current scores": f"/evaluations/aggregate?{_CURRENT}",
    "… and with median=false": f"/evaluations/aggregate?{_CURRENT}&median=false",
    "a page of one cause's sessions": "/v1/sessions?cause=e0:cause 1",
}


def fill(conn: Connection, numbers: range) -> None:
    """Write sessions with ten runs each into whichever tables the database has so far."""
    found = sa.MetaData()
    found.reflect(conn)
    for some in batched(numbers, 2000):
        sessions = [_session(n) for n in some]
        runs = [each | _run(each["id"], n) for each in sessions for n in range(len(_KEYS))]
        versions = [sessions[0] | _run(0, n) | {"id": n + 1} for n in range(len(_KEYS))]
        rows = {"eval_versions": versions if some[0] == 1 else []}
        rows |= dict.fromkeys(("sessions", "revisions", "evaluations", "event_batches"), sessions)
        rows["attributes"] = [each | _release(each["id"]) for each in sessions]
        rows |= dict.fromkeys(("runs", "scores", "current_runs", "current_scores"), runs)
        causes = [run | cause for run in runs for cause in _causes(run)]
        rows |= dict.fromkeys(("causes", "current_causes"), causes)
        for name, values in rows.items():
            if values and name in found.tables:
                conn.execute(found.tables[name].insert(), values)
    if conn.dialect.name == "postgresql":
        conn.exec_driver_sql("ANALYZE")  # as autovacuum would have by now


def _session(n: int) -> dict[str, Any]:
    facts: dict[str, Any] = dict.fromkeys(_TIMES, _START + 20_000_000 * n)
    facts |= dict.fromkeys(("id", "session_row", "revision_row", "evaluation_row"), n)
    facts |= dict.fromkeys(_ZEROS, 0)
    facts |= {"organisation": "default", "session_id": f"s{n}", "agent_id": f"a{n % 5}"}
    facts |= {"environment": "production", "revision": "r", "evaluation_id": str(n), "tags": ""}
    return facts | {"cause": "arrival", "outcome": 3, "origin": "managed"}


def _release(n: int) -> dict[str, Any]:
    """Two releases are live at any time, and a new one comes about every two days."""
    return {"name": "release", "value": f"1.{n // 9000 + n % 2}", "is_trait": False, "place": 0}


def _run(session: int, place: int) -> dict[str, Any]:
    key, value, row = _KEYS[place], random.random(), session * len(_KEYS) + place
    kind, unit = ("metric", "ms") if place % 3 == 2 else ("score", "")
    result = {"result_key": key, "result_kind": kind, "numeric_value": value, "unit": unit}
    result |= {"bool_value": value >= 0.1} if place == 0 else {}
    facts = {"id": row, "run_row": row, "key": key, "eval_key": key, "kind": kind, "unit": unit}
    facts |= {"eval_version": "1", "version": "1", "status": "succeeded", "duration_ms": 1}
    facts |= {"results": json_bytes([result]).decode(), "value": value}
    facts |= {"not_passed": result.get("bool_value") is False}
    facts |= dict.fromkeys(("code", "checksum", "name", "search_text"), "0")
    return facts | {"result": kind, "labels": "[]", "portable": True, "enabled": False}


def _causes(run: dict[str, Any]) -> list[dict[str, Any]]:
    """Four of the evals each find one of five causes in a third of the sessions."""
    session, place = run["session_row"], _KEYS.index(run["eval_key"])
    if place >= 4 or (session + place) % 3:
        return []
    return [{"category": f"cause {session // 7 % 5}", "findings": 1 + session % 2}]


def _measure(folder: Path, flags: list[str], evaluations: int) -> dict[str, float]:
    with Process(folder, *flags) as server:
        headers = {"authorization": f"Bearer {server.key}"}
        http = httpx.Client(base_url=server.started["http"], headers=headers, timeout=600)

        def milliseconds(query: str) -> float:
            times = 1 if "aggregate" in query and "median" not in query else 15
            return median_ms(lambda _: http.get(query).raise_for_status(), times, pause=0)

        found = {name: milliseconds(query) for name, query in _QUERIES.items()}
        total = http.get("/evaluations/aggregate?keys=e0").json()["score_stats"][0]["count"]
        if total != evaluations:
            sys.exit(f"the aggregate counted {total}")
        peak = re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{server.child.pid}/status").read_text())
    return found | {"the server's peak memory": int(peak[0]) / 1024}


def _roll_up(database: Database) -> dict[str, float]:
    def work() -> None:
        with database.transaction(writes=True) as conn:
            for hour in roll_up_upkeep.stale(conn):
                if fresh := roll_up_upkeep.work_out(conn, hour):
                    roll_up_upkeep.store(conn, fresh)
            conn.exec_driver_sql("ANALYZE" if database.conninfo else "SELECT 1")

    return {"rolling up the new hours, once": 1000 * timed(work)[0]}


def _watch(database: Database, evaluations: int) -> dict[str, float]:
    """Time what a dashboard and an alert ask for. Both edges of the window cut an hour in two."""
    since = EPOCH + MICROSECOND * (_START + 20_000_000 * 100)
    until = EPOCH + MICROSECOND * (_START + 20_000_000 * (evaluations - 100))
    results = Results(database, Completions(database, lambda: None))
    boards = Boards(database, results)
    minutes = (until - since) // timedelta(minutes=1)
    rule = Rule(name="drop", key="e0", below=0.4, window_minutes=minutes)

    def board(agent_id: str = "", group_by: str = "") -> int:
        view = View(name="all", featured_keys=_KEYS, group_by=group_by)
        view = view.model_copy(update={"agent_id": agent_id})
        found = asyncio.run(boards.board(OPERATOR, view, Period(since=since, until=until)))
        return found.trends[0].card.scored.number

    wanted = replace(View(name="all").wanted(since, until), only_completed=True)

    def panel(group_by: str = "") -> Causes:
        return asyncio.run(results.causes(OPERATOR, wanted, group_by=group_by))

    def click() -> int:
        with database.transaction(writes=False) as conn:
            behind = commonest.behind(wanted)
            return session_listing.numbered_page(conn, "default", behind, PagePosition()).total

    def check() -> int:
        with database.transaction(writes=False) as conn:
            return readings.read(conn, "default", rule, until, Site(), was_firing=False)[0].count

    commonest = panel().findings[0]
    if click() != commonest.sessions:
        sys.exit("a cause's sessions are not those that it counts")
    if (board(), check()) != (evaluations - 199, minutes * 3 + 1):
        sys.exit("the counts are wrong")
    return {
        "a dashboard of ten keys": median_ms(lambda _: board(), 15, pause=0),
        "… for one agent": median_ms(lambda _: board("a1"), 15, pause=0),
        "… with releases side by side": median_ms(lambda _: board("", "release"), 15, pause=0),
        "… with agents side by side": median_ms(lambda _: board("", "agent"), 15, pause=0),
        "the panel of causes": median_ms(lambda _: panel(), 15, pause=0),
        "… by release": median_ms(lambda _: panel("release"), 15, pause=0),
        "a click on a cause, with its total": median_ms(lambda _: click(), 15, pause=0),
        "an alert's check": median_ms(lambda _: check(), 15, pause=0),
    }


def _agree(database: Database, evaluations: int) -> dict[str, float]:
    """Time agreement with 500 reviews. Those of an earlier version need each session's runs."""
    found = {}
    for title, version in ("agreement with 500 reviews", "1"), ("… of an earlier version", "0"):
        drawn, question = Drawn("e0", version, flagged=False), Question("e0", "verdict")
        said = [NewFeedback(f"s{n}", "verdict", n % 9 > 0, drawn=drawn) for n in range(1, 501)]
        with database.transaction(writes=True) as conn:
            feedback.add(conn, OPERATOR, said)

        def ask(_: object, question: Question = question) -> int:
            return asyncio.run(Agreements(database).of(OPERATOR, question)).reviewed

        if ask(None) != min(500, evaluations):
            sys.exit("agreement has not counted every review")
        found[title] = median_ms(ask, 15, pause=0)
    return found


def main() -> None:
    """Measure at both sizes, and print them side by side."""
    url, measured, stored = "".join(sys.argv[1:]), [], 0
    with tempfile.TemporaryDirectory() as name:
        for evaluations in 10_000, 100_000:
            with open_postgres(url) if url else open_sqlite(Path(name, "data")) as database:
                migrate(database)
                with database.transaction(writes=True) as conn:
                    fill(conn, range(stored + 1, (stored := evaluations) + 1))
                watched = _roll_up(database) | _watch(database, evaluations)
                watched |= _agree(database, evaluations)
            flags = ["--database-url", url] if url else []
            measured.append(watched | _measure(Path(name), flags, evaluations))
    row("stored runs", "100,000", "1,000,000")
    for what, small in measured[0].items():
        unit, big = "MiB" if "memory" in what else "ms", measured[1][what]
        row(what, f"{small:,.0f} {unit}", f"{big:,.0f} {unit} ({big / small:.1f} x)")


if __name__ == "__main__":
    main()
