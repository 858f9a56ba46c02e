"""The formats that are read, apart from evalfleet's own."""

from sandbox.sessions.formats.atif import AtifReader
from sandbox.sessions.formats.chat import ChatReader, MessageLinesReader
from sandbox.sessions.formats.claude_code import ClaudeCodeReader
from sandbox.sessions.formats.codex import CodexReader
from sandbox.sessions.formats.inspect_log import InspectReader
from sandbox.sessions.formats.langfuse import LangfuseReader
from sandbox.sessions.formats.lookalikes import LookalikeReader
from sandbox.sessions.formats.reader import Reader
from sandbox.sessions.formats.tau_bench import TauBenchReader
from sandbox.sessions.formats.traces import TraceReader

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
