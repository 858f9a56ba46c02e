"""Prints data to stdout and the rest to stderr. Users' text never controls the terminal."""

import json
import re
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from enum import IntEnum
from pathlib import Path
from typing import NoReturn, Self

import typer

_UNSAFE = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_COLOURS = {
    "green": ("succeeded", "scored", "enabled", "done", "ok", "delivered"),
    "red": ("failed", "timed_out", "error", "timeout", "firing", "given_up"),
    "yellow": ("queued", "running", "cancelled"),
}
_WIDEST_PADDING = 60


class Exit(IntEnum):
    """Lists the command's exit codes. Where several apply, the highest wins."""

    FINE = 0
    REFUSED_OR_FAILED = 1
    BAD_INPUT = 2
    NO_JAIL = 3


def safe(text: object) -> str:
    """Return the text with every control character but the line feed shown as its escape."""
    return _UNSAFE.sub(lambda match: ascii(match[0])[1:-1], str(text))


def one_line(text: object) -> str:
    """Return the text with every control character shown as its escape, the line feed too."""
    return safe(text).replace("\n", "\\n")


def say(message: object) -> None:
    """Print a message to stderr, with its control characters escaped."""
    print(safe(message), file=sys.stderr)


def fail(code: Exit, message: object) -> NoReturn:
    """Print an error to stderr, and end the command with this exit code."""
    say(f"evalfleet: {message}")
    raise typer.Exit(code)


def print_json(value: object) -> None:
    """Print a value to stdout as one line of JSON."""
    print(json.dumps(value))


def show(value: object, text: str, json: bool) -> None:
    """Print a value as one line of JSON, or else the text that says the same."""
    if json:
        print_json(value)
    else:
        print(safe(text), flush=True)


def write_report(path: Path, content: bytes) -> None:
    """Write a file, with any folders that it needs, or end the command."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
    except OSError as error:
        fail(Exit.BAD_INPUT, f"cannot write {path}: {error.strerror}")


class Table:
    """Prints as it fills, so that it may be of any length. A last cell may span lines."""

    def __init__(self, *headings: str, empty: str = "") -> None:
        self._rows: list[Sequence[str]] = []
        self._headings: Sequence[str] | None = headings
        self._empty = empty
        self._widths = [0] * (len(headings) - 1)
        self._printed_at = time.monotonic()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        self.flush()
        if self._headings and self._empty and not failure:
            say(self._empty)

    def add(self, *cells: object) -> None:
        """Add a row, and print the waiting rows if there are many or a second has passed."""
        *first, last = map(safe, cells)
        self._rows.append([*(cell.replace("\n", "\\n") for cell in first), last])
        if len(self._rows) >= 500 or time.monotonic() - self._printed_at > 1:
            self.flush()

    def flush(self) -> None:
        """Print the waiting rows, under the headings if they are the first."""
        from rich.cells import cell_len

        if self._rows and self._headings:
            self._rows.insert(0, [heading.upper() for heading in self._headings])
            self._headings = None
        for column, width in enumerate(self._widths):
            widths = [min(cell_len(row[column]), _WIDEST_PADDING) for row in self._rows]
            self._widths[column] = max([width, *widths])
        margin = "\n" + " " * min(8, sum(self._widths))
        for *first, last in self._rows:
            padded = [
                _coloured(cell) + " " * (width - cell_len(cell))
                for cell, width in zip(first, self._widths, strict=True)
            ]
            print("  ".join([*padded, last.replace("\n", margin)]).rstrip(), flush=True)
        self._rows.clear()
        self._printed_at = time.monotonic()


def _coloured(cell: str) -> str:
    colour = next((name for name, words in _COLOURS.items() if cell in words), None)
    return typer.style(cell, fg=colour) if colour and sys.stdout.isatty() else cell


@contextmanager
def progress(noun: str, total: int | None = None) -> Iterator[Callable[[int], None]]:
    """Show a progress bar, on a terminal only. Yield a function that takes how many are done."""
    if not sys.stderr.isatty():
        yield lambda _: None
        return
    from rich import progress as bars
    from rich.console import Console

    count = bars.MofNCompleteColumn() if total else bars.TextColumn("{task.completed:,}")
    with bars.Progress(
        bars.BarColumn(),
        count,
        noun,
        bars.TimeElapsedColumn(),
        console=Console(stderr=True, soft_wrap=True),
        transient=True,
        redirect_stdout=sys.stdout.isatty(),
    ) as bar:
        task = bar.add_task(noun, total=total)
        yield lambda done: bar.update(task, completed=done)
