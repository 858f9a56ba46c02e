"""A scripted refund agent. This folder is run by a pytest of its own, also on Python 3.10."""

import json

TOOLS = {
    "get_order": ({"order": "A1"}, {"total": 40}),
    "issue_refund": ({"order": "A1", "amount": 40}, {"success": True}),
}


def turns(asks):
    """Each is what the user says, the tools that the agent calls, and its reply."""
    if asks:
        return [("A1 broke", ["get_order"], "Refund it?"), ("Yes", ["issue_refund"], "Refunded.")]
    return [("A1 broke", ["get_order", "issue_refund"], "Refunded.")]


def chat(asks):
    messages = []
    for question, tools, reply in turns(asks):
        messages.append({"role": "user", "content": question})
        for name in tools:
            arguments, output = map(json.dumps, TOOLS[name])
            call = {"id": name, "function": {"name": name, "arguments": arguments}}
            messages.append({"role": "assistant", "tool_calls": [call | {"type": "function"}]})
            messages.append({"role": "tool", "tool_call_id": name, "content": output})
        messages.append({"role": "assistant", "content": reply})
    return messages


def run_traced(tracer, asks, conversation=None):
    """Emits a trace for each turn."""
    for question, tools, reply in turns(asks):
        asked = {"gen_ai.input.messages": _said("user", question)}
        answered = {"gen_ai.output.messages": _said("assistant", reply)}
        begun = {"gen_ai.output.messages": _said("assistant", "One moment.")}
        named = {"gen_ai.conversation.id": conversation} if conversation else {}
        with span(tracer, "invoke_agent", asked | answered | named):
            with span(tracer, "chat", asked | begun):
                pass
            for name in tools:
                arguments, output = map(json.dumps, TOOLS[name])
                call = {"gen_ai.tool.call.arguments": arguments, "gen_ai.tool.call.result": output}
                with span(tracer, "execute_tool", call | {"gen_ai.tool.name": name}):
                    pass
            with span(tracer, "chat", asked | answered):
                pass


def span(tracer, operation, attributes):
    attributes = attributes | {"gen_ai.operation.name": operation}
    return tracer.start_as_current_span(operation, attributes=attributes)


def _said(role, text):
    return json.dumps([{"role": role, "parts": [{"type": "text", "content": text}]}])
