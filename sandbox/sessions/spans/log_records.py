"""Joins log records with the spans that they are about.

A log record is read as a span that has the trait `log`. Its parent is the span in which it was
written. One that is about no span of its trace stands for the span that is missing.
"""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

from sandbox.sessions.model import digest_of
from sandbox.sessions.spans.records.record import Record

_Subject = tuple[str, str | None]
_DEEPEST_LOG = 50  # No more spans than this are searched above a log record.


def trace_of_logs(session_id: str | None, turn: object = None) -> str:
    """With tracing off, the log records of a prompt, or else of a session, stand for a trace."""
    return digest_of([session_id, turn])[:32]


def with_logs_joined(records: Iterable[Record]) -> list[Record]:
    """Return the spans, each with what its log records add. No record is changed."""
    spans = list(records)
    logs = [record for record in spans if "log" in record.traits]
    if not logs:
        return spans
    if all("may_repeat_span" in record.traits for record in spans):
        # Their prompts and tools are in other traces, which have spans of these calls too. Such
        # records of a sub-agent's have only its own id, and would make a session of their own.
        return list(map(_blank, logs))
    logs = _with_answers_as_replies(sorted(logs, key=lambda r: (r.end or 0, r.position, r.span_id)))
    if head := next((log for log in logs if "heads_trace" in log.traits), None):
        logs = [log if log is head else replace(log, parent_id=head.span_id) for log in logs]
    spans = sorted((each for each in spans if "log" not in each.traits), key=lambda r: r.order)
    joined = {span.span_id: span for span in spans}
    places: dict[_Subject, str] = {}
    for span in spans:
        places.setdefault(("span", span.span_id), span.span_id)
        places.setdefault((span.kind, span.id_of_call), span.span_id)
    about = defaultdict[_Subject, list[Record]](list)
    last_calls: dict[tuple[str | None, str | None], _Subject] = {}
    for log in logs:
        if "answer" in log.traits:
            _give_answer(log, joined)
            continue
        subject, caller = _subject(log), (log.parent_id, log.agent)
        if "about_last_call" in log.traits and not log.response_id:
            subject = last_calls.get(caller, subject)
        elif log.kind == "model":
            last_calls[caller] = subject
        about[subject].append(log)
    for subject, own in about.items():
        if span_id := places.get(subject):
            joined[span_id] = _completed(joined[span_id], own)
        else:
            joined[own[0].span_id] = _completed(replace(own[0], history=[]), own)
    return list(joined.values())


def _with_answers_as_replies(logs: list[Record]) -> list[Record]:
    """Give an answer to the last call of its turn, where that call is a log record too."""
    turns: list[list[Record]] = [[]]
    for log in logs:
        if "prompt" in log.traits:
            turns.append([])
        turns[-1].append(log)
    changed: dict[str, Record] = {}
    for turn in turns:
        answers = [log for log in turn if "answer" in log.traits]
        calls = [log for log in turn if log.kind == "model" and log.has_usage]
        if answers and calls:
            changed[calls[-1].span_id] = replace(calls[-1], reply=answers[-1].reply)
    return [changed.get(log.span_id, log) for log in logs]


def _blank(log: Record) -> Record:
    """Return a record that holds a log record's place, and says nothing."""
    return Record(log.trace_id, log.span_id, log.parent_id, log.name, "other", traits=["log"])


def _give_answer(log: Record, spans: dict[str, Record]) -> None:
    """Give the answer to the nearest agent's span above the log record, if that has come."""
    above = spans.get(log.parent_id or "")
    for _ in range(_DEEPEST_LOG):
        if above is None or above.kind == "agent":
            break
        above = spans.get(above.parent_id or "")
    if above and above.kind == "agent" and log.reply:
        spans[above.span_id] = replace(above, answer=log.reply["text"])
    else:
        spans[log.span_id] = _blank(log)


def _subject(log: Record) -> _Subject:
    """Return what a log record is about: the span that it was written in, a call, or itself."""
    if "about_parent" in log.traits and log.parent_id:
        return "span", log.parent_id
    return (log.kind, log.id_of_call) if log.id_of_call else ("log", log.span_id)


def _completed(span: Record, logs: list[Record]) -> Record:
    whole = replace(span)
    if not whole.shows_history:
        whole.history = [message for log in logs for message in log.history] or whole.history
    for log in logs:
        whole.add_call(log)
        whole.add_tool(log)
    return whole
