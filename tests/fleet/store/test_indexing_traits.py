"""The upgrade indexes the models, tools and outcomes of what earlier releases stored."""

from collections import defaultdict

import pytest
import sqlalchemy as sa

from fleet.core.encryption import SecretKeys
from fleet.core.traits import NONE, UNKNOWN
from fleet.store import tables
from fleet.store.database import open_postgres, open_sqlite
from fleet.store.migrate import migrate
from fleet.store.sessions import revisions
from sandbox.sessions.views.views import Views
from tests.support.stored_samples import load_sample


def by_the_views(session):
    if session is None:
        return {trait: {UNKNOWN} for trait in ("model", "tool", "outcome")}
    views = Views(session)
    found = {"outcome": {views.outcome or UNKNOWN}}
    for trait, key in ("model", "model"), ("tool", "name"):
        names = {getattr(call, key) or UNKNOWN for call in getattr(views, f"{trait}_calls")}
        if f"{trait}_calls" in views.declared:
            names.add(UNKNOWN)
        found[trait] = names or {NONE}
    return found


@pytest.mark.parametrize("sample", ["format_2_busy", "format_8"])
def test_each_revision_has_what_its_views_say_or_is_unknown(sample, tmp_path, database_flags):
    load_sample(sample, tmp_path, database_flags)
    opened = open_postgres(database_flags[1]) if database_flags else open_sqlite(tmp_path / "data")
    with opened as database:
        database.secret_keys = SecretKeys("0" * 64)
        migrate(database)
        with database.transaction(writes=False) as conn:
            indexed = defaultdict(lambda: defaultdict(set))
            for row in conn.execute(tables.attributes.select().filter_by(is_trait=True)):
                indexed[row.revision_row][row.name].add(row.value)
            rows = conn.scalars(sa.select(tables.revisions.c.id)).all()
            contents = {row: revisions.content(conn, row) for row in rows}
    assert indexed == {row: by_the_views(session) for row, session in contents.items()}
    assert None in contents.values() or sample == "format_8"
    assert any(each["tool"] - {NONE, UNKNOWN} for each in indexed.values()) or sample != "format_8"
