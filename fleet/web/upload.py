"""Takes in files of sessions from a browser."""

from nicegui import ui
from nicegui.events import MultiUploadEventArguments

from fleet.core import limits
from fleet.core.access import Caller
from fleet.results.links import session_path
from fleet.web.tab import Tab
from fleet.web.widgets import elements
from fleet.web.widgets.elements import box, message, text
from sandbox.figures import counted
from sandbox.limits import MIB

_SHOWN = 10
_MOST_FILES = 1000  # The parser of forms refuses more.
# Quasar's own header puts the file input inside its button, which confuses screen readers.
_HEADER = """
    <q-btn flat no-caps class="quiet full-width q-pa-md" icon="upload" @click="props.pickFiles"
        :loading="props.isUploading" label="Drop traces or logs here, or choose them" />
    <div hidden><q-uploader-add-trigger /></div>
"""


def draw_upload(tab: Tab) -> None:
    """Draw the place to drop files at, and below it what came of each upload."""
    too_large = (
        f"Some files were left out, as an upload may have {limits.UPLOADED_FILE_BYTES // MIB} MiB"
        f" in {_MOST_FILES:,} files. Send more, or a folder, with `evalfleet submit`."
    )

    async def uploaded(event: MultiUploadEventArguments) -> None:
        async def take(caller: Caller) -> None:
            files = [(file.name, await file.read()) for file in event.files]
            taken = await tab.fleet.files.take(caller, files)
            name = files[0][0] if len(files) == 1 else counted(len(files), "file")
            with reports, box("stack tight result"):
                found = counted(len(taken.session_ids), "session")
                again = f", of which {taken.duplicates:,} came before" if taken.duplicates else ""
                text(f"{name}: {found}{again}.", "prose")
                if tab.may("events:read"):
                    for session_id in taken.session_ids[:_SHOWN]:
                        elements.link(session_id, session_path(session_id)).classes("prose")
                for note in taken.notes[:_SHOWN]:
                    message(note, "amber prose")
                if len(taken.notes) > _SHOWN:
                    text(f"There are {len(taken.notes) - _SHOWN:,} more such notes.", "amber")
                for sentence in taken.gaps[:_SHOWN]:
                    message(sentence, "muted prose")

        await tab.do(take)
        upload.run_method("removeUploadedFiles")

    formats = "OpenTelemetry, Jaeger, Langfuse, Claude Code, Codex, or a chat's or benchmark's log."
    text(formats, "muted")
    upload = ui.upload(
        multiple=True,
        auto_upload=True,
        max_total_size=limits.UPLOADED_FILE_BYTES,
        max_files=_MOST_FILES,
        on_multi_upload=uploaded,
        on_rejected=lambda: tab.say(too_large, "negative"),
    ).classes("upload")
    upload.add_slot("header", _HEADER)
    reports = box("stack")
