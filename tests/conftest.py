import asyncio
import gc
import os
import shutil
import signal
import tempfile
import threading
import uuid
from contextlib import AsyncExitStack
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property, partial
from pathlib import Path
from types import SimpleNamespace

import httpx
import pytest
from hypothesis import HealthCheck, settings

import evalfleet
from examples.launch import SECRET_KEY
from fleet.app.services import open_store
from fleet.app.settings import Settings
from fleet.core import clock
from fleet.evals.checkers import Checkers
from fleet.ingest import retention
from fleet.results import rolling_up
from fleet.store.accounts import keys
from fleet.store.tables import stale_hours
from sandbox.evals.eval import views_read_by
from sandbox.jail.handover import SealedSession
from sandbox.language.check import check_eval
from sandbox.language.checker import Checker
from sandbox.runs.runner import Runner
from sandbox.sessions.parse import session_from_document
from tests.support.commands import Process
from tests.support.common import document, fields, missing
from tests.support.local import Local
from tests.support.postgres import Postgres, find_binaries
from tests.support.scripted import Reply, Scripted
from tests.support.shared_server import SharedServer

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")
# A shell has its background jobs ignore Ctrl-C, which the commands under test would inherit.
signal.signal(signal.SIGINT, signal.default_int_handler)
gc.set_threshold(50_000)
_file_that_uses_a_server = None


def pytest_collection_finish():
    """All that has been imported stays, so no garbage collection need look at it again."""
    gc.freeze()


def pytest_sessionfinish():
    """pytest collects five times as it ends, which takes seconds unless there is little to see."""
    gc.collect()
    gc.freeze()


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item):
    """Wakes the shared servers for a test that uses one, until the last test of its file ends."""
    global _file_that_uses_a_server
    if {"server", "sqlite_server", "postgres_server"} & set(item.fixturenames):
        _file_that_uses_a_server = item.path
    for server in SharedServer.running:
        if item.path == _file_that_uses_a_server:
            server.resume()
        else:
            server.pause_if_idle()


@pytest.fixture(scope="session", autouse=True)
def _no_settings_from_outside():
    for name in list(os.environ):
        if name.startswith(("EVALFLEET_", "EVALUATOR_")) and name != "EVALFLEET_NSJAIL":
            del os.environ[name]


@pytest.fixture(scope="session")
def quick_folder(tmp_path_factory):
    """Makes folders for shared databases: in memory if there is room, so that no commit waits."""
    has_room = os.access("/dev/shm", os.W_OK) and shutil.disk_usage("/dev/shm").free > 4 * 2**30
    parent = "/dev/shm" if has_room else tmp_path_factory.getbasetemp()
    with tempfile.TemporaryDirectory(prefix="evalfleet-", dir=parent) as folder:
        yield lambda: Path(tempfile.mkdtemp(dir=folder))


@pytest.fixture(scope="session")
def checker():
    with Checker() as checker:
        yield checker


class Jails:
    """A real Runner on a loop of its own, for tests that do not await."""

    def __init__(self, checker, isolation):
        self.checker = checker
        self._loop = asyncio.new_event_loop()
        threading.Thread(target=self._loop.run_forever, daemon=True).start()
        self.runner = Runner(isolation, jails=2)
        self.wait(self.runner.__aenter__())

    def wait(self, coroutine):
        return asyncio.run_coroutine_threadsafe(coroutine, self._loop).result()

    def call(self, function):
        self._loop.call_soon_threadsafe(function)

    def program(self, code, **more):
        report = check_eval(fields(code, **more), self.checker)
        assert report.ok, report.problems
        return report.program

    def run_programs(self, programs, session=None):
        sealed = SealedSession(
            session_from_document(session or document()), views_read_by(programs)
        )
        return self.wait(self.runner.run(programs, sealed))

    def run(self, code, session=None, **more):
        return self.run_programs([self.program(code, **more)], session)[0]

    def close(self):
        self.wait(self.runner.__aexit__())
        self.call(self._loop.stop)


@pytest.fixture(scope="session")
def jails(checker):
    yield (made := Jails(checker, "run"))
    made.close()


@pytest.fixture(scope="session")
def forking_jails(checker):
    yield (made := Jails(checker, "session"))
    made.close()


@pytest.fixture(params=["jails", "forking_jails"])
def any_jails(request):
    return request.getfixturevalue(request.param)


def _postgres():
    if not find_binaries():
        missing("PostgreSQL (apt-get install postgresql)")
    with Postgres() as started:
        yield started


postgres = pytest.fixture(_postgres, scope="session", name="postgres")
own_postgres = pytest.fixture(_postgres, name="own_postgres")


