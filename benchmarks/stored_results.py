"""Reading results with 100,000 stored runs, and with 1,000,000.

python -m benchmarks.stored_results [POSTGRESQL_URL]     (an empty database; without one, SQLite)

The rows are made up and written straight into the tables. The services then answer in this
process, and a real server over HTTP. `--help` says how to choose sizes and rows.
"""

import argparse
import asyncio
import re
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from datetime import timedelta
from functools import partial
from pathlib import Path
from typing import Any

import httpx
import psycopg

from benchmarks.made_up_rows import KEYS, SESSIONS_OF_A_USER, end_of, fill
from benchmarks.side_by_side import row
from examples.launch import Process
from fleet.alerts import readings
from fleet.alerts.rules import Rule
from fleet.core.access import OPERATOR
from fleet.core.clock import EPOCH, MICROSECOND
from fleet.core.filters.fields import Filter
from fleet.records.feedback import Drawn, NewFeedback
from fleet.records.listings import PagePosition
from fleet.results.agreements import Agreements, Question
from fleet.results.boards import Boards
from fleet.results.dashboards import View
from fleet.results.links import Period, Site
from fleet.results.listings import Results
from fleet.scheduling.completions import Completions
from fleet.store.database import Database, open_postgres, open_sqlite
from fleet.store.feedback import feedback
from fleet.store.hour_memory import HourMemory
from fleet.store.migrate import migrate
from fleet.store.scores.hourly import roll_up_upkeep
from fleet.store.sessions import session_listing
from fleet.store.tables import feedback as feedback_table
from fleet.store.tables import sessions

_EDGE = 100  # So many sessions lie outside the window at each end, which cuts an hour in two.
_REVIEWS = 500
_CURRENT = "latest_per_session=true&by_session_end=true"
_MIDDLE = f"5000_{(end_of(5000) - EPOCH) // MICROSECOND}"
_QUERIES = {
    "a page of evaluations": "/evaluations",
    "a page from the middle": f"/evaluations?cursor={_MIDDLE}",
    "a page by agent and score": "/evaluations?agent_id=a1&score_filters=e0:..0.2",
    "a page of each session's latest": "/evaluations?latest_per_session=true",
    "a page of one session's evaluations": "/evaluations?session_id=s77",
    "a page of one cause's sessions": "/v1/sessions?cause=e0:cause 1",
    "an aggregate of one key": "/evaluations/aggregate?keys=e0&latest_per_session=false",
    "an aggregate of all ten keys": "/evaluations/aggregate?latest_per_session=false",
    "an aggregate of current scores": f"/evaluations/aggregate?{_CURRENT}",
    "an aggregate with median=false": f"/evaluations/aggregate?{_CURRENT}&median=false",
}


@dataclass(frozen=True)
class _Case:
    """One question, which returns a count that must be `right`.

    One that is `remembered` is timed once with an empty memory, and then again after changes.
    """

    name: str
    ask: Callable[[], int]
    right: int
    remembered: bool = False


