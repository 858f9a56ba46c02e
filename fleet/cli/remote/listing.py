"""Prints the lists that a server answers with."""

from collections.abc import Callable, Iterable, Sequence
from datetime import UTC

from google.protobuf.message import Message
from google.protobuf.timestamp_pb2 import Timestamp

from fleet.cli.output.terminal import Table, print_json
from fleet.grpc.messages import plain


def when(stamp: Timestamp) -> str:
    """Return a timestamp as UTC text, to the second."""
    return stamp.ToDatetime(UTC).strftime("%Y-%m-%d %H:%M:%SZ")


def show_list[M: Message](
    messages: Iterable[M],
    headings: Sequence[str],
    cells: Callable[[M], Iterable[object]],
    json: bool,
    empty: str,
) -> None:
    """Print a line of JSON for each message, or else a table, saying `empty` if it has no rows."""
    with Table(*headings, empty="" if json else empty) as table:
        for message in messages:
            if json:
                print_json(plain(message))
            else:
                table.add(*cells(message))
