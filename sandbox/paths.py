"""Finds the files that a command was pointed at."""

import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Unreadable:
    """A file or a line that gave no session, and why."""

    path: Path
    line: int | None
    message: str

    def __str__(self) -> str:
        return f"{self.path}{f':{self.line}' if self.line else ''}: {self.message}"


def find_files(
    paths: Iterable[Path],
    suffixes: tuple[str, ...],
    on_other: Callable[[Path], object] = lambda path: None,
) -> Iterator[Path | Unreadable]:
    """Give named files as they are, and from folders the visible files with these suffixes.

    `on_other` is called with each other visible file.
    """
    for path in paths:
        if not os.path.isdir(path):
            yield path
            continue
        found = False
        errors: list[OSError] = []
        for folder, folders, names in os.walk(path, onerror=errors.append):
            folders[:] = sorted(name for name in folders if not name.startswith("."))
            for name in sorted(names):
                if name.startswith("."):
                    continue
                if name.lower().endswith(suffixes):
                    found = True
                    yield Path(folder, name)
                else:
                    on_other(Path(folder, name))
        for error in errors:
            yield Unreadable(Path(error.filename), None, str(error.strerror))
        if not (found or errors):
            yield Unreadable(path, None, f"holds no {' or '.join(suffixes)} file")
