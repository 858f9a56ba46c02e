"""Looks at a database as someone with direct access would."""

import zlib

import sqlalchemy as sa


def every_column(conn):
    """Gives a table's name with all the values of one column, as bytes to search in.

    They are decompressed where they can be. The database is shared and grows large, so a column
    without binary values is joined in one step.
    """
    for name in sa.inspect(conn).get_table_names():
        rows = conn.exec_driver_sql(f'SELECT * FROM "{name}"').all()
        for values in zip(*rows, strict=True):
            if bytes in set(map(type, values)):
                yield name, b"\0".join(map(_unpacked, values))
            else:
                yield name, "\0".join(map(str, values)).encode()


def _unpacked(value):
    if not isinstance(value, bytes):
        return str(value).encode()
    try:
        return zlib.decompress(value)
    except zlib.error:
        return value


def tables_that_hold(conn, text):
    needle = text.encode()
    return {name for name, data in every_column(conn) if needle in data}
