"""The formats that are read, apart from evalfleet's own."""

from sandbox.sessions.files.lookalikes import LookalikeReader
from sandbox.sessions.logs.atif import AtifReader
from sandbox.sessions.logs.chat import ChatReader, MessageLinesReader
from sandbox.sessions.logs.claude_code import ClaudeCodeReader
from sandbox.sessions.logs.codex import CodexReader
from sandbox.sessions.logs.inspect_log import InspectReader
from sandbox.sessions.logs.tau_bench import TauBenchReader
from sandbox.sessions.reader import Reader
from sandbox.sessions.spans.exports.langfuse import LangfuseReader
from sandbox.sessions.spans.exports.traces import TraceReader

# A value goes to the first reader that recognises it.
READERS: list[type[Reader]] = [
    TraceReader,
    LangfuseReader,
    AtifReader,
    InspectReader,
    TauBenchReader,
    LookalikeReader,
    ClaudeCodeReader,
    CodexReader,
    ChatReader,
    MessageLinesReader,
]
