"""Reads the requests for tools, and the tools' answers, in every provider's form."""

from dataclasses import replace
from typing import Any

from sandbox.sessions.entries import Call, ResultEntry
from sandbox.sessions.fields import Fields, error_of, first, listed, rest, word
from sandbox.sessions.payloads import as_object, decoded, text_of

# Signed or encrypted data, which is long and tells a reader nothing.
OPAQUE_KEYS = ("signature", "encrypted_content", "data", "thoughtSignature", "thought_signature")

_REQUEST_TYPES = ("tool_call", "tool-call", "toolCall", "server_tool_call", "invalid_tool_call")
_RESULT_TYPES = ("tool-result", "tool-error")
# Gemini and Bedrock have no `type`; the key of a part says what it is.
_REQUEST_WRAPPERS = ("function_call", "functionCall", "toolUse")
_RESULT_WRAPPERS = ("function_response", "functionResponse")
# Responses items that the caller answers with another item. Any other is run by the provider.
_ANSWERED_CALLS = frozenset("""
    function_call custom_tool_call local_shell_call shell_call computer_call apply_patch_call
    tool_search_call""".split())

_CALL_ID_KEYS = ("call_id", "tool_call_id", "toolCallId", "tool_use_id", "toolUseId")
_ID_KEYS = (*_CALL_ID_KEYS, "id")
_NAME_KEYS = ("name", "toolName", "tool_name", "tool.name")
_ARGUMENT_KEYS = (
    *("arguments", "args", "input", "rawInput", "tool.args", "tool_kwargs", "server_tool_call"),
    *("action", "actions", "operation", "queries", "code"),
)
_OUTPUT_KEYS = (
    *("content", "response", "result", "output", "contents", "server_tool_call_response"),
    *("outputs", "results", "tools", "parts", "blocks"),
)
# The Vercel AI SDK tags each output with one of these types.
_OUTPUT_TAGS = ("text", "json", "content", "error-text", "error-json")
# It begins its answer with one of these when it refuses a call, and its spans have no other sign.
_REFUSALS = ("AI_NoSuchToolError", "AI_InvalidToolInputError", "AI_InvalidToolArgumentsError")


def is_item(fields: Fields) -> bool:
    """Tell whether this is a Responses item other than a message."""
    kind = word(fields, "type") or ""
    return kind in ("reasoning", "tool_search_output") or (
        kind.endswith(("_call", "_call_output")) and kind not in _REQUEST_TYPES
    )


def tool_parts(part: Fields) -> list[Call | ResultEntry]:
    """Return the request or the answer that a part holds, or both, or else nothing."""
    kind = word(part, "type", "block_type") or ""
    if "toolCallId" in part and "state" in part:
        return _invocation(part)
    if kind == "tool-invocation" and isinstance(part.get("toolInvocation"), dict):
        return _invocation(part["toolInvocation"])
    if kind == "tool_use" and "result" in part:  # Inspect's form of a call that the provider ran.
        return [asked(part), _answered(part, has_flag=True)]
    if kind in _REQUEST_TYPES or kind.endswith("tool_use"):
        return [asked(part)]
    if kind in _RESULT_TYPES or kind.endswith(("tool_result", "tool_call_response")):
        return [_answered(part, has_flag="tool_use_id" in part or "status" in part)]
    if kind.startswith("tool-") and not kind.startswith("tool-approval-"):
        return _invocation(part)
    if is_item(part) and kind != "reasoning":
        return _item(part, kind)
    if kind == "function" and "arguments" in as_object(part.get("function")):
        return [asked(part)]  # Koog writes OpenAI's calls as a message's content.
    if not kind and ("toolCallId" in part or "tool.name" in part):
        return [asked(part)]
    if inner := as_object(first(part, *_REQUEST_WRAPPERS)):
        return [asked(inner)]
    if inner := as_object(first(part, *_RESULT_WRAPPERS)):
        error = as_object(inner.get("response")).get("error")
        return [_answered(inner, has_flag=False, stated=error)]
    if inner := as_object(part.get("toolResult")):
        return [_answered(inner, has_flag=True)]
    return _code_execution(part)


def asked(fields: Fields, usual_name: str | None = None) -> Call:
    """Return the request that these fields describe."""
    fields = as_object(fields.get("tool_call")) or fields
    inner = as_object(first(fields, "function", "custom")) or fields
    read = (*_ID_KEYS, *_NAME_KEYS, *_ARGUMENT_KEYS, *_OUTPUT_KEYS, *OPAQUE_KEYS)
    return Call(
        word(inner, *_NAME_KEYS, "function") or usual_name,
        word(fields, *_ID_KEYS),
        decoded(first(inner, *_ARGUMENT_KEYS)),
        source=_unread(fields, "function", "custom", *read),
    )


