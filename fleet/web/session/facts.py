"""A session's figures and attributes, and what to know before reading it."""

from fleet.records.sessions import StoredSession
from fleet.results.conversation.reading import Excerpt, Tokens, Totals
from fleet.results.conversation.times import duration
from fleet.web.session.long_text import LongText
from fleet.web.widgets import elements
from fleet.web.widgets.elements import box, text
from sandbox.figures import counted
from sandbox.limits import MIB, SESSION_BYTES

_UNKNOWN = "not recorded"


def draw_byline(session: StoredSession, totals: Totals | None) -> None:
    """Draw whose session it is, and when it was."""
    for name in filter(None, (session.agent_id, session.environment)):
        elements.tag(name)
    if session.is_open:
        elements.tag("not ended", "amber")
    when = "the latest" if session.is_open else "ended"
    if totals and not totals.timed:
        when = "without times, arrived"
    with box("muted"):
        text(f"{counted(session.event_count, 'event')}, {when} ", tag="span")
        elements.moment(session.ended_at)


def warning_for(session: StoredSession, reading: Excerpt | None) -> str:
    """Say why the session cannot be scored or read whole, or return nothing if it can."""
    is_portion = bool(reading and reading.passage_count and not reading.totals)
    if session.fault == "session_incomplete" or (session.expired and is_portion):
        why = "Retention has taken some of this session's events, so it cannot be scored."
    elif session.expired:
        why = "This session's events are past the retention period, so it cannot be scored again."
    elif session.fault or is_portion:
        why = f"This session is past the limit of {SESSION_BYTES // MIB} MiB, and cannot be scored."
    else:
        return ""
    if is_portion:
        return f"{why} What is stored is shown in portions, without totals; a search covers one."
    return why


def figures_of(totals: Totals) -> list[tuple[str, str | None, str]]:
    """Return each figure's name, its value if that was recorded, and a remark."""
    troubles = {
        "failed": totals.failed_tool_calls,
        "without a result": totals.unanswered_tool_calls,
        "with success unrecorded": totals.tool_calls_lacking_failed,
    }
    trouble = ", ".join(f"{count:,} {what}" for what, count in troubles.items() if count)
    lacks, active = totals.unrecorded, ""
    if totals.active_ms is not None and totals.duration_ms is not None:
        if duration(totals.active_ms) != duration(totals.duration_ms):
            active = f"{duration(totals.active_ms)} active"
    return [
        ("Outcome", totals.outcome and totals.outcome[:200], ""),
        ("Duration", None if totals.duration_ms is None else duration(totals.duration_ms), active),
        ("Messages", _count(totals.messages, "messages" in lacks), ""),
        ("Model calls", _count(totals.model_calls, "model_calls" in lacks), ""),
        ("Tool calls", _count(totals.tool_calls, "tool_calls" in lacks), trouble),
        ("Input tokens", *_tokens(totals.input_tokens, totals.model_calls)),
        ("Output tokens", *_tokens(totals.output_tokens, totals.model_calls)),
    ]


def _count(shown: int, is_unrecorded: bool) -> str | None:
    if not is_unrecorded:
        return f"{shown:,}"
    return f"at least {shown:,}" if shown else None


def _tokens(tokens: Tokens, calls: int) -> tuple[str | None, str]:
    if tokens.total is not None:
        return f"{tokens.total:,}", ""
    is_partial = 0 < tokens.calls < calls
    return None, f"known for only {tokens.calls:,} of {calls:,} calls" if is_partial else ""


def draw_figures(totals: Totals) -> None:
    """Draw the figures in a row, and what the session's source does not show."""
    with box("card session-figures", "dl"):
        for name, value, remark in figures_of(totals):
            with box():
                text(name, tag="dt")
                text(value or _UNKNOWN, "" if value else "unknown", "dd")
                if remark:
                    text(remark, "remark red" if "failed" in remark else "remark", "dd")
    if totals.gaps:
        _draw_gaps(totals.gaps)


def _draw_gaps(gaps: list[str]) -> None:
    with box("card notice stack tight"):
        text("Not everything was recorded, so an eval that needs more is skipped", tag="h2")
        for sentence in gaps:
            elements.message(sentence, "prose")


def draw_attributes(attributes: list[tuple[str, str]]) -> None:
    """Draw what the sender attached to the session."""
    with box("card stack"):
        text("Attributes", tag="h2")
        if not attributes:
            text("None was sent with this session.", "muted small")
            return
        with box("attributes", "dl"):
            for name, value in attributes:
                text(name, tag="dt")
                with box("", "dd"):
                    LongText(value or '""', "code", 300, 6)
