"""Writes spans, and whole conversations, in each of the trace formats.

Each turn is a trace whose root comes last. A failed tool has its output as its status message.
"""

import base64
import json
from datetime import timedelta
from itertools import count

from google.protobuf.json_format import ParseDict
from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from sandbox.sessions.spans.span import Span
from tests.support.conversations import START

_START = int(START.timestamp()) * 10**9


def span(number, parent=None, times=(0, 1000), attributes=None, *, trace=1, name="work", **more):
    """Make a span from small numbers. The times are milliseconds after START."""
    start, end = (None if time is None else _START + time * 10**6 for time in times)
    parent_id = None if parent is None else f"{parent:016x}"
    ids = f"{trace:032x}", f"{number:016x}", parent_id
    return Span(*ids, name, start, end, attributes=attributes or {}, **more)


def log(name, parent=None, time=0, attributes=None, body=None, *, trace=1, scope=None):
    """Make a log record. It was written in the span `parent`, and has no trace without one."""
    record = {
        "eventName": name,
        "timeUnixNano": str(_START + time * 10**6),
        "attributes": _pairs(attributes or {}),
    }
    if body is not None:
        record["body"] = _tagged(body)
    if parent is not None:
        record |= {"traceId": f"{trace:032x}", "spanId": f"{parent:016x}"}
    return {"scope": {"name": scope or ""}, "logRecords": [record]}


def logs_request(logs):
    return {"resourceLogs": [{"scopeLogs": list(logs)}]}


def logs_bytes(logs):
    request = json.loads(json.dumps(logs_request(logs)))
    for scoped in request["resourceLogs"][0]["scopeLogs"]:
        [record] = scoped["logRecords"]
        record |= {key: base64_id(record[key]) for key in ("traceId", "spanId") if key in record}
    return ParseDict(request, ExportLogsServiceRequest()).SerializeToString()


def write_otlp_genai(conversation) -> bytes:
    return json.dumps(otlp_request(spans_of(conversation, GenAi))).encode()


def write_otlp_openinference(conversation) -> bytes:
    return json.dumps(otlp_request(spans_of(conversation, OpenInference))).encode()


def write_otlp_protobuf(conversation) -> bytes:
    return otlp_bytes(spans_of(conversation, GenAi))


def write_jaeger(conversation) -> bytes:
    return json.dumps(jaeger_export(spans_of(conversation, GenAi))).encode()


def write_langfuse(conversation) -> bytes:
    spans = spans_of(conversation, Langfuse)
    traces = [
        {
            "id": root.trace_id,
            "timestamp": _iso(root.start),
            "name": conversation.agent_id,
            "sessionId": conversation.session_id,
            "environment": conversation.environment,
            "release": conversation.release,
            "observations": [_observation(s) for s in spans if s.trace_id == root.trace_id],
        }
        for root in spans
        if root.parent_id is None
    ]
    return json.dumps(traces).encode()


def spans_of(conversation, convention):
    resource = {
        "deployment.environment.name": conversation.environment,
        "service.version": conversation.release,
    }
    spans, history, numbers = [], [], count(1)
    for trace, turn in enumerate(conversation.turns, 1):
        root, shared = next(numbers), {"trace": trace, "resource": resource}
        history.append(convention.user(turn.user))
        for reply in turn.replies:
            attributes = convention.model(conversation.model, history, reply)
            times = reply.started, reply.ended
            spans.append(span(next(numbers), root, times, attributes, **shared))
            history.append(convention.assistant(reply))
            for tool in reply.tools:
                own = {"status": "error", "status_message": tool.output} if tool.failed else {}
                times, own["name"] = (tool.started, tool.ended), tool.name
                spans.append(
                    span(next(numbers), root, times, convention.tool(tool), **shared | own)
                )
                history.append(convention.result(tool))
        times = turn.at, turn.replies[-1].ended
        spans.append(span(root, None, times, convention.agent(conversation), **shared))
    return spans


def _stop_reason(reply):
    if reply.cut_off:
        return "length"
    return "tool_calls" if reply.tools else "stop"


