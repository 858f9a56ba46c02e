"""What earlier releases stored takes later turns, can be deleted, and expires."""

from collections import Counter
from contextlib import AsyncExitStack
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest
import sqlalchemy as sa

from examples.launch import SECRET_KEY
from fleet.app.services import open_store
from fleet.app.settings import Settings
from fleet.core import clock
from fleet.records.span_chunks import unpack
from fleet.store import tables
from sandbox.sessions.parse import session_from_document
from sandbox.sessions.views.views import Views
from tests.support.common import flat
from tests.support.local import Local
from tests.support.span_reading import agent, chat
from tests.support.stored_samples import load_sample
from tests.support.trace_writers import span
from tests.support.turns import HOUR, QUIET, from_now

LATEST_IN_A_SAMPLE = datetime(2026, 12, 27, tzinfo=UTC)
CONTENTS = tables.event_batches, tables.documents, tables.span_chunks


@pytest.fixture(params=["format_2_busy", "format_8"])
def stored(request, tmp_path, database_flags, forking_jails, checkers, monkeypatch):
    """The services on a sample, for its organisation `default`, once all its work is done."""
    load_sample(request.param, tmp_path, database_flags)
    ahead = LATEST_IN_A_SAMPLE - datetime.now(UTC)
    monkeypatch.setattr(clock, "offset", max(ahead, timedelta()))
    settings = Settings(
        data=tmp_path / "data", database_url=[None, *database_flags][-1], secret_key=SECRET_KEY
    )
    stack = AsyncExitStack()
    store = forking_jails.wait(stack.enter_async_context(open_store(settings)))
    local = Local(forking_jails, checkers, *store)
    local.caller = replace(local.caller, organisation="default")
    for _ in range(2):
        local.work(HOUR)
    yield local
    forking_jails.wait(stack.aclose())


def whole_sessions(local):
    return sorted(name for name, each in local.sessions().items() if not each.session.expired)


def facts(local, name):
    """Return a session's events but its last end, and what its views count."""
    found = Views(session_from_document(exported := local.export(name)))
    events = Counter(each["event_type"] for each in exported["events"])
    del events["agent_end"]
    return events, len(found.model_calls), len(found.tool_calls)


def rows_of_content(conn):
    count = sa.select(sa.func.count())
    return [conn.scalar(count.select_from(table)) for table in CONTENTS]


def failures_in_stored_spans(conn):
    """Return each result's `failed`. Format 8 wrote False where it had found no flag."""
    chunks = tables.span_chunks.c
    contents = sa.select(chunks.content).order_by(chunks.id)
    for row in conn.scalars(sa.select(chunks.traced_row).distinct()).all():
        traces = unpack(conn.scalars(contents.where(chunks.traced_row == row))).values()
        histories = (record.history for trace in traces for record in trace.records)
        yield from (r["failed"] for each in histories for m in each for r in m["results"])


def test_a_later_turn_of_spans_is_added_to_each_session(stored):
    before = {name: facts(stored, name) for name in whole_sessions(stored)}
    for number, name in enumerate(before, 100):
        root = span(1, None, (0, 9), agent("shop") | {"session.id": name}, trace=number)
        call = span(2, 1, (1, 8), chat(["More?"], "No more."), trace=number)
        stored.send_spans(*from_now([call, root], 0))
    stored.work(QUIET)
    assert False not in stored.read(lambda conn: list(failures_in_stored_spans(conn)))
    for name, (events, models, tools) in before.items():
        now_has, *counts = facts(stored, name)
        assert (name, counts, events - now_has) == (name, [models + 1, tools], Counter())
        assert (name, now_has["model_response"]) == (name, events["model_response"] + 1)
        assert stored.sessions()[name].state == "scored"


def test_a_later_flat_event_is_added_to_each_session(stored):
    before = {name: stored.export(name)["events"] for name in whole_sessions(stored)}
    time = {"timestamp": clock.now().isoformat()}
    stored.send(*(flat("rating", 0, name) | time for name in before))
    stored.work(HOUR)
    for name, events in before.items():
        types = [each["event_type"] for each in stored.export(name)["events"]]
        assert (name, types) == (name, [*(each["event_type"] for each in events), "rating"])


def test_deleting_every_session_leaves_no_content(stored):
    for organisation in "default", "other":
        stored.caller = replace(stored.caller, organisation=organisation)
        for name in stored.sessions():
            stored.delete(name)
    assert stored.read(rows_of_content) == [0, 0, 0]


def test_retention_leaves_no_content_and_every_score(stored):
    scores = stored.current()
    stored.restart(retention_days=1)
    stored.work(2 * 86_400)
    assert (stored.read(rows_of_content), stored.current()) == ([0, 0, 0], scores)
