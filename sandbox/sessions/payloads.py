"""Reads the many ways in which agents write down text, token counts and failures."""

import json
import math
import re
from contextlib import suppress
from typing import Any, NamedTuple

from sandbox import limits
from sandbox.sessions.model import json_bytes

TEXT_BLOCKS = (None, "text", "input_text", "output_text", "refusal")
FAILED_STATUSES = ("error", "failed", "failure")
_ERROR_FLAGS = ("is_error", "iserror")
_MAY_SHOW_HOW_IT_WENT = re.compile(
    r'"(is_?error|error|success|exit_?code|returncode|timed_out)"', re.IGNORECASE
)
_JSON_CONTAINER = re.compile(r"\s*[\[{]")
_JSON_OBJECT = re.compile(r"\s*\{")
# Without letter case and punctuation: OpenAI, Anthropic, Gemini, Bedrock, Cohere, Mistral and kin.
_TOKEN_LIMIT_REASONS = frozenset("""
    length maxtokens maxtoken maxoutputtokens maxcompletiontokens maxnewtokens maxlength
    modellength tokenlimit errorlimit modelcontextwindowexceeded contextwindowexceeded
    contextlengthreached maxpredictedtokensreached""".split())
_CACHE_READS = (
    ("cache_read_input_tokens",),
    ("cached_tokens",),
    ("cached_input_tokens",),
    ("cache_read_tokens",),
    ("prompt_cache_hit_tokens",),
    ("prompt_tokens_details", "cached_tokens"),
    ("input_tokens_details", "cached_tokens"),
    ("input_token_details", "cache_read"),
    ("cacheReadInputTokens",),
    ("cachedContentTokenCount",),
    ("cached_content_token_count",),
)
_CACHE_WRITES = (
    ("cache_write_tokens",),
    ("cache_creation_input_tokens",),
    ("cacheWriteInputTokens",),
    ("cache_write_input_tokens",),
    ("prompt_tokens_details", "cache_write_tokens"),
    ("input_tokens_details", "cache_write_tokens"),
    ("input_token_details", "cache_creation"),
)
# Each provider's key for a count, with the keys that it gives on top of that count. Gateways repeat
# Anthropic's cache counts beside `prompt_tokens`, which includes them.
_INPUT_KEYS = (
    ("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens"),
    ("prompt_tokens",),
    ("inputTokens", "cacheReadInputTokens", "cacheWriteInputTokens"),
    ("promptTokenCount", "toolUsePromptTokenCount"),
    ("prompt_token_count", "tool_use_prompt_token_count"),
)
_OUTPUT_KEYS = (
    ("output_tokens",),
    ("completion_tokens",),
    ("outputTokens",),
    ("candidatesTokenCount", "thoughtsTokenCount"),
    ("candidates_token_count", "thoughts_token_count"),
)
_USAGE_KEYS = ("usage", "usageMetadata", "usage_metadata")
_EXIT_CODE_KEYS = ("exit_code", "exitcode", "returncode")


class Usage(NamedTuple):
    """Token counts. `input_tokens` includes cache reads and writes. None means not recorded."""

    input_tokens: int | None = None
    output_tokens: int | None = None
    cached_tokens: int | None = None
    cache_write_tokens: int | None = None


class Failure(NamedTuple):
    """Why a tool call failed, and the key of its result that says so."""

    text: str
    key: str


def text_of(content: object) -> str | None:
    """Return a string as it is, or the text blocks joined by line breaks; None without any text."""
    if isinstance(content, str):
        return content
    blocks = content if isinstance(content, list) else [content]
    texts = [text for block in blocks if (text := _block_text(block)) is not None]
    return "\n".join(texts) if texts else None


def _block_text(block: object) -> str | None:
    if isinstance(block, str):
        return block
    if not isinstance(block, dict) or block.get("type") not in TEXT_BLOCKS or block.get("thought"):
        return None
    for key in ("text", "content", "refusal"):
        if isinstance(text := block.get(key), str):
            return text
    return None


def count_of(value: object) -> int | None:
    """Return a count that was written as a number or as digits, and None for anything else."""
    if isinstance(value, str) and re.fullmatch(r"\s*[0-9]{1,18}(\.0*)?\s*", value):
        return int(value.partition(".")[0])
    if type(value) is int or (type(value) is float and value.is_integer()):
        return int(value) if 0 <= value < 2**63 else None
    return None


def duration_of(value: object) -> float | None:
    """Return a length of time that was written as a number or as digits, if it can be one."""
    if isinstance(value, str) and re.fullmatch(r"\s*[0-9]{1,18}(\.[0-9]*)?\s*", value):
        return float(value)
    if type(value) is int or (type(value) is float and math.isfinite(value)):
        return value if 0 <= value < 2**63 else None
    return None


def usage_of(payload: dict[str, Any]) -> Usage:
    """Return the token counts that stand at the top of a payload or under its `usage`."""
    places = [payload, *filter(None, (as_object(payload.get(key)) for key in _USAGE_KEYS))]

    def count(*path: str) -> int | None:
        for place in places:
            value: Any = place
            for key in path:
                value = value.get(key) if isinstance(value, dict) else None
            if value is not None and (found := count_of(value)) is not None:
                return found
        return None

    def total(spellings: tuple[tuple[str, ...], ...]) -> int | None:
        for key, *on_top in spellings:
            if (found := count(key)) is not None:
                return found + sum(count(each) or 0 for each in on_top)
        return None

    def first(paths: tuple[tuple[str, ...], ...]) -> int | None:
        return next((found for path in paths if (found := count(*path)) is not None), None)

    return Usage(total(_INPUT_KEYS), total(_OUTPUT_KEYS), first(_CACHE_READS), first(_CACHE_WRITES))


