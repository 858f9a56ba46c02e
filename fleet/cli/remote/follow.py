"""Feeds files to the server as they appear and grow, for `submit --follow`."""

import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

import evalfleet
from fleet.cli.output.terminal import say
from fleet.cli.remote.connection import REFUSED_SESSION
from sandbox import limits
from sandbox.figures import counted
from sandbox.paths import Unreadable
from sandbox.sessions.files.growing import GrowingFiles
from sandbox.sessions.files.native import NativeReader
from sandbox.sessions.files.reading import Readers
from sandbox.sessions.model import Session, json_bytes
from sandbox.sessions.parse import BadSession, flat_event, is_flat_event
from sandbox.sessions.reader import Gathered

_BATCH_BYTES = 4 * limits.MIB
_LINE_BYTES = limits.SESSION_BYTES - _BATCH_BYTES
_TEMPORARY = ("UNAVAILABLE", "RESOURCE_EXHAUSTED", "DEADLINE_EXCEEDED")
# How long a log or a trace must be quiet: when it looks finished, and when more should come.
_FINISHED_SECONDS = 3
_UNFINISHED_SECONDS = 300


class _EventForwarder(NativeReader):
    """Sends flat events on in batches, since the server itself puts their sessions together."""

    def __init__(self, client: evalfleet.Client) -> None:
        super().__init__()
        self._client = client
        self._batch = bytearray()

    def add(self, value: Any, path: Path) -> Iterable[Session]:
        if not is_flat_event(value):
            return super().add(value, path)
        flat_event(value)
        if len(line := json_bytes(value)) > _LINE_BYTES:
            raise BadSession("the line is too long")
        self._batch += line + b"\n"
        if len(self._batch) >= _BATCH_BYTES:
            self.flush()
        return ()

    def flush(self) -> None:
        """Send the events that are waiting."""
        batch, self._batch = bytes(self._batch), bytearray()
        if batch and (accepted := _until_it_works(lambda: self._client.add_events(batch)).accepted):
            say(f"sent {counted(accepted, 'event')}")


def follow(client: evalfleet.Client, paths: list[Path]) -> None:
    """Send the files' sessions until interrupted. The server drops what a restart sends again."""
    client.add_events(b"")  # A wrong address or key should show at once.
    say(f"following {', '.join(map(str, paths))}; Ctrl-C stops")
    forwarder = _EventForwarder(client)
    readers = Readers(native=forwarder)
    files = GrowingFiles(paths, readers)
    waiting: dict[str, tuple[float, Session]] = {}  # by id, with the time at which each is due
    told_of_unread = False
    while True:
        started = time.process_time()
        changed = files.changed()
        looking = time.process_time() - started
        if not told_of_unread and (note := readers.unread_note()):
            told_of_unread = True
            say(note)
        for path in changed:
            for item in files.read(path):
                if isinstance(item, Unreadable):
                    say(item)
                else:
                    _submit(client, item)
        forwarder.flush()
        started = time.process_time()
        for each in readers.gathered():
            _hold(each, waiting)
        looking += time.process_time() - started
        for session_id in [name for name, (due, _) in waiting.items() if due <= time.time()]:
            _submit(client, waiting.pop(session_id)[1])
        time.sleep(min(30, max(0.25, 10 * looking)))


def _hold(gathered: Gathered, waiting: dict[str, tuple[float, Session]]) -> None:
    for stand_in in gathered.replaces:
        waiting.pop(stand_in, None)
    if isinstance(gathered.session, BadSession):
        say(f"{gathered.path}: {gathered.session}")
        return
    quiet = _FINISHED_SECONDS if gathered.finished else _UNFINISHED_SECONDS
    changed_at = time.time()
    if gathered.session.session_id not in waiting:
        with suppress(OSError):  # A file from long ago has been quiet for long enough.
            changed_at = min(changed_at, gathered.path.stat().st_mtime)
    waiting[gathered.session.session_id] = changed_at + quiet, gathered.session


def _submit(client: evalfleet.Client, session: Session) -> None:
    try:
        if not _until_it_works(lambda: client.submit(session.to_json())).duplicate:
            say(f"sent the session {session.session_id}")
    except evalfleet.Error as error:
        if error.reason not in REFUSED_SESSION:
            raise
        say(f"{session.session_id}: {error}")


def _until_it_works[R](call: Callable[[], R]) -> R:
    said = ""
    while True:
        try:
            return call()
        except evalfleet.Error as error:
            if error.code.name not in _TEMPORARY:
                raise
            if error.code.name != said:
                said = error.code.name
                say(f"{error}; trying again until it works")
            time.sleep(error.retry_after or 1)