class GenAi:
    @staticmethod
    def user(text):
        return {"role": "user", "parts": [{"type": "text", "content": text}]}

    @staticmethod
    def assistant(reply):
        parts = [{"type": "text", "content": reply.text}] if reply.text else []
        for tool in reply.tools:
            call = {"id": tool.id, "name": tool.name, "arguments": tool.arguments}
            parts.append({"type": "tool_call", **call})
        return {"role": "assistant", "parts": parts}

    @staticmethod
    def result(tool):
        part = {"type": "tool_call_response", "id": tool.id, "response": tool.output}
        return {"role": "tool", "parts": [part]}

    @classmethod
    def model(cls, model, history, reply):
        return {
            "gen_ai.operation.name": "chat",
            "gen_ai.request.model": model,
            "gen_ai.input.messages": json.dumps(history),
            "gen_ai.output.messages": json.dumps([cls.assistant(reply)]),
            "gen_ai.response.finish_reasons": [_stop_reason(reply)],
            "gen_ai.usage.input_tokens": reply.input_tokens,
            "gen_ai.usage.cache_read.input_tokens": reply.cached_tokens,
            "gen_ai.usage.output_tokens": reply.output_tokens,
        }

    @staticmethod
    def tool(tool):
        return {
            "gen_ai.operation.name": "execute_tool",
            "gen_ai.tool.name": tool.name,
            "gen_ai.tool.call.id": tool.id,
            "gen_ai.tool.call.arguments": json.dumps(tool.arguments),
            "gen_ai.tool.call.result": tool.output,
        }

    @staticmethod
    def agent(conversation):
        return {
            "gen_ai.operation.name": "invoke_agent",
            "gen_ai.agent.name": conversation.agent_id,
            "gen_ai.conversation.id": conversation.session_id,
        }


class _Chat:
    """Messages as OpenAI's chat API has them."""

    @staticmethod
    def user(text):
        return {"role": "user", "content": text}

    @staticmethod
    def assistant(reply):
        calls = [
            {"id": t.id, "function": {"name": t.name, "arguments": json.dumps(t.arguments)}}
            for t in reply.tools
        ]
        return {"role": "assistant", "content": reply.text, "tool_calls": calls}

    @staticmethod
    def result(tool):
        return {"role": "tool", "tool_call_id": tool.id, "content": tool.output}


class OpenInference(_Chat):
    @classmethod
    def model(cls, model, history, reply):
        def wrapped(message):
            calls = [{"tool_call": call} for call in message.get("tool_calls", [])]
            return {"message": message | {"tool_calls": calls}}

        return {
            "openinference.span.kind": "LLM",
            "llm.model_name": model,
            **flattened("llm.input_messages", list(map(wrapped, history))),
            **flattened("llm.output_messages", [wrapped(cls.assistant(reply))]),
            "llm.finish_reason": _stop_reason(reply),
            "llm.token_count.prompt": reply.input_tokens,
            "llm.token_count.prompt_details.cache_read": reply.cached_tokens,
            "llm.token_count.completion": reply.output_tokens,
        }

    @staticmethod
    def tool(tool):
        return {
            "openinference.span.kind": "TOOL",
            "tool.name": tool.name,
            "input.value": str(tool.arguments),
            "output.value": tool.output,
        }

    @staticmethod
    def agent(conversation):
        return {
            "openinference.span.kind": "AGENT",
            "agent.name": conversation.agent_id,
            "session.id": conversation.session_id,
        }


class Langfuse(_Chat):
    """These are an observation's fields, and not attributes."""

    @classmethod
    def model(cls, model, history, reply):
        usage = {
            "input": reply.input_tokens - reply.cached_tokens,
            "input_cached_tokens": reply.cached_tokens,
            "output": reply.output_tokens,
            "total": reply.input_tokens + reply.output_tokens,
        }
        choice = {"message": cls.assistant(reply), "finish_reason": _stop_reason(reply)}
        content = {"input": list(history), "output": {"choices": [choice]}}
        return {"type": "GENERATION", "model": model, "usageDetails": usage, **content}

    @staticmethod
    def tool(tool):
        return {"type": "TOOL", "input": tool.arguments, "output": tool.output}

    @staticmethod
    def agent(conversation):
        return {"type": "AGENT"}


