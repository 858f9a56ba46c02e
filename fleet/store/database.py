"""Transactions on SQLite or PostgreSQL, run in threads so that the event loop never waits."""

import asyncio
import fcntl
import sqlite3
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from datetime import timedelta
from functools import partial
from itertools import batched
from pathlib import Path
from typing import Any, Concatenate

import psycopg
import sqlalchemy as sa

from fleet.core.background import Pace, to_its_end
from fleet.core.clock import now
from fleet.core.encryption import SecretKeys
from fleet.core.errors import CannotStart, Exhausted, FleetError, Unavailable
from fleet.core.fairness import Shares, Turns
from fleet.store.disk import PAGE_BYTES, Disk
from fleet.store.hour_memory import HourMemory
from fleet.store.scrubbing import Scrubber

Connection = sa.Connection
_THREADS = 8
_PAGES_OF_RELIEF = 32
_FULL_SECONDS = 30
_SCRUB_EVERY = timedelta(seconds=20)
_PAGES_BLANKED_AT_ONCE = 5000
_OLDEST_SQLITE = (3, 35)  # the first with RETURNING
# Without these, a connection to a host that has vanished waits for a quarter of an hour.
_POSTGRES_DEFAULTS = {
    "connect_timeout": 5,
    "keepalives_idle": 10,
    "keepalives_interval": 5,
    "tcp_user_timeout": 30_000,
    "application_name": "evalfleet",
    "client_encoding": "utf8",
    "target_session_attrs": "read-write",
}
# And without these, PostgreSQL keeps the locks of a client that has vanished for two hours.
_POSTGRES_SESSION = """
    SET idle_in_transaction_session_timeout = '60s'; SET tcp_user_timeout = '30s';
    SET tcp_keepalives_idle = 10; SET tcp_keepalives_interval = 5"""
_POSTGRES_OUTAGES = (
    psycopg.OperationalError,
    psycopg.errors.ReadOnlySqlTransaction,
    psycopg.errors.IdleInTransactionSessionTimeout,
)
_LOCK = sa.text("SELECT pg_advisory_xact_lock(hashtextextended(:name, 0))")
_LOCK_SHARED = sa.text("SELECT pg_advisory_xact_lock_shared(hashtextextended(:name, 0))")