@pytest.fixture(params=["sqlite", "postgres"])
def database_flags(request):
    """For `serve`: a new, empty database of each kind."""
    if request.param == "sqlite":
        return []
    return ["--database-url", request.getfixturevalue("postgres").new_database()]


@pytest.fixture(scope="session")
def shared_receiver():
    """The one host that the shared servers may send messages to. It takes them all."""
    with Scripted(lambda _: Reply()) as receiver:
        yield receiver


@pytest.fixture(scope="session")
def sqlite_server(quick_folder, shared_receiver):
    env = {"EVALFLEET_DESTINATION_HOSTS": shared_receiver.host}
    with SharedServer(quick_folder(), "--jails", "2", env=env) as process:
        yield process


@pytest.fixture(scope="session")
def postgres_server(tmp_path_factory, postgres, shared_receiver):
    env = {"EVALFLEET_DESTINATION_HOSTS": shared_receiver.host}
    flags = "--jails", "2", "--database-url", postgres.new_database()
    with SharedServer(tmp_path_factory.mktemp("server"), *flags, env=env) as process:
        yield process


@pytest.fixture(params=["sqlite", "postgres"])
def server(request):
    """Shared by many tests, each of which keeps to an organisation of its own."""
    return request.getfixturevalue(f"{request.param}_server")


@dataclass
class Tenant:
    server: Process
    name: str
    key: str
    client: evalfleet.Client

    @property
    def env(self):
        return self.server.client_env | {"EVALFLEET_TOKEN": self.key}

    @property
    def receiver_url(self):
        return f"http://{self.env['EVALFLEET_DESTINATION_HOSTS']}"

    @cached_property
    def http(self):
        headers = {"authorization": f"Bearer {self.key}"}
        base_url = self.server.started["http"]
        return httpx.Client(base_url=base_url, headers=headers, timeout=120, verify=False)

    def key_with(self, *permissions):
        return self.client.create_key("narrow", permissions).secret


@pytest.fixture
def new_tenant():
    made = []

    def make(server):
        name = uuid.uuid4().hex
        with server.client() as operator:
            key = operator.create_organisation(name).secret
        made.append(Tenant(server, name, key, server.client(key)))
        return made[-1]

    yield make
    for tenant in made:
        tenant.client.close()


@pytest.fixture
def as_operator():
    return lambda server: Tenant(server, "default", server.key, server.client())


@pytest.fixture
def tenant(server, new_tenant):
    return new_tenant(server)


@pytest.fixture
def sqlite_tenant(sqlite_server, new_tenant):
    """For tests of an API, where the database makes no difference."""
    return new_tenant(sqlite_server)


@pytest.fixture
def client(tenant):
    return tenant.client


@pytest.fixture(scope="session")
def checkers():
    yield (made := Checkers())
    made.close()


@pytest.fixture(scope="session", params=["sqlite", "postgres"])
def new_local(request, quick_folder, forking_jails, checkers):
    """Makes services in this process, each in a new organisation of one shared database."""
    where = {"data": quick_folder()}
    if request.param == "postgres":
        where["secret_key"] = SECRET_KEY
        where["database_url"] = request.getfixturevalue("postgres").new_database()
    stack = AsyncExitStack()
    store = forking_jails.wait(stack.enter_async_context(open_store(Settings(**where))))
    yield partial(Local, forking_jails, checkers, *store)
    forking_jails.wait(stack.aclose())


@pytest.fixture
def local(new_local, monkeypatch):
    monkeypatch.setattr(clock, "offset", clock.offset)  # so that it is put back afterwards
    monkeypatch.setattr(clock, "datetime", _SlowClock())
    # The roll-ups pause for as long as they have worked, but here nothing else wants the time.
    monkeypatch.setattr(rolling_up, "time", SimpleNamespace(monotonic=lambda: 0))
    made = new_local()
    _leave_earlier_tests_alone(made, monkeypatch)
    return made


def _leave_earlier_tests_alone(local, monkeypatch):
    """Their rows stay as neighbours, but this test does not roll up or expire their results."""
    local.call(local.database.write(lambda conn: conn.execute(stale_hours.delete())))
    earlier = set(local.read(keys.organisation_names)) - {local.caller.organisation}

    def newer(conn):
        return [name for name in keys.organisation_names(conn) if name not in earlier]

    monkeypatch.setattr(retention, "keys", SimpleNamespace(organisation_names=newer))


class _SlowClock:
    """Runs a hundred times slower, so that a busy machine cannot make a test's waits pass."""

    def __init__(self):
        self._start = datetime.now(UTC)

    def now(self, zone):
        return self._start + (datetime.now(zone) - self._start) / 100


@pytest.fixture(scope="session")
def provider():
    from tests.support.provider import running_provider  # Most runs need not load Flask.

    with running_provider() as running:
        yield running