def reached_token_limit(stop_reason: str) -> bool:
    """Tell whether this is some provider's way of saying that the reply was cut off."""
    word = re.sub("[^a-z]", "", stop_reason[:100].lower())
    return word.removeprefix("finishreason").removeprefix("stopreason") in _TOKEN_LIMIT_REASONS


def failure_of(result: dict[str, Any]) -> Failure | None:
    """Return how the payload of a tool's result says that it failed, or None if it does not."""
    fields = _by_lower_case(result)
    error, output = fields.get("error"), fields.get("output")
    if error and error is not True and (text := _as_text(error)).strip():
        return Failure(text, "error")
    inner = _fields_of_output(output)
    if error is True:
        key = "error"
    elif any(_says(fields.get(flag), "true") for flag in _ERROR_FLAGS):
        key = "is_error"
    elif any(_says(inner.get(flag), "true") for flag in _ERROR_FLAGS):
        key = "output.is_error"
    elif _says(fields.get("success"), "false"):
        key = "success"
    elif _says(fields.get("status"), *FAILED_STATUSES):
        key = "status"
    elif inner.get("error") and (text := _as_text(inner["error"])).strip():
        return Failure(_as_text(output) if inner["error"] is True else text, "output.error")
    elif _exit_code(fields) or _says(fields.get("timed_out"), "true"):
        key = "exit_code"
    elif _exit_code(inner) or _says(inner.get("timed_out"), "true"):
        key = "output.exit_code"
    else:
        return None
    said = text_of(inner.get("content")) or (_as_text(output) if output else "")
    return Failure(said if said.strip() else "the tool failed, and gave no reason", key)


def shows_how_it_went(result: dict[str, Any]) -> bool:
    """Tell whether a result shows a failure, or has an output that says that it succeeded."""
    inner = _fields_of_output(result.get("output"))
    return (
        failure_of(result) is not None
        or any(_says(inner.get(flag), "false") for flag in _ERROR_FLAGS)
        or _says(inner.get("success"), "true")
        or _exit_code(inner) == 0
    )


def _fields_of_output(output: object) -> dict[str, Any]:
    """Return the fields of an output that is an object, or the text of one."""
    if isinstance(output, list) and len(output) == 1:
        block = as_object(output[0])  # Providers wrap an output in one block of text or JSON.
        if block.get("type") == "text" or block.keys() in ({"text"}, {"json"}):
            output = block.get("json", block.get("text"))
    if isinstance(output, str) and _JSON_OBJECT.match(output):
        output = decoded(output) if _MAY_SHOW_HOW_IT_WENT.search(output) else None
    return _by_lower_case(output) if isinstance(output, dict) else {}


def _exit_code(fields: dict[str, Any]) -> int | None:
    codes = (fields.get(key) for key in _EXIT_CODE_KEYS)
    return next((code for code in codes if type(code) is int), None)


def _by_lower_case(fields: dict[str, Any]) -> dict[str, Any]:
    return {key.lower(): value for key, value in fields.items() if value is not None}


def _says(value: object, *words: str) -> bool:
    return isinstance(value, str | bool) and str(value).strip().lower() in words


def _as_text(value: object) -> str:
    if isinstance(value, dict) and isinstance(value.get("message"), str) and value["message"]:
        return str(value["message"])
    return text_of(value) or json_bytes(value).decode()


def attributes_in(fields: dict[str, Any]) -> dict[str, Any]:
    """Return the `metadata` and `attributes` objects as one. Of two equal keys the second wins."""
    found: dict[str, Any] = {}
    for name in "metadata", "attributes":
        if isinstance(attached := fields.get(name), dict):
            found |= attached
    return found


def decoded(value: Any) -> Any:
    """Return the object or array that a JSON text holds, and any other value as it is."""
    if not (isinstance(value, str) and _JSON_CONTAINER.match(value)):
        return value
    try:
        found = loaded(value)
    except (ValueError, RecursionError):
        return value
    return value if is_too_deep([found]) else found


def from_json(value: Any) -> Any:
    """Return whatever a JSON text holds, a number or a text too, and any other value as it is."""
    if isinstance(value, str):
        with suppress(ValueError, RecursionError):
            found = loaded(value)
            return value if is_too_deep([[found]]) else found
    return value


def loaded(text: str | bytes) -> Any:
    """Decode JSON as `json.loads` does, but let other threads run if there is much of it."""
    if len(text) < limits.MIB:
        return json.loads(text)
    # The decoder keeps the interpreter to itself, except when it calls a function in Python.
    return json.loads(text, object_hook=lambda fields: fields)


def is_too_deep(containers: list[Any]) -> bool:
    """Tell whether any of these nests past a session's limit. Each is itself the first level."""
    level = containers
    for _ in range(limits.SESSION_NESTING):
        level = [
            child
            for parent in level
            for child in (parent.values() if type(parent) is dict else parent)
            if type(child) is dict or type(child) is list
        ]
        if not level:
            return False
    return True


def as_object(value: object) -> dict[str, Any]:
    """Return an object as it is, and an empty one for anything else."""
    return value if isinstance(value, dict) else {}
