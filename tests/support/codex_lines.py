"""Builds single lines of Codex's rollouts."""


def rollout(*lines, **header):
    """Return a rollout with these lines, one a second."""
    lines = [("session_meta", {"id": "t", "cli_version": "0.99.0"} | header), *lines]
    return [
        {"timestamp": f"2026-05-10T12:00:{second:02}Z", "type": kind, "payload": payload}
        for second, (kind, payload) in enumerate(lines)
    ]


def event(kind, **fields):
    return "event_msg", {"type": kind} | fields


def item(kind, **fields):
    return "response_item", {"type": kind} | fields


def message(role, text):
    return item("message", role=role, content=[{"type": "input_text", "text": text}])


def tokens(total, last=None):
    info = {"total_token_usage": {"input_tokens": total, "output_tokens": total // 10}}
    if last:
        info["last_token_usage"] = {"input_tokens": last, "output_tokens": last // 10}
    return event("token_count", info=info)


def output(text):
    return item("function_call_output", call_id="a", output=text)