def tool_message(message: Fields, *, own_id: bool = False) -> ResultEntry:
    """Return the answer that is a whole message. With `own_id`, its `id` is not the call's."""
    extras = as_object(message.get("additional_kwargs"))  # LlamaIndex names the call there.
    fields = {key: extras[key] for key in ("tool_call_id", "name") if key in extras} | message
    found = _answered(fields, has_flag=message.get("status") == "success" or "error" in message)
    if own_id:
        found.id = word(fields, *_CALL_ID_KEYS)
    return found


def _answered(fields: Fields, *, has_flag: bool, stated: Any = None) -> ResultEntry:
    """Read an answer. `has_flag` says that its form has a flag even where none is written."""
    output = first(fields, *_OUTPUT_KEYS)
    has_flag = has_flag or first(fields, "is_error", "isError", "success") is not None
    wrapper = as_object(output)
    tag = word(wrapper, "type") or ""
    if tag in _OUTPUT_TAGS and wrapper.keys() - {"providerOptions"} == {"type", "value"}:
        output, has_flag = wrapper["value"], True
        stated = (output or tag) if tag.startswith("error") else stated
    elif tag == "execution-denied":
        stated = word(wrapper, "reason", "type")
    elif tag.endswith("_tool_result_error"):  # A tool that Anthropic runs fails in this way.
        stated = word(wrapper, "error_code", "type")
    elif (text_of(output) or "").startswith(_REFUSALS):
        stated = output
    error = error_of(fields | {"error": stated} if stated else fields, output)
    read = (*_CALL_ID_KEYS, *_NAME_KEYS, *_ARGUMENT_KEYS, *_OUTPUT_KEYS, *OPAQUE_KEYS)
    return ResultEntry(
        word(fields, *_NAME_KEYS),
        word(fields, *_ID_KEYS),
        output,
        error,
        can_flag_failure=has_flag or bool(error),
        source=_unread(fields, "role", *read),
    )


def _unread(fields: Fields, *read: str) -> Fields:
    """Return the other fields. An item's type and id are kept, since they tell items apart."""
    unread = rest(fields, "type", *read)
    return {
        key: fields[key] for key in ("type", "id") if key in fields and is_item(fields)
    } | unread


def _item(item: Fields, kind: str) -> list[Call | ResultEntry]:
    """Read a Responses item. A call that the provider ran holds its own answer."""
    if kind == "shell_call_output":
        return [_shell_output(item)]
    if kind.endswith("_output"):
        return [_answered(item, has_flag=kind == "apply_patch_call_output")]
    is_named = kind in ("function_call", "custom_tool_call")
    call = asked(item, None if is_named else kind.removesuffix("_call"))
    ended = item.get("status") in (None, "completed", "failed")
    if kind in _ANSWERED_CALLS or not (ended or first(item, *_OUTPUT_KEYS) is not None):
        return [call]
    answer = _answered(item | {"name": call.name}, has_flag=True)
    return [call, replace(answer, source={})]


def _shell_output(item: Fields) -> ResultEntry:
    """Read the answer to a shell call, which tells how each of its commands ended."""
    endings = [as_object(as_object(each).get("outcome")) for each in listed(item, "output")]
    stated = None
    for ending in endings:
        if ending.get("type") == "timeout":
            stated = "the command timed out"
        elif code := first(ending, "exit_code", "exitCode"):
            stated = f"exit code {code}"
    return _answered(item, has_flag=bool(endings) and all(endings), stated=stated)


def _invocation(part: Fields) -> list[Call | ResultEntry]:
    """Read a tool's part of a Vercel UI message, which is a request and, later, its answer too."""
    call = asked(part, (word(part, "type") or "").removeprefix("tool-") or None)
    state = word(part, "state") or ""
    if state != "result" and not state.startswith("output-"):
        return [call]
    stated = (
        word(part, "errorText", "state") if state in ("output-error", "output-denied") else None
    )
    named = part | {"name": call.name}
    # The state "result" is that of releases before 5, which had no state for a failure.
    answer = _answered(named, has_flag=state != "result", stated=stated)
    return [call, replace(answer, source={})]


def _code_execution(part: Fields) -> list[Call | ResultEntry]:
    """Read the code that Gemini runs itself, or what came of it."""
    if code := as_object(first(part, "executableCode", "executable_code")):
        return [Call("code_execution", word(code, "id"), code)]
    if ran := as_object(first(part, "codeExecutionResult", "code_execution_result")):
        outcome = word(ran, "outcome") or ""
        failed = outcome.endswith(("FAILED", "DEADLINE_EXCEEDED"))
        stated = (ran.get("output") or outcome) if failed else None
        return [_answered(ran | {"name": "code_execution"}, has_flag=bool(outcome), stated=stated)]
    return []
