"""What every format's reader offers to the code that walks through files."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

from sandbox.sessions.model import Session
from sandbox.sessions.parse import BadSession


@dataclass(frozen=True)
class Gathered:
    """A session that was put together from many values, as it stands now."""

    session: Session | BadSession
    path: Path  # one of the files that it came from, for messages
    # False while the source shows that more is to come, such as a trace that lacks its root.
    finished: bool = True
    # The ids under which parts of it were given before its own id was known.
    replaces: tuple[str, ...] = ()


class Reader(ABC):
    """Turns the JSON values of one format into sessions.

    One reader serves all the files of a command, because a session may span several. A value is
    a line of JSON Lines, a whole file, or an item of an array that no reader recognised whole.
    """

    # True for a log, in which every line belongs to the format once one line has been recognised.
    owns_file: ClassVar[bool] = False

    @abstractmethod
    def recognises(self, value: Any) -> bool:
        """Tell quickly, and without raising, whether this value is surely of this format."""

    @abstractmethod
    def add(self, value: Any, path: Path) -> Iterable[Session]:
        """Take one value, and give the sessions that it holds whole.

        Raises BadSession, naming the field, for a value that cannot be read. A value that was
        added before changes nothing, because a file that is rewritten is read again.
        """

    def restart(self, path: Path) -> None:  # noqa: B027
        """Learn that a file is read from its top. Lines without ids cannot be told otherwise."""

    def lost_a_value(self, path: Path) -> None:  # noqa: B027
        """Learn that a value of this file, after those added so far, could not be decoded or read.

        A session that it may have belonged to lacks whatever it could have held.
        """

    def gathered(self) -> Iterator[Gathered]:
        """Give each session that spans several values and has changed since the last call.

        More values may be added afterwards, as they are when growing files are followed.
        """
        return iter(())

    def notes(self) -> Iterable[str]:
        """Say what was left out on purpose, in sentences for the user."""
        return ()
