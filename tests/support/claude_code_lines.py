"""Builds single lines of Claude Code's logs."""

from itertools import count

NUMBERS = count()


def line(second, kind, message, **more):
    fields = {"type": kind, "sessionId": "s", "uuid": f"u{next(NUMBERS)}", "version": "2.0.1"}
    return fields | {"timestamp": f"2026-05-10T12:00:{second:02}Z", "message": message} | more


def user(second, content, **more):
    return line(second, "user", {"role": "user", "content": content}, **more)


def model(second, message_id, block, output_tokens=1, name="m", **more):
    usage = {"input_tokens": 4, "cache_read_input_tokens": 96, "output_tokens": output_tokens}
    message = {"id": message_id, "model": name, "content": [block], "usage": usage}
    return line(second, "assistant", message, **more)


def text(words):
    return {"type": "text", "text": words}


def use(call_id):
    return {"type": "tool_use", "id": call_id, "name": "Task", "input": {}}


def result(call_id, **more):
    return [{"type": "tool_result", "tool_use_id": call_id, "content": "out"} | more]


def printed(each, parent=None):
    kept = {key: each[key] for key in ("type", "uuid", "message")}
    return kept | {"session_id": "s", "parent_tool_use_id": parent}
