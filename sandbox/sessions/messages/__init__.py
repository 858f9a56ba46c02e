"""The one parser of providers' messages, whether they stand in a log, a span or a log record.

Known are those of OpenTelemetry, OpenInference, OpenAI (chat and Responses), Anthropic, Gemini,
Bedrock, LangChain, LlamaIndex and the Vercel AI SDK. `reading.read_message` takes a message apart.
The functions offered here give what it found as plain JSON, which can be stored with a span.
"""

from sandbox.sessions.messages.exchanges import history_in, reply_in
from sandbox.sessions.messages.plain import is_withheld, message_in, requests_in, wrapped_result
from sandbox.sessions.messages.shapes import ChatMessage, ToolRequest, ToolResult, said

__all__ = [
    "ChatMessage",
    "ToolRequest",
    "ToolResult",
    "history_in",
    "is_withheld",
    "message_in",
    "reply_in",
    "requests_in",
    "said",
    "wrapped_result",
]