def _cases(database: Database, size: int) -> Iterator[_Case]:
    """Give what pages and alerts ask. The right counts follow from how the rows are made."""
    since, until = end_of(_EDGE), end_of(size - _EDGE)
    within = range(_EDGE, size - _EDGE + 1)
    results = Results(database, Completions(database, lambda: None))
    wanted = replace(View(name="all").wanted(since, until), only_completed=True)
    one_user = [("user_id", "u20")]

    def board(**more: Any) -> int:
        view = View(name="all", featured_keys=KEYS).model_copy(update=more)
        period = Period(since=since, until=until)
        found = asyncio.run(Boards(database, results).board(OPERATOR, view, period))
        return found.trends[0].card.scored.number

    def grouped(name: str, **more: Any) -> int:
        asking = results.grouped(OPERATOR, replace(wanted, **more), ["e0"], name, median=False)
        found = asyncio.run(asking)
        if not name:
            return found.whole.score_stats[0].count
        return sum(each.score_stats[0].count for each in found.groups)

    def panel(group_by: str = "") -> int:
        found = asyncio.run(results.causes(OPERATOR, wanted, group_by=group_by)).findings
        return sum(each.sessions for each in found if each.eval_key == "e0")

    def grid(among: Filter, score: str = "") -> int:
        with database.transaction(writes=False) as conn:
            place = PagePosition(score=score)
            return session_listing.numbered_page(conn, "default", among, place).total

    def check(below: float = 0.4, **more: Any) -> int:
        minutes = (until - since) // timedelta(minutes=1)
        rule = Rule(name="drop", key="e0", window_minutes=minutes, below=below, **more)
        with database.transaction(writes=False) as conn:
            return readings.read(conn, "default", rule, until, Site(), was_firing=False)[0].count

    def count(test: Callable[[int], bool], numbers: range = within) -> int:
        return sum(map(test, numbers))

    every, with_a_cause = len(within), count(lambda n: n % 3 == 0)
    checked = within[(every - 1) % 3 :]  # A rule's window is of whole minutes.
    yield _Case("a dashboard of ten keys", board, every)
    of_agent = count(lambda n: n % 5 == 1)
    yield _Case("a dashboard for one agent", partial(board, agent_id="a1"), of_agent)
    yield _Case("a dashboard by release", partial(board, group_by="release"), every, True)
    yield _Case("a dashboard by agent", partial(board, group_by="agent"), every, True)
    of_user = partial(grouped, "", attributes=one_user)
    yield _Case("one user_id's scores", of_user, SESSIONS_OF_A_USER, True)
    yield _Case("a key by an attribute", partial(grouped, "tier"), every, True)
    yield _Case("the panel of causes", panel, with_a_cause, True)
    yield _Case("the panel of causes by release", partial(panel, "release"), with_a_cause, True)
    yield _Case("the grid with its count", partial(grid, Filter()), size)
    yield _Case("the grid sorted by a score", partial(grid, Filter(), "e0"), size)
    of_user = partial(grid, Filter(attributes=one_user))
    yield _Case("the grid of one user_id", of_user, SESSIONS_OF_A_USER, True)
    clicked = partial(grid, replace(wanted, causes=["e0:cause 1"]))
    having = count(lambda n: n % 3 == 0 and n // 7 % 5 == 1)
    yield _Case("the grid of a cause", clicked, having, True)
    clicked = partial(grid, replace(wanted, findings=["cause 1"]))
    yield _Case("the grid of a finding", clicked, count(lambda n: n // 7 % 5 == 1), True)
    yield _Case("an alert's check", check, len(checked))
    of_tier = count(lambda n: n // 3 % 4 == 1, checked)
    tier: dict[str, Any] = {"attributes": "tier:t1"}
    yield _Case("an alert on an attribute", partial(check, **tier), of_tier, True)
    yield _Case("an alert that is firing", partial(check, **tier, below=0.9), of_tier, True)

    def reviewed() -> int:
        return asyncio.run(Agreements(database).of(OPERATOR, Question("e0", "verdict"))).reviewed

    # The reviews come last, and go again, so that the cases above are without feedback.
    for name, version in ("agreement", "1"), ("agreement, old reviews", "0"):
        drawn, reviews = Drawn("e0", version, flagged=False), range(1, min(_REVIEWS, size) + 1)
        said = [NewFeedback(f"s{n}", "verdict", n % 9 > 0, drawn=drawn) for n in reviews]
        with database.transaction(writes=True) as conn:
            feedback.add(conn, OPERATOR, said)
        _roll_up(database)
        yield _Case(name, reviewed, len(reviews), True)
    yield _Case("an alert beside feedback", partial(check, **tier), of_tier, True)
    with database.transaction(writes=True) as conn:
        feedback.note_change(conn, "default", [each.session_id for each in said])
        conn.execute(feedback_table.delete())
    _roll_up(database)


def _roll_up(database: Database) -> None:
    def work_out(hour: roll_up_upkeep.Hour) -> roll_up_upkeep.Fresh | None:
        with database.transaction(writes=False) as conn:
            return roll_up_upkeep.work_out(conn, hour)

    with database.transaction(writes=False) as conn:
        stale = roll_up_upkeep.stale(conn)
    with ThreadPoolExecutor(2) as threads, database.transaction(writes=True) as conn:
        for fresh in filter(None, threads.map(work_out, stale)):
            roll_up_upkeep.store(conn, fresh)


def _change_a_session(database: Database, number: int) -> None:
    """Make one session's hour stale, as scoring it again would."""
    with database.transaction(writes=True) as conn:
        conn.execute(sessions.update().filter_by(id=number).values(outcome=sessions.c.outcome))


@dataclass(frozen=True)
class _Timer:
    """Times the rows that were asked for."""

    clock: Callable[[], float]
    only: list[str]

    def wants(self, name: str) -> bool:
        return not self.only or any(part in name for part in self.only)

    def once(self, work: Callable[[], object]) -> float:
        started = self.clock()
        work()
        return 1000 * (self.clock() - started)

    def median(self, work: Callable[[], object]) -> float:
        """Return the median of 15 times, or of as many as begin within two seconds."""
        times = [self.once(work)]
        while len(times) < 15 and sum(times) < 2000:
            times.append(self.once(work))
        return statistics.median(times)


def _in_process(database: Database, size: int, timer: _Timer) -> dict[str, float]:
    found = {}
    for case in _cases(database, size):

        def ask(case: _Case = case) -> None:
            if (answer := case.ask()) != case.right:
                sys.exit(f"{case.name} counted {answer}, and not {case.right}")

        if not timer.wants(case.name):
            continue
        if not case.remembered:
            found[case.name] = timer.median(ask)
            continue

        def afresh(ask: Callable[[], None] = ask) -> None:
            database.hour_memory = HourMemory()
            ask()

        found[f"{case.name}: first"] = timer.median(afresh)
        _change_a_session(database, size // 2)
        found[f"{case.name}: again"] = timer.median(ask)
        _roll_up(database)
    return found


def _over_http(folder: Path, flags: list[str], size: int, timer: _Timer) -> dict[str, float]:
    if not (queries := {name: query for name, query in _QUERIES.items() if timer.wants(name)}):
        return {}
    timer = replace(timer, clock=time.perf_counter)
    with Process(folder, *flags) as server:
        headers = {"authorization": f"Bearer {server.key}"}
        http = httpx.Client(base_url=server.started["http"], headers=headers, timeout=600)

        def get(query: str) -> Any:
            return http.get(query).raise_for_status().json()

        counted = get(_QUERIES["an aggregate with median=false"])["score_stats"][0]["count"]
        if counted != size:
            sys.exit(f"the aggregate counted {counted}")
        found = {name: timer.median(partial(get, query)) for name, query in queries.items()}
        peak = re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{server.child.pid}/status").read_text())
    return found | {"the server's peak memory": int(peak[0]) / 1024}


def _arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description="Time reading results at two sizes.")
    parser.add_argument("url", nargs="?", help="an empty PostgreSQL database, in place of SQLite")
    sizes = "the two numbers of sessions, each from 1,000 to 125,000"
    parser.add_argument("--sessions", nargs=2, type=int, default=[10_000, 100_000], help=sizes)
    only = "time just the rows whose names hold this text; it can be repeated"
    parser.add_argument("--only", action="append", default=[], metavar="TEXT", help=only)
    cpu = "count this process's CPU time, which leaves out PostgreSQL's; not for rows over HTTP"
    parser.add_argument("--cpu", action="store_true", help=cpu)
    arguments = parser.parse_args()
    if not 1000 <= arguments.sessions[0] < arguments.sessions[1] <= 125_000:
        parser.error(f"--sessions takes {sizes}, the smaller first")
    return arguments


def main() -> None:
    """Measure at both sizes, and print them side by side."""
    arguments, measured, stored = _arguments(), [], 0
    timer = _Timer(time.process_time if arguments.cpu else time.perf_counter, arguments.only)
    url = arguments.url
    with tempfile.TemporaryDirectory() as name:
        for size in arguments.sessions:
            with open_postgres(url) if url else open_sqlite(Path(name, "data")) as database:
                migrate(database)
                with database.transaction(writes=True) as conn:
                    filling = partial(fill, conn, range(stored + 1, (stored := size) + 1))
                    found = {"filling the tables, once": timer.once(filling)}
                found["rolling up the new hours, once"] = timer.once(partial(_roll_up, database))
                if url:  # This is what autovacuum would have done by now.
                    with psycopg.connect(url, autocommit=True) as plain:
                        plain.execute("VACUUM ANALYZE")
                found |= _in_process(database, size, timer)
            flags = ["--database-url", url] if url else []
            measured.append(found | _over_http(Path(name), flags, size, timer))
    row("stored runs", *(f"{size * len(KEYS):,}" for size in arguments.sessions))
    for what, small in measured[0].items():
        unit, big = "MiB" if "memory" in what else "ms", measured[1][what]
        row(what, f"{small:,.0f} {unit}", f"{big:,.0f} {unit} ({big / small:.1f} x)")


if __name__ == "__main__":
    main()
