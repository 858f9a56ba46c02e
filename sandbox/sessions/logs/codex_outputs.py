"""Tells from the output of one of Codex's tools whether the call failed.

Codex does not write down its own flag for a failure, so the text is often all that there is.
"""

import re
from typing import NamedTuple

from sandbox.sessions.fields import ERROR_CHARACTERS
from sandbox.sessions.payloads import as_object, decoded, duration_of, text_of

# In code mode the model's one tool is `exec`, and its scripts call the others under such ids.
SCRIPT_STEP_ID = "exec-"
# Codex writes a few lines of its own above a command's output. Only those are searched.
_HEADER = re.compile(
    r"^(?:(?:Chunk ID|Exit code|Wall time|Process|Script|Original token count|Total output lines)"
    r"[^\n]{0,100}\n){1,8}Output:",
    re.MULTILINE,
)
_EXIT_CODE = re.compile(r"^(?:Exit code:|Process exited with code) (-?\d{1,10})$", re.MULTILINE)
_RUNNING = re.compile(r"^(?:Process|Script) running with (session|cell) ID (\S+)$", re.MULTILINE)
_WALL_TIME = re.compile(r"^Wall time:? ([\d.]+) seconds$", re.MULTILINE)
_WHOLE_NUMBER = re.compile(r"(-?[0-9]{1,10})(?:\.0*)?")
# This is how a script prints the whole result of a command that it ran.
_PRINTED_EXIT_CODE = re.compile(r'"wall_time_seconds": ?[\d.e-]+, ?"exit_code": ?(-?\d{1,10})')
# Codex answers so in the place of any tool.
_REFUSAL = re.compile(
    r"unsupported (?:custom tool )?call: |failed to parse function arguments|tool call error: "
    r"|(?:Wall time: [\d.]+ seconds\n)?aborted by user|(?:Tool call|Command) blocked by \w+ hook"
)
_COMMAND_TOOLS = frozenset("""
    exec_command write_stdin shell shell_command local_shell container.exec unified_exec
    apply_patch""".split())
_COMMAND_FAILURE = re.compile(
    r"apply_patch verification failed|(?:exec_command|write_stdin) failed|execution error: "
    r"|(?:exec command|patch) rejected|command timed out|failed in sandbox"
)
_SUCCESS_WORDS = {
    "apply_patch": "Success. Updated the following files",
    "update_plan": "Plan updated",
    "view_image": "attached local image path",
}
# These answer with a JSON object if they worked, and in prose if they did not.
_JSON_TOOLS = frozenset("""
    spawn_agent send_input resume_agent wait wait_agent close_agent list_agents interrupt_agent
    request_user_input get_goal create_goal update_goal list_mcp_resources
    list_mcp_resource_templates read_mcp_resource""".split())


class Shown(NamedTuple):
    """What an output says about its call. `failed` is None if it does not tell."""

    failed: bool | None = None
    error: str | None = None
    duration_ms: float | None = None
    exited: bool = False  # The output tells how a command or a script ended.
    # If that is still running, the argument and the value with which a later call asks for it.
    running: tuple[str, str] | None = None


def shown_by(name: str | None, output: object) -> Shown:
    """Read the output of the tool with this name, as the model was given it."""
    fields, text = as_object(decoded(output)), text_of(output) or ""
    if "output" in fields and (metadata := as_object(fields.get("metadata"))):
        duration_ms = _milliseconds(metadata.get("duration_seconds"))
        return _exited(metadata.get("exit_code"), fields["output"], duration_ms)
    # Some releases first repeat the command, which may take many lines.
    if header := (_HEADER.search if text.startswith("Command: ") else _HEADER.match)(text):
        return _under_header(header[0], text[header.end() :])
    if _REFUSAL.match(text) or (name in _COMMAND_TOOLS and _COMMAND_FAILURE.match(text)):
        return Shown(True, text[:ERROR_CHARACTERS])
    if name == "view_image" and text.startswith("unable to "):
        return Shown(True, text[:ERROR_CHARACTERS])
    if name in _SUCCESS_WORDS and text.startswith(_SUCCESS_WORDS[name]):
        return Shown(False)
    if name in _JSON_TOOLS and fields and not fields.get("error"):
        return Shown(False)
    if name == "view_image" and isinstance(output, list):
        return Shown(False)
    return Shown()


def exit_error(exit_code: object, output: object) -> str | None:
    """Describe the failure that an exit code other than 0 stands for."""
    if not (code := _whole_number(exit_code)):
        return None
    said = (text_of(output) or "").strip()
    return f"exit code {code}: {said}".removesuffix(": ")[:ERROR_CHARACTERS]


def _under_header(header: str, body: str) -> Shown:
    wall_time = _WALL_TIME.search(header)
    duration_ms = _milliseconds(wall_time[1]) if wall_time else None
    if exit_code := _EXIT_CODE.search(header):
        return _exited(exit_code[1], body, duration_ms)
    if running := _RUNNING.search(header):
        return Shown(False, None, duration_ms, running=(f"{running[1]}_id", running[2]))
    if header.startswith("Script failed"):
        return Shown(True, (header + body)[:ERROR_CHARACTERS], duration_ms, exited=True)
    if header.startswith("Script completed"):
        if codes := _PRINTED_EXIT_CODE.findall(body):
            return _exited(next(filter(int, codes), 0), body, duration_ms)
        return Shown(False, None, duration_ms)
    return Shown(duration_ms=duration_ms)


def _exited(exit_code: object, output: object, duration_ms: float | None) -> Shown:
    if _whole_number(exit_code) is None:
        return Shown(duration_ms=duration_ms)
    error = exit_error(exit_code, output)
    return Shown(error is not None, error, duration_ms, exited=True)


def _whole_number(value: object) -> int | None:
    found = _WHOLE_NUMBER.fullmatch(str(value)) if isinstance(value, str | int | float) else None
    return int(found[1]) if found else None


def _milliseconds(seconds: object) -> float | None:
    found = duration_of(seconds)
    return None if found is None else round(found * 1000, 6)