class Database:
    """Runs functions of a connection, each in one transaction."""

    def __init__(
        self,
        engine: sa.Engine,
        conninfo: str | None = None,
        disk: Disk | None = None,
        scrubber: Scrubber | None = None,
    ) -> None:
        self._disk = disk
        self._scrubber = scrubber
        self._has_deleted = True  # The process before this one may have died before it scrubbed.
        self._scrubbed_at = now() - _SCRUB_EVERY
        self._full_since: float | None = None
        self._room_when_full = 0
        self.conninfo = conninfo  # None on SQLite
        self.secret_keys = SecretKeys()  # Whoever opens the database sets these, if it has any.
        self.pace = Pace()  # It counts this process's writes as activity.
        self.hour_memory = HourMemory()
        self._engine = engine
        self._readers = ThreadPoolExecutor(_THREADS, "read")
        self._writers = ThreadPoolExecutor(_THREADS if conninfo else 1, "write")
        self._searches = Turns(Shares[str](usual=3, most=_THREADS - 2))

    async def read[**P, R](
        self, query: Callable[Concatenate[Connection, P], R], *args: P.args, **kwargs: P.kwargs
    ) -> R:
        """Call `query` on one snapshot of the data."""
        return await self._in_thread(False, lambda conn: query(conn, *args, **kwargs))

    async def search[*A, R](
        self, query: Callable[[Connection, str, *A], R], organisation: str, *args: *A
    ) -> R:
        """Do a read that may take long. These are shared fairly, and leave threads free."""
        async with self._searches.turn(organisation):
            reading = self._in_thread(False, lambda conn: query(conn, organisation, *args))
            return await to_its_end(reading)

    async def write[**P, R](
        self, change: Callable[Concatenate[Connection, P], R], *args: P.args, **kwargs: P.kwargs
    ) -> R:
        """Call `change` in a transaction, which is on disk when this returns."""
        try:
            return await self._in_thread(True, lambda conn: change(conn, *args, **kwargs))
        finally:
            self.pace.note_activity()

    def _in_thread[R](self, writes: bool, work: Callable[[Connection], R]) -> asyncio.Future[R]:
        def run() -> R:
            with self.transaction(writes=writes) as conn:
                return work(conn)

        threads = self._writers if writes else self._readers
        return asyncio.get_running_loop().run_in_executor(threads, run)

    @contextmanager
    def transaction(self, *, writes: bool) -> Iterator[Connection]:
        """Yield a connection on the calling thread, and commit unless the block raises."""
        with self._noting_a_full_disk(), translating(), self._engine.connect() as conn:
            conn.info["secret_keys"] = self.secret_keys
            if not writes:
                conn.execution_options(hour_memory=self.hour_memory, answers={})
            if self._disk:
                _begin_on_sqlite(conn, self._disk, writes)
            elif not writes:
                conn.execution_options(isolation_level="REPEATABLE READ")
            try:
                yield conn
                conn.commit()
            except (sa.exc.InternalError, psycopg.InternalError):
                conn.invalidate()  # after a failover, it may lead to what is now a standby
                raise

    @contextmanager
    def _noting_a_full_disk(self) -> Iterator[None]:
        try:
            yield
        except Exhausted as error:
            if error.reason == "disk_full":
                if self._disk:
                    with self._engine.connect() as conn:
                        self._room_when_full = _pages_of_room(conn, self._disk)
                self._full_since = time.monotonic()
            raise

    def is_full(self, conn: Connection) -> bool:
        """Tell whether a write found the disk full, and no room has been made since."""
        if self._full_since is None:
            return False
        if self._disk:
            room = _pages_of_room(conn, self._disk)
            self._room_when_full = min(room, self._room_when_full)
            has_room = room > self._room_when_full + _PAGES_OF_RELIEF
        else:  # PostgreSQL does not say how much room it has, so the next write finds out.
            has_room = time.monotonic() - self._full_since > _FULL_SECONDS
        if has_room:
            self._full_since = None
        return not has_room

    def note_deletion(self) -> None:
        """Say that rows have been deleted whose bytes must leave the disk too."""
        self._has_deleted = True

    async def scrub(self) -> None:
        """Every so often, take what has been deleted out of SQLite's files."""
        if not self._scrubber or timedelta() <= now() - self._scrubbed_at < _SCRUB_EVERY:
            return
        has_deleted, self._has_deleted, done = self._has_deleted, False, False
        try:
            with translating():
                done = await self._scrub(self._scrubber, has_deleted)
        finally:
            self._has_deleted |= has_deleted and not done
        if done:
            self._scrubbed_at = now()

    async def _scrub(self, scrubber: Scrubber, has_deleted: bool) -> bool:
        run = asyncio.get_running_loop().run_in_executor
        if not (scrubber.log_is_empty() or await run(self._writers, scrubber.empty_log)):
            return False
        pages = await run(self._readers, scrubber.pages_with_leftovers) if has_deleted else []
        for some in batched(pages, _PAGES_BLANKED_AT_ONCE):
            if not await run(self._writers, scrubber.blank, some):
                return False
        return True

    def scrub_earlier_releases(self) -> None:
        """Take out of SQLite's file, once, what a release that did not scrub has deleted."""
        if self._scrubber and self._disk:
            self._scrubber.rewrite_once(self._disk.reserve)

    def close(self) -> None:
        """Cancel the queued reads, finish the writes, and close the connections."""
        self._readers.shutdown(cancel_futures=True)
        self._writers.shutdown()
        self._engine.dispose()
        if self._scrubber:
            self._scrubber.close()


def secret_keys_of(conn: Connection) -> SecretKeys:
    """Return the secret keys of the database that a transaction belongs to."""
    keys: SecretKeys = conn.info["secret_keys"]
    return keys


def _begin_on_sqlite(conn: Connection, disk: Disk, writes: bool) -> None:
    """Begin through the driver, because SQLAlchemy would take as long as for a short query."""
    conn.begin()
    with closing(conn.connection.cursor()) as cursor:
        if writes:
            cursor.execute(f"PRAGMA max_page_count = {disk.most_pages()}")
        cursor.execute("BEGIN IMMEDIATE" if writes else "BEGIN")


def _pages_of_room(conn: Connection, disk: Disk) -> int:
    in_file = conn.exec_driver_sql("PRAGMA page_count").scalar_one()
    unused = conn.exec_driver_sql("PRAGMA freelist_count").scalar_one()
    return int(max(0, disk.most_pages() - in_file) + unused)


