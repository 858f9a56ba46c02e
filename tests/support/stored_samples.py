"""Loads the databases that earlier releases wrote."""

import sqlite3
from contextlib import closing

import psycopg

from tests.support.common import ROOT


def load_sample(name, folder, database_flags):
    """Fills the empty database that a server in `folder` opens with these flags."""
    kind = "postgres" if database_flags else "sqlite"
    script = (ROOT / f"tests/fleet/store/{name}.{kind}.sql").read_text(encoding="utf-8")
    if database_flags:
        with psycopg.connect(database_flags[1]) as stored:
            stored.execute(script)
    else:
        (folder / "data").mkdir()
        with closing(sqlite3.connect(folder / "data/evalfleet.db")) as stored:
            stored.executescript(script)
