"""Joins log records with the spans that they are about.

A log record is read as a span that has the trait `log`. Its parent is the span in which it was
written. One that is about no span of its trace stands for the span that is missing.
"""

import hashlib
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

from sandbox.sessions.formats.spans.record import Record
from sandbox.sessions.model import json_bytes

_Subject = tuple[str, str | None]


def derived_id(size: int, *content: object) -> str:
    """Return an id of `size` bytes that is the same whenever this content is sent."""
    return hashlib.sha256(json_bytes(content, sort_keys=True)).hexdigest()[: 2 * size]


def with_logs_joined(records: Iterable[Record]) -> list[Record]:
    """Return the spans, each with what its log records add. No record is changed."""
    spans = list(records)
    logs = [record for record in spans if "log" in record.traits]
    if not logs:
        return spans
    spans = sorted((each for each in spans if "log" not in each.traits), key=lambda r: r.order)
    joined = {span.span_id: span for span in spans}
    places: dict[_Subject, str] = {}
    for span in spans:
        for subject in ("span", span.span_id), _named_call(span):
            places.setdefault(subject, span.span_id)
    about = defaultdict[_Subject, list[Record]](list)
    for log in sorted(logs, key=lambda log: (log.end or 0, log.position, log.span_id)):
        about[_subject(log)].append(log)
    for subject, own in about.items():
        if span_id := places.get(subject):
            joined[span_id] = _completed(joined[span_id], own)
        else:
            joined[own[0].span_id] = _completed(replace(own[0], history=[]), own)
    return list(joined.values())


def _named_call(record: Record) -> _Subject:
    return record.kind, record.call_id if record.kind == "tool" else record.response_id


def _subject(log: Record) -> _Subject:
    """Return what a log record is about: the span that it was written in, a call, or itself."""
    if "about_parent" in log.traits and log.parent_id:
        return "span", log.parent_id
    kind, name = _named_call(log)
    return (kind, name) if name else ("log", log.span_id)


def _completed(span: Record, logs: list[Record]) -> Record:
    whole = replace(span)
    if not whole.shows_history:
        whole.history = [message for log in logs for message in log.history] or whole.history
    for log in logs:
        whole.add_call(log)
        whole.add_tool(log)
    return whole
