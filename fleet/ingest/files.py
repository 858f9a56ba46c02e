"""Takes in sessions of any format: the files of one upload together, or one request's body."""

import asyncio
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from authoring.profiles.gaps import Gap, gaps_in, in_sentences
from fleet.core.access import Caller
from fleet.core.background import to_its_end
from fleet.core.errors import Invalid, TooLarge
from fleet.core.fairness import Turns
from fleet.core.limits import UNREADABLE_VALUES, UPLOADED_FILE_BYTES
from fleet.ingest.documents import Documents, Receipt
from fleet.ingest.facts import Facts
from fleet.ingest.reading import MemoryReaders, check_values, read_body, unpacked
from fleet.records.evaluations import EvaluationRef
from sandbox.limits import MIB, REQUEST_VALUES
from sandbox.paths import Unreadable
from sandbox.sessions.files.reading import read_sessions
from sandbox.sessions.views.views import Views

_VALUES_OF_ANY_FILE = 1000
_FOLDER = Path("/upload")  # It is only a name. Unmasked files are never written to disk.


@dataclass
class Taken:
    """What came of an upload. `notes` say what was left out and why, `gaps` what is unrecorded."""

    session_ids: list[str] = field(default_factory=list)
    duplicates: int = 0
    notes: list[str] = field(default_factory=list)
    gaps: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Submitted:
    """What came of one body: a receipt for each session, and what the readers left out."""

    receipts: list[Receipt]
    notes: list[str]

    @property
    def whole(self) -> Receipt:
        """Return the only receipt, or else one without ids that sums them all up."""
        if len(every := self.receipts) == 1:
            return every[0]
        return Receipt(
            session_id="",
            session_revision="",
            evaluation=EvaluationRef(0, ""),
            duplicate=all(each.duplicate for each in every),
            runs=[run for each in every for run in each.runs],
            deleted=all(each.deleted for each in every),
            replaced=any(each.replaced for each in every),
        )


@dataclass
class Files:
    """Each session that is read is submitted as a document."""

    documents: Documents
    turns: Turns[str]

    async def submit(
        self, caller: Caller, body: bytes, facts: Facts, *, wait: bool = False
    ) -> Submitted:
        """Submit the sessions of a body in any format, once all of it has been read."""
        organisation = caller.require("events:write")
        if wait:
            caller.require("evaluations:read")
        async with self.turns.turn(organisation):
            reading = asyncio.to_thread(read_body, body, facts)
            sessions, notes = await to_its_end(asyncio.create_task(reading))
            receipts = [await self.documents.store(organisation, each) for each in sessions]
        del sessions  # They need not stay in memory during a wait.
        if wait:
            receipts = [await self.documents.with_runs(caller, each) for each in receipts]
        return Submitted(receipts, notes)

    async def take(self, caller: Caller, files: Sequence[tuple[str, bytes]]) -> Taken:
        """Submit the sessions of named files. Some take their id from a file's name."""
        organisation = caller.require("events:write")
        files = sorted(files, key=lambda file: file[0])
        paths = _paths_for([name for name, _ in files])
        by_path = {path: data for path, (_, data) in zip(paths, files, strict=True)}
        async with self.turns.turn(organisation):
            found, taken = await to_its_end(asyncio.create_task(asyncio.to_thread(_read, by_path)))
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
                taken.session_ids.append(receipt.session_id)
                taken.duplicates += receipt.duplicate
            if receipt.replaced:
                notes.append(
                    f"{session_id} now holds only what this upload has, in place of what it held."
                    " If it spans several files, upload them together."
                )
        return taken


def _paths_for(names: list[str]) -> list[Path]:
    """Put the files side by side, since one may refer to another. A repeated name stands apart."""
    safe = [re.sub(r"[/\x00-\x1f]", "_", name)[-60:].lstrip(".") or "upload" for name in names]
    return [
        _FOLDER / ("files" if safe.count(name) == 1 else f"{number:04}") / name
        for number, name in enumerate(safe)
    ]


def _check_size(files: Collection[bytes]) -> None:
    """Hold the files together to the limits of a request, as all their sessions stay in memory."""
    contents, total = [], 0
    for file in files:
        contents.append(unpacked(file, UPLOADED_FILE_BYTES))
        total += len(contents[-1])
        if len(contents) > 1 and total > UPLOADED_FILE_BYTES:
            message = f"these files unpack to over {UPLOADED_FILE_BYTES // MIB} MiB; upload fewer"
            raise TooLarge("too_large", message)
    for data in filter(None, contents):
        check_values(data, max(_VALUES_OF_ANY_FILE, REQUEST_VALUES * len(data) // total))


def _read(files: dict[Path, bytes]) -> tuple[list[tuple[str, bytes]], Taken]:
    _check_size(files.values())
    readers, found, notes = MemoryReaders(files, UPLOADED_FILE_BYTES), [], []
    gaps: dict[Gap, None] = {}
    for item in read_sessions(files, readers):
        if isinstance(item, Unreadable):
            notes.append(str(replace(item, path=Path(item.path.name))))
            if len(notes) > UNREADABLE_VALUES:
                message = f"over {UNREADABLE_VALUES:,} parts of the file cannot be read; {notes[0]}"
                raise Invalid("invalid_file", message)
        else:
            found.append((item.session_id, item.to_json()))
            gaps |= dict.fromkeys(gaps_in(item, Views(item)))
    for note in readers.notes():
        for folder in {path.parent for path in files}:
            note = note.replace(f"{folder}/", "")  # The sender knows only the files' names.
        notes.append(note)
    return found, Taken(notes=notes, gaps=list(in_sentences(gaps)))
