"""Looks at a database as someone with direct access would."""

import zlib
from contextlib import suppress

import sqlalchemy as sa


def every_cell(conn):
    """Gives each table's name with each of its values as bytes, decompressed where it can be."""
    for name in sa.inspect(conn).get_table_names():
        for row in conn.exec_driver_sql(f'SELECT * FROM "{name}"'):
            for value in row:
                data = value if isinstance(value, bytes) else str(value).encode()
                with suppress(zlib.error):
                    data = zlib.decompress(data)
                yield name, data


def tables_that_hold(conn, text):
    return {name for name, data in every_cell(conn) if text.encode() in data}
