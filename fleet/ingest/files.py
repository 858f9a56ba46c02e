"""Takes in an uploaded trace or log, with the readers that the command uses."""

import asyncio
import re
import tempfile
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field, replace
from pathlib import Path

from authoring.gaps import Gap, gaps_in, in_sentences
from fleet.core.access import Caller
from fleet.core.background import to_its_end
from fleet.core.errors import Invalid, TooLarge
from fleet.core.fairness import Turns
from fleet.core.limits import UPLOADED_FILE_BYTES
from fleet.ingest.documents import Documents
from sandbox.paths import Unreadable
from sandbox.sessions.files import Readers, read_sessions
from sandbox.sessions.views import Views


@dataclass
class Taken:
    """What came of a file. `notes` say what was left out and why, `gaps` what is unrecorded."""

    session_ids: list[str] = field(default_factory=list)
    duplicates: int = 0
    notes: list[str] = field(default_factory=list)
    gaps: list[str] = field(default_factory=list)


@dataclass
class Files:
    """Each session of a file is submitted as a document."""

    documents: Documents
    turns: Turns[str]

    async def take(
        self, caller: Caller, name: str, save: Callable[[Path], Awaitable[None]]
    ) -> Taken:
        """Have `save` write a file, and submit its sessions. Some take their id from `name`."""
        organisation = caller.require("events:write")
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, re.sub(r"[/\x00-\x1f]", "_", name)[-60:].lstrip(".") or "upload")
            await save(path)
            async with self.turns.turn(organisation):
                found, taken = await to_its_end(asyncio.create_task(asyncio.to_thread(_read, path)))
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
                    f"{session_id} now holds only what this file has, in place of what it held."
                    " Send a session that spans several files with `evalfleet submit`."
                )
        return taken


def _read(path: Path) -> tuple[list[tuple[str, bytes]], Taken]:
    # All its sessions are held in memory, so a packed file may hold no more than a plain one.
    readers, found, notes = Readers(unpacked_bytes=UPLOADED_FILE_BYTES), [], []
    gaps: dict[Gap, None] = {}
    for item in read_sessions([path], readers):
        if isinstance(item, Unreadable):
            notes.append(str(replace(item, path=Path(path.name))))
        else:
            found.append((item.session_id, item.to_json()))
            gaps |= dict.fromkeys(gaps_in(item, Views(item)))
    return found, Taken(notes=notes + readers.notes(), gaps=list(in_sentences(gaps)))
