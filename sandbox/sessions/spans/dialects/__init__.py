"""Programs whose spans and log records follow no convention. Each module rewrites one's as GenAI's.

A module has `sent`, which tells whether a span is its program's, and `translated`.
"""

from sandbox.sessions.spans.dialects import claude_code, codex, gemini_cli, mlflow
from sandbox.sessions.spans.span import Span

_DIALECTS = [
    (claude_code.sent, claude_code.translated),
    (codex.sent, codex.translated),
    (gemini_cli.sent, gemini_cli.translated),
    (mlflow.sent, mlflow.translated),
]


def in_convention(span: Span) -> Span:
    """Return the span as the GenAI conventions would have it."""
    for sent, translated in _DIALECTS:
        if sent(span):
            return translated(span)
    return span
