"""Merges the several kinds of line that a Codex rollout has for one tool call."""

import json
from collections import deque
from dataclasses import dataclass, field

from sandbox.sessions.entries import Call, Entry, Pause, ResultEntry
from sandbox.sessions.fields import Fields, error_of, first, rest, small, word
from sandbox.sessions.logs.codex_outputs import SCRIPT_STEP_ID, exit_error, shown_by
from sandbox.sessions.model import milliseconds_between
from sandbox.sessions.payloads import as_object, decoded, duration_of

# The tool behind each kind of event and of completed item. An MCP call names its own.
_TOOLS = {
    "exec_command": "exec_command",
    "CommandExecution": "exec_command",
    "patch_apply": "apply_patch",
    "FileChange": "apply_patch",
    "mcp_tool_call": None,
    "McpToolCall": None,
    "web_search": "web_search",
    "WebSearch": "web_search",
}
_ARGUMENT_KEYS = ("command", "cwd", "changes", "query")
_OUTPUT_KEYS = ("aggregated_output", "formatted_output", "stdout", "stderr", "results")
# These report how a call ended, and add nothing else to the model's own item.
_ENDINGS = ("CollabAgentToolCall", "DynamicToolCall", "dynamic_tool_call_response")
_SCRIPTS_TO_SEARCH = 32
# A call and its result that were written down together say nothing of how long the tool ran.
_ONE_WRITE_MS = 50


@dataclass
class _Merged:
    call: Call
    result: ResultEntry | None = None
    asked: bool = False  # The model's own item was seen, which has the true name and arguments.
    ended: bool = False  # An event reported the end, with the exact duration.
    late: bool = False  # The call was written down only after it had run.
    steps: list[Fields] = field(default_factory=list)  # The tools that this script called.
    step_error: str | None = None  # The first failure among them.