def flattened(prefix, value):
    if not isinstance(value, dict | list):
        return {} if value is None else {prefix: value}
    items = value.items() if isinstance(value, dict) else enumerate(value)
    return {k: v for key, item in items for k, v in flattened(f"{prefix}.{key}", item).items()}


def otlp_request(spans, write_id=str):
    def one(each):
        return {
            "traceId": write_id(each.trace_id),
            "spanId": write_id(each.span_id),
            "parentSpanId": write_id(each.parent_id or ""),
            "name": each.name,
            "flags": 0x300 * ("remote_parent" in each.traits)
            | 0x100 * ("local_parent" in each.traits),
            "startTimeUnixNano": str(each.start or 0),
            "endTimeUnixNano": str(each.end or 0),
            "attributes": _pairs(each.attributes),
            "droppedAttributesCount": int(each.lost_attributes),
            "events": [e | {"attributes": _pairs(e["attributes"])} for e in each.events],
            "status": {
                "code": [None, "ok", "error"].index(each.status),
                "message": each.status_message or "",
            },
        }

    groups = [
        {
            "resource": {"attributes": _pairs(each.resource)},
            "scopeSpans": [{"scope": {"name": each.scope or ""}, "spans": [one(each)]}],
        }
        for each in spans
    ]
    return {"resourceSpans": groups}


def base64_id(hex_id):
    return base64.b64encode(bytes.fromhex(hex_id)).decode()


def otlp_bytes(spans):
    request = ParseDict(otlp_request(spans, base64_id), ExportTraceServiceRequest())
    return request.SerializeToString()


def _pairs(attributes):
    return [{"key": key, "value": _tagged(value)} for key, value in attributes.items()]


def _tagged(value):
    if isinstance(value, list):
        return {"arrayValue": {"values": list(map(_tagged, value))}}
    if isinstance(value, dict):
        return {"kvlistValue": {"values": _pairs(value)}}
    if type(value) is int:
        return {"intValue": str(value)}
    return {{str: "stringValue", bool: "boolValue", float: "doubleValue"}[type(value)]: value}


def jaeger_export(spans):
    def tags(attributes):
        return [
            {"key": key, "value": json.dumps(value) if isinstance(value, list) else value}
            for key, value in attributes.items()
            if value is not None
        ]

    traces = {}
    for each in spans:
        processes = {"p1": {"serviceName": "shop", "tags": tags(each.resource)}}
        empty = {"traceID": each.trace_id, "processes": processes, "spans": []}
        parent = {"refType": "CHILD_OF", "traceID": each.trace_id, "spanID": each.parent_id}
        status = {
            "otel.status_code": each.status and each.status.upper(),
            "otel.status_description": each.status_message,
            "otel.dropped_attributes_count": int(each.lost_attributes) or None,
        }
        logs = [{"fields": tags({"event": e["name"], **e["attributes"]})} for e in each.events]
        traces.setdefault(each.trace_id, empty)["spans"].append(
            {
                "traceID": each.trace_id,
                "spanID": each.span_id,
                "operationName": each.name,
                "references": [parent] if each.parent_id else [],
                "startTime": each.start // 1000,
                "duration": (each.end - each.start) // 1000,
                "tags": tags(each.attributes | status),
                "logs": logs,
                "processID": "p1",
            }
        )
    return {"data": list(traces.values())}


def _observation(each):
    return {
        "id": each.span_id,
        "traceId": each.trace_id,
        "parentObservationId": each.parent_id,
        "name": each.name,
        "startTime": _iso(each.start),
        "endTime": _iso(each.end),
        "level": "ERROR" if each.status == "error" else "DEFAULT",
        "statusMessage": each.status_message,
        **each.attributes,
    }


def _iso(nanoseconds):
    return (START + timedelta(microseconds=(nanoseconds - _START) // 1000)).isoformat()
