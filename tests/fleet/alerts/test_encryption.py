"""Destinations' URLs and keys are stored only in encrypted form."""

from contextlib import contextmanager

import pytest
import sqlalchemy as sa
from standardwebhooks import Webhook

from fleet.alerts import credentials
from fleet.alerts.destinations import Target
from fleet.app.services import open_store
from fleet.app.settings import Settings
from fleet.core.encryption import SecretKeys
from fleet.core.errors import CannotStart
from fleet.store import tables
from fleet.store.alerts import destinations
from fleet.store.database import open_postgres
from fleet.store.migrate import require_secret_key
from tests.support.local import refusal
from tests.support.stored_samples import load_sample

OLD, NEW = "o" * 32, "n" * 32
IN_THE_SAMPLE = b"made-up-secret", b"made-up-public", b"whsec_", b"127.0.0.1:41167/hook"


@pytest.fixture
def use_keys(local, monkeypatch):
    """Restarts the server with these keys."""

    def use(listed):
        monkeypatch.setattr(local.database, "secret_keys", keys := SecretKeys(listed))
        local.call(local.database.write(credentials.rotate, keys))
        local.restart()

    return use


@pytest.fixture
def opened(forking_jails):
    @contextmanager
    def opened(**settings):
        opening = open_store(Settings(**settings))
        database, _ = forking_jails.wait(opening.__aenter__())
        try:
            yield database
        finally:
            forking_jails.wait(opening.__aexit__(None, None, None))

    return opened


def with_a_waiting_message(watched):
    secret = watched.destination(events=["evaluation.completed"])
    watched.add(1)
    return secret


def test_no_column_holds_a_url_or_a_key(watched):
    secret = watched.destination()
    watched.destination("scores", "langfuse", api_key="sk-hidden", public_key="pk-hidden")
    stored = str(watched.local.read(lambda conn: conn.execute(tables.destinations.select()).all()))
    assert "scores" in stored
    assert not [each for each in (secret, "hidden", watched.receiver.host) if each in stored]


def test_the_wrong_key_holds_messages_until_the_right_one_is_back(watched, use_keys):
    use_keys(OLD)
    with_a_waiting_message(watched)
    use_keys(NEW)
    assert watched.deliver(after=3 * 86_400) == []
    assert [(each.state, each.attempts) for each in watched.deliveries()] == [("waiting", 0)]
    use_keys(OLD)
    assert len(watched.deliver()) == 1


def test_a_server_with_the_wrong_key_says_so(watched, use_keys, caplog):
    use_keys(OLD)
    watched.destination()
    use_keys(NEW)
    assert "another EVALFLEET_SECRET_KEY" in caplog.text
    assert "wrong secret key" in watched.listed().origin
    tested = watched.local.do(watched.local.services.destinations.test, "hook")
    assert "another EVALFLEET_SECRET_KEY" in tested.error


def test_the_wrong_key_cannot_overwrite_a_signing_secret(watched, use_keys):
    use_keys(OLD)
    watched.destination()
    use_keys(NEW)
    target = Target(name="hook", kind="webhook", url=watched.receiver.url)
    with refusal("wrong_secret_key"):
        watched.local.do(watched.local.services.destinations.replace, "hook", target)


def test_after_a_rotation_the_new_key_alone_will_do(watched, use_keys):
    use_keys(OLD)
    secret = with_a_waiting_message(watched)
    use_keys(f"{NEW},{OLD}")
    use_keys(NEW)
    [request] = watched.deliver()
    assert Webhook(secret).verify(request.body, request.headers)["type"] == "evaluation.completed"


def test_without_a_key_no_destination_is_stored(watched, use_keys):
    use_keys("")
    with refusal("no_secret_key"):
        watched.destination()


def test_without_a_key_a_server_does_not_start_on_stored_secrets(watched):
    watched.destination()
    with pytest.raises(CannotStart, match="EVALFLEET_SECRET_KEY"):
        watched.local.read(require_secret_key, SecretKeys())


def test_a_short_key_is_refused():
    with pytest.raises(CannotStart, match="32 characters"):
        SecretKeys(f"{NEW},hunter2")


def test_the_upgrade_leaves_no_secret_in_sqlites_files(tmp_path, opened, forking_jails):
    load_sample("format_8", tmp_path, [])
    with opened(data=tmp_path / "data") as database:
        forking_jails.wait(database.scrub())
        files = [path for path in (tmp_path / "data").iterdir() if path.name != "reserve"]
        stored = b"".join(path.read_bytes() for path in files)
        assert not [each for each in IN_THE_SAMPLE if each in stored]
    with opened(data=tmp_path / "data") as database:
        scores, _ = forking_jails.wait(database.read(destinations.of, "default"))
        assert credentials.credentials_of(scores, database.secret_keys).secret == "made-up-secret"


def test_postgresql_is_not_migrated_without_a_key(tmp_path, postgres, opened, forking_jails):
    url = postgres.new_database()
    load_sample("format_8", tmp_path, ["--database-url", url])
    with pytest.raises(CannotStart, match="EVALFLEET_SECRET_KEY"), opened(database_url=url):
        pass
    with open_postgres(url) as database, database.transaction(writes=False) as conn:
        assert conn.scalar(sa.text("SELECT version_num FROM alembic_version")) == "8"
    with opened(database_url=url, secret_key=NEW) as database:
        _, hook = forking_jails.wait(database.read(destinations.of, "default"))
        assert credentials.credentials_of(hook, database.secret_keys).url.endswith("/hook")