class ToolCalls:
    """The tool calls of one rollout. Each is appended to `entries` once, and amended there."""

    def __init__(self, entries: list[Entry]) -> None:
        self._entries = entries
        self._calls: dict[str | None, _Merged] = {}
        # A search's item often lacks the id that its event has, so the two are paired by order.
        self._searches: deque[_Merged] = deque()
        self._scripts: deque[_Merged] = deque(maxlen=_SCRIPTS_TO_SEARCH)
        # The calls whose command or script was left running, by the argument that asks for it.
        self._running: dict[tuple[str, str], _Merged] = {}

    def asked(self, call: Call, result: ResultEntry | None, *, late: bool) -> None:
        """Take the model's item for a call, with its result if the provider ran the tool."""
        known = self._calls.get(call.id) if call.id else None
        is_search = call.source.get("type") == "web_search_call"
        if is_search:
            known = self._other_half(known, asked=True)
        if known and not known.asked:
            known.call.name, known.call.arguments = call.name, call.arguments
            known.call.source |= call.source
        else:
            known = self._begin(call, is_search)
            known.late = late
        known.asked = True
        if call.name == "exec" and call.source.get("type") == "custom_tool_call":
            self._scripts.append(known)
        if result:
            merged = self._result(known, None)
            merged.error = merged.error or result.error
            merged.can_flag_failure |= result.can_flag_failure
            if merged.output is None:
                merged.output = result.output

    def answered(self, result: ResultEntry) -> None:
        """Take the item with the output that the model was shown."""
        known = self._calls.get(result.id)
        shown = shown_by(known.call.name if known else result.name, result.output)
        if known is None:
            result.error, result.duration_ms = shown.error or result.error, shown.duration_ms
            result.can_flag_failure |= shown.failed is not None
            self._entries.append(result)
            return
        if known.call.name == "request_user_input":
            self._entries.append(Pause(ts=result.ts))
        merged = self._result(known, result.ts)
        merged.output = result.output
        merged.source |= result.source
        blamed = merged
        if shown.exited and shown.error:
            blamed = self._result(self._starter(known), None)
        blamed.error = blamed.error or shown.error or result.error
        merged.error = merged.error or known.step_error
        # A script goes on after a command has failed, and need not print the exit code.
        hides_a_command = "tools.exec_command" in _code(known.call) and not (
            known.steps or shown.exited
        )
        is_shown = shown.failed is not None and not hides_a_command
        merged.can_flag_failure |= is_shown or result.can_flag_failure
        merged.can_flag_failure |= result.source.get("status") == "completed"
        if shown.running and self._starter(known) is known:
            self._running[shown.running] = known
        if not known.ended or merged.duration_ms is None:
            merged.duration_ms = shown.duration_ms

    def reported(self, event: Fields, ts: str | None) -> None:
        """Take an event or a completed item, if it is about the start or the end of a tool."""
        kind = word(event, "type") or ""
        family = kind.removesuffix("_begin").removesuffix("_end")
        call_id = word(event, "call_id", "id")
        known = self._calls.get(call_id)
        if known and kind in _ENDINGS:
            result = self._result(known, ts)
            result.error, result.can_flag_failure = result.error or error_of(event, None), True
        if family not in _TOOLS or kind == "web_search_begin":
            return
        if event.get("source") == "user_shell":
            return
        if known is None and self._scripts and (call_id or "").startswith(SCRIPT_STEP_ID):
            if not kind.endswith("_begin"):
                self._script_step(event, _call_in(event, _TOOLS[family], call_id))
            return
        is_search = _TOOLS[family] == "web_search"
        if is_search:
            known = self._other_half(known if call_id else None, asked=False)
        if known is None:
            call = _call_in(event, _TOOLS[family], call_id)
            call.ts = ts
            known = self._begin(call, is_search)
            known.late = not kind.endswith("_begin")
        if kind.endswith("_begin"):
            return
        known.ended = True
        result = self._result(known, None if is_search else ts)
        output, error = _ending_in(event)
        if result.output is None:
            result.output = output
        result.can_flag_failure = True
        if error:
            self._result(self._starter(known), ts).error = error
        if (duration_ms := _duration(event.get("duration"))) is not None:
            result.duration_ms = duration_ms
        result.source |= small(event, "call_id", *_OUTPUT_KEYS)

    def _starter(self, known: _Merged) -> _Merged:
        """Return the call that started what this one asks for, so that one failure counts once."""
        if known.call.name not in ("write_stdin", "wait"):
            return known
        arguments = as_object(known.call.arguments)
        keys = ((name, word(arguments, name) or "") for name in arguments)
        return next((self._running[key] for key in keys if key in self._running), known)

    def _script_step(self, event: Fields, step: Call) -> None:
        """Add what a script ran to the latest script that has its command, or else the latest."""
        command = event.get("command")
        words = command[-1] if isinstance(command, list) and command else command
        script = self._scripts[-1]
        if isinstance(words, str):
            quoted = json.dumps(words, ensure_ascii=False)
            having = (each for each in reversed(self._scripts) if quoted in _code(each.call))
            script = next(having, script)
        _, error = _ending_in(event)
        kept = {"name": step.name, "arguments": step.arguments, "error": error}
        script.steps.append(rest(kept))
        script.call.source["steps"] = script.steps
        script.step_error = script.step_error or error
        if script.result:
            script.result.error = script.result.error or error
            script.result.can_flag_failure = True

    def _begin(self, call: Call, is_search: bool) -> _Merged:
        known = self._calls[call.id] = _Merged(call)
        self._entries.append(call)
        if is_search:
            self._searches.append(known)
        return known

    def _other_half(self, known: _Merged | None, *, asked: bool) -> _Merged | None:
        while self._searches and self._searches[0].asked and self._searches[0].ended:
            self._searches.popleft()
        if known or not self._searches or self._searches[0].asked == asked:
            return known
        return self._searches.popleft()

    def _result(self, known: _Merged, ts: str | None) -> ResultEntry:
        if known.result is None:
            call = known.call
            if known.late and call.ts and ts and milliseconds_between(call.ts, ts) < _ONE_WRITE_MS:
                ts = None
            known.result = ResultEntry(call.name, call.id, can_flag_failure=False, ts=ts)
            self._entries.append(known.result)
        return known.result


def _call_in(event: Fields, name: str | None, call_id: str | None) -> Call:
    if name:
        return Call(name, call_id, {key: event[key] for key in _ARGUMENT_KEYS if key in event})
    invocation = as_object(event.get("invocation")) or event
    arguments = decoded(invocation.get("arguments"))
    return Call(word(invocation, "tool"), call_id, arguments, source=small(invocation, "arguments"))


def _code(script: Call) -> str:
    return script.arguments if isinstance(script.arguments, str) else ""


def _ending_in(event: Fields) -> tuple[object, str | None]:
    """Return the output that an event reports, and why the call failed if it did."""
    answer = as_object(event.get("result"))
    printed = next(filter(None, map(event.get, _OUTPUT_KEYS)), first(event, *_OUTPUT_KEYS))
    output = first(answer, "Ok", "Err") or answer or printed
    if error := exit_error(event.get("exit_code"), output):
        return output, error
    if "Err" in answer:
        return output, error_of({"error": answer["Err"], "is_error": True}, None)
    if event.get("status") == "declined":
        return output, "declined"
    return output, error_of(event, event.get("stderr") or output)


def _duration(value: object) -> float | None:
    seconds, nanos = (duration_of(as_object(value).get(key)) for key in ("secs", "nanos"))
    return None if seconds is None else seconds * 1000 + (nanos or 0) / 1e6
