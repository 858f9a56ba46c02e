"""Takes in the traces and logs of one upload together, with the readers that the command uses."""

import asyncio
import re
import tempfile
from collections.abc import Awaitable, Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from authoring.profiles.gaps import Gap, gaps_in, in_sentences
from fleet.core.access import Caller
from fleet.core.background import to_its_end
from fleet.core.errors import Invalid, TooLarge
from fleet.core.fairness import Turns
from fleet.core.limits import UNREADABLE_VALUES, UPLOADED_FILE_BYTES
from fleet.ingest.bodies import refusing_too_many_parts
from fleet.ingest.documents import Documents
from sandbox.limits import MIB, REQUEST_PARTS, REQUEST_VALUES
from sandbox.paths import Unreadable
from sandbox.sessions.files.packed import unpacked_parts
from sandbox.sessions.files.reading import Readers, read_sessions
from sandbox.sessions.files.values import Value
from sandbox.sessions.model import Session
from sandbox.sessions.spans.exports import otlp
from sandbox.sessions.spans.exports.otlp_protobuf import check_file
from sandbox.sessions.value_limit import check_json
from sandbox.sessions.views.views import Views

_NOT_TEXT = re.compile(rb"[\x00-\x08\x0e-\x1f]")
_VALUES_OF_ANY_FILE = 1000

type Save = Callable[[Path], Awaitable[None]]


@dataclass
class Taken:
    """What came of an upload. `notes` say what was left out and why, `gaps` what is unrecorded."""

    session_ids: list[str] = field(default_factory=list)
    duplicates: int = 0
    notes: list[str] = field(default_factory=list)
    gaps: list[str] = field(default_factory=list)


@dataclass
class Files:
    """Each session of an upload is submitted as a document."""

    documents: Documents
    turns: Turns[str]

    async def take(self, caller: Caller, files: Sequence[tuple[str, Save]]) -> Taken:
        """Save the files, and submit their sessions. Some take their id from a file's name."""
        organisation = caller.require("events:write")
        with tempfile.TemporaryDirectory() as folder:
            files = sorted(files, key=lambda file: file[0])
            paths = _paths_for([name for name, _ in files], Path(folder))
            for path, (_, save) in zip(paths, files, strict=True):
                path.parent.mkdir(exist_ok=True)
                await save(path)
            async with self.turns.turn(organisation):
                reading = asyncio.create_task(asyncio.to_thread(_read, paths))
                found, taken = await to_its_end(reading)
        notes = taken.notes
        for session_id, document in found:
            try:
                receipt = await self.documents.submit(caller, document)
            except (Invalid, TooLarge) as error:
                notes.append(f"{session_id}: {error}")
                continue
            if receipt.deleted:
                notes.append(f"{session_id} was deleted from the server, and stays deleted")
            else:
                taken.session_ids.append(session_id)
                taken.duplicates += receipt.duplicate
            if receipt.replaced:
                notes.append(
                    f"{session_id} now holds only what this upload has, in place of what it held."
                    " If it spans several files, upload them together."
                )
        return taken


def _paths_for(names: list[str], folder: Path) -> list[Path]:
    """Put the files side by side, since one may refer to another. A repeated name stands apart."""
    safe = [re.sub(r"[/\x00-\x1f]", "_", name)[-60:].lstrip(".") or "upload" for name in names]
    return [
        folder / ("files" if safe.count(name) == 1 else f"{number:04}") / name
        for number, name in enumerate(safe)
    ]


def _check_size(paths: list[Path]) -> None:
    """Hold the files together to the limits of a request, as all their sessions stay in memory."""
    contents, total = [], 0
    for path in paths:
        # The members of an archive share one limit, as the lines of a file do.
        contents.append(b"\n".join(unpacked_parts(path.read_bytes(), UPLOADED_FILE_BYTES)))
        total += len(contents[-1])
        if len(contents) > 1 and total > UPLOADED_FILE_BYTES:
            message = f"these files unpack to over {UPLOADED_FILE_BYTES // MIB} MiB; upload fewer"
            raise TooLarge("too_large", message)
    with refusing_too_many_parts():
        for data in filter(None, contents):
            most = max(_VALUES_OF_ANY_FILE, REQUEST_VALUES * len(data) // total)
            check_json(data, most)
            if _NOT_TEXT.search(data):
                check_file(data, most, REQUEST_PARTS)


class _BoundedReaders(Readers):
    """Holds a packed file, and each export request in a file, to its limit."""

    def __init__(self) -> None:
        super().__init__(unpacked_bytes=UPLOADED_FILE_BYTES)

    def read(self, path: Path, values: Iterable[Value]) -> Iterator[Session | Unreadable]:
        """Read the values, unless one is an export request that is past its limits."""
        return super().read(path, map(_bounded, values))


def _bounded(value: Value) -> Value:
    with refusing_too_many_parts():
        for each in value.content if isinstance(value.content, list) else [value.content]:
            if isinstance(each, dict) and otlp.is_request(each):
                otlp.check_request(each)
    return value


def _read(paths: list[Path]) -> tuple[list[tuple[str, bytes]], Taken]:
    _check_size(paths)
    readers, found, notes = _BoundedReaders(), [], []
    gaps: dict[Gap, None] = {}
    for item in read_sessions(paths, readers):
        if isinstance(item, Unreadable):
            notes.append(str(replace(item, path=Path(item.path.name))))
            if len(notes) > UNREADABLE_VALUES:
                message = f"over {UNREADABLE_VALUES:,} parts of the file cannot be read; {notes[0]}"
                raise Invalid("invalid_file", message)
        else:
            found.append((item.session_id, item.to_json()))
            gaps |= dict.fromkeys(gaps_in(item, Views(item)))
    for note in readers.notes():
        for folder in {path.parent for path in paths}:
            note = note.replace(f"{folder}/", "")  # The sender knows only the files' names.
        notes.append(note)
    return found, Taken(notes=notes, gaps=list(in_sentences(gaps)))
