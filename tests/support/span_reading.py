"""Makes small spans and log records, and reads them as a session."""

import json

from sandbox.sessions.spans.assemble import session_of_traces
from sandbox.sessions.spans.exports import otlp
from sandbox.sessions.spans.records.reduce import records_of
from sandbox.sessions.spans.trace import Trace
from sandbox.sessions.views.views import Views
from tests.support.trace_writers import logs_request


def session(*spans):
    return session_of(records_of(spans))


def views(*spans):
    return Views(session(*spans))


def said(found):
    return [(message.role, message.text) for message in found.messages]


def agent(name):
    return {"gen_ai.operation.name": "invoke_agent", "gen_ai.agent.name": name}


def usage(tokens):
    return {"gen_ai.usage.input_tokens": tokens, "gen_ai.usage.output_tokens": 1}


def chat(history=(), reply=None, calls=(), tokens=None):
    """Texts in the history are the user's and the assistant's in turn."""
    messages = [
        {"role": ("user", "assistant")[n % 2], "content": each} if isinstance(each, str) else each
        for n, each in enumerate(history)
    ]
    attributes = {"gen_ai.operation.name": "chat", "gen_ai.input.messages": json.dumps(messages)}
    if reply or calls:
        answer = {"role": "assistant", "content": reply, "tool_calls": list(calls)}
        attributes["gen_ai.output.messages"] = json.dumps([answer])
    return attributes | (usage(tokens) if tokens else {})


def ask(name, call_id=None, **arguments):
    return {"id": call_id, "function": {"name": name, "arguments": json.dumps(arguments)}}


def tool(name, call_id=None, arguments=None, result=None):
    facts = {
        "gen_ai.operation.name": "execute_tool",
        "gen_ai.tool.name": name,
        "gen_ai.tool.call.id": call_id,
        "gen_ai.tool.call.arguments": arguments,
        "gen_ai.tool.call.result": result,
    }
    return {key: value for key, value in facts.items() if value is not None}


def logged(*logs):
    """Return log records as they are once they have come through OTLP."""
    return list(otlp.spans_in(logs_request(logs)))


def session_of(records):
    by_trace = {}
    for record in records:
        by_trace.setdefault(record.trace_id, []).append(record)
    return session_of_traces(map(Trace, by_trace.values()))
