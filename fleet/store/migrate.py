"""Brings a database of any earlier release up to today's tables."""

from pathlib import Path

import psycopg
import sqlalchemy as sa
from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory

from fleet.core.encryption import HOW_TO_SET, SecretKeys
from fleet.core.errors import CannotStart, FleetError
from fleet.store.database import Connection, Database
from fleet.store.tables import destinations

_LOCK = int.from_bytes(b"evalflt")
_WITH_SECRETS_IN_THE_CLEAR = range(6, 12)  # formats


def migrate(database: Database, target: str = "head") -> None:
    """Upgrade the tables to `target` in one transaction, or raise CannotStart.

    Processes that start together take turns, and all but one find it done.
    """
    config = Config()
    folder = str(Path(__file__).with_name("migrations"))
    config.set_main_option("script_location", folder.replace("%", "%%"))
    known = {script.revision for script in ScriptDirectory.from_config(config).walk_revisions()}
    try:
        with database.transaction(writes=True) as conn:
            if database.conninfo:
                conn.execute(sa.select(sa.func.pg_advisory_xact_lock(_LOCK)))
            found = MigrationContext.configure(conn).get_current_revision()
            if found and found not in known:
                raise CannotStart(
                    f"the database has format {found}, from a newer evalfleet; upgrade this one"
                )
            if found and int(found) in _WITH_SECRETS_IN_THE_CLEAR:
                require_secret_key(conn, database.secret_keys)
            config.attributes["connection"] = conn
            config.attributes["encrypt"] = database.secret_keys.encrypt
            command.upgrade(config, target)
    except (FleetError, sa.exc.DatabaseError, psycopg.Error) as error:
        cause = str(error.__cause__ or error).strip()
        raise CannotStart(f"cannot open the database: {cause}") from None


def require_secret_key(conn: Connection, keys: SecretKeys) -> None:
    """Raise CannotStart if there is no key, although the database holds a destination's secrets."""
    if not keys and conn.scalar(sa.select(destinations.c.id).limit(1)):
        raise CannotStart(f"the database holds destinations' URLs and keys; {HOW_TO_SET}")