@contextmanager
def translating() -> Iterator[None]:
    """Turn a database that is down or full into the service's own errors."""
    try:
        yield
    except (sa.exc.DBAPIError, psycopg.Error, sqlite3.Error) as error:
        cause = getattr(error, "orig", error)
        if outage := _outage(cause):
            raise outage from cause
        raise


def _outage(cause: BaseException) -> FleetError | None:
    """Return the error for an outage, or None for a faulty statement, which no wait would cure."""
    if not isinstance(cause, (sqlite3.OperationalError, *_POSTGRES_OUTAGES)):
        return None
    name = getattr(cause, "sqlite_errorname", type(cause).__name__)
    if name in ("SQLITE_ERROR", "ProgramLimitExceeded"):
        return None
    if name in ("SQLITE_FULL", "DiskFull"):
        return Exhausted("disk_full", "the database's disk is full", retry_after=_FULL_SECONDS)
    message = f"the database does not answer ({name})"
    return Unavailable("database_unavailable", message, retry_after=1)


@contextmanager
def open_sqlite(folder: Path) -> Iterator[Database]:
    """Open or create the folder's database. Raise CannotStart if another server has it."""
    if sqlite3.sqlite_version_info < _OLDEST_SQLITE:
        raise CannotStart(
            f"this Python has SQLite {sqlite3.sqlite_version}, and evalfleet needs 3.35 or newer."
            " Use a Python that brings its own, such as conda-forge's or uv's, or use PostgreSQL"
            " with --database-url"
        )
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    path = folder.absolute() / "evalfleet.db"
    with open(folder / "server.lock", "w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise CannotStart(
                f"another server is already using {folder}; SQLite serves one process. Choose"
                " another --data folder, or share a PostgreSQL database with --database-url"
            ) from None
        if not path.exists():
            path.touch(0o600)
        disk = Disk(path)
        connect = partial(_connect_sqlite, path, disk)
        engine, scrubber = _engine("sqlite://", lambda: connect()), Scrubber(path, connect)
        with closing(Database(engine, disk=disk, scrubber=scrubber)) as database:
            yield database


def _connect_sqlite(path: Path, disk: Disk) -> sqlite3.Connection:
    connection = sqlite3.connect(path, timeout=30, isolation_level=None, check_same_thread=False)
    connection.executescript(f"""
        PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON;
        PRAGMA secure_delete = ON; PRAGMA journal_size_limit = {2 * disk.reserve};
        PRAGMA wal_autocheckpoint = {min(1000, disk.reserve // 4 // PAGE_BYTES)};""")
    return connection


@contextmanager
def open_postgres(url: str) -> Iterator[Database]:
    """Yield a database that connects on first use. Raise CannotStart for a malformed URL."""
    try:
        given = psycopg.conninfo.conninfo_to_dict(url)
    except psycopg.ProgrammingError:  # its text may quote the password
        raise CannotStart("the database URL is malformed") from None
    conninfo = psycopg.conninfo.make_conninfo("", **_POSTGRES_DEFAULTS | given)  # type: ignore[arg-type]
    engine = _engine(
        "postgresql+psycopg://", lambda: _connect_postgres(conninfo), pool_pre_ping=True
    )
    with closing(Database(engine, conninfo)) as database:
        yield database


def _connect_postgres(conninfo: str) -> psycopg.Connection[Any]:
    connection = psycopg.connect(conninfo)
    connection.execute(_POSTGRES_SESSION)
    connection.commit()
    return connection


def _engine(dialect: str, connect: Callable[[], Any], **options: Any) -> sa.Engine:
    return sa.create_engine(
        dialect,
        creator=connect,
        poolclass=sa.QueuePool,
        pool_size=_THREADS,
        max_overflow=-1,  # the threads are the limit
        hide_parameters=True,
        **options,
    )


def lock_name(conn: Connection, name: str, *, shared: bool = False) -> None:
    """Hold a lock on a name until the transaction ends. SQLite's one writer needs none."""
    if conn.dialect.name != "sqlite":
        conn.execute(_LOCK_SHARED if shared else _LOCK, {"name": name})


def ping(conn: Connection) -> None:
    """Run a trivial query, which raises if the database does not answer."""
    conn.exec_driver_sql("SELECT count(*) FROM alembic_version").all()
