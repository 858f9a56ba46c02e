"""Prints runs and sessions as CSV, in which users' text stays text."""

import csv
import json
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from itertools import batched

import evalfleet
from evalfleet.v1 import results_pb2 as pb
from evalfleet.v1.sessions_pb2 import Session
from fleet.cli.output.terminal import safe, say
from fleet.core.filters.fields import Filter
from fleet.core.limits import FILTER_VALUES
from fleet.grpc.filters import filter_fields
from fleet.grpc.messages import plain, run_of
from sandbox.runs.run import Run

FORMULA = re.compile(r"\s*[-+=@\uff1d\uff0b\uff0d\uff20]")
_RUN_COLUMNS = "completed_at session_id evaluation_id origin eval_key eval_version status".split()
_RESULT_COLUMNS = "result_key result_kind numeric_value bool_value unit reasoning".split()
_LAST_COLUMNS = "summary reason_code error_code error_message duration_ms".split()
_SESSION_COLUMNS = "agent_id environment started_at ended_at attributes".split()
_STATE_COLUMNS = "event_count state status".split()


def print_runs(client: evalfleet.Client, messages: Iterable[pb.Run]) -> None:
    """Print a row for each result, or for a run that has none, with the facts of its session."""
    headings = [*_RUN_COLUMNS, *_RESULT_COLUMNS, *_LAST_COLUMNS, *_SESSION_COLUMNS]
    headings += ["findings", "findings_omitted"]
    print_rows(headings, _run_rows(client, messages))


def print_sessions(found: Iterable[Session]) -> None:
    """Print a row for each session, with a column for each score that any of them has."""
    sessions = list(found)
    names = sorted({name for session in sessions for name in session.scores})
    headings = ["session_id", *_SESSION_COLUMNS, *_STATE_COLUMNS]
    rows = (
        [
            session.session_id,
            *_facts_of(session),
            session.event_count,
            session.state,
            plain(session)["status"] if session.status else "",
            *(session.scores.get(name) for name in names),
        ]
        for session in sessions
    )
    print_rows([*headings, *(f"score.{name}" for name in names)], rows)


def _run_rows(client: evalfleet.Client, messages: Iterable[pb.Run]) -> Iterator[list[object]]:
    may_read_sessions = True
    # The text of a filter also counts as one id, so there must be room for that.
    for runs in batched(map(run_of, messages), FILTER_VALUES - 1):
        facts = {}
        if may_read_sessions:
            wanted = Filter(session_ids=sorted({run.session_id for run in runs}))
            try:
                listed = client.list_sessions(pb.EvaluationFilter(**filter_fields(wanted)))
                facts = {session.session_id: _facts_of(session) for session in listed}
            except evalfleet.Error as error:
                if error.reason != "missing_permission":
                    raise
                may_read_sessions = False
                say(f"the sessions' columns are empty, because {error}")
        for run in runs:
            for place, result in enumerate(run.results or (None,)):
                yield [
                    *(getattr(run, name) for name in _RUN_COLUMNS),
                    *(getattr(result, name, None) for name in _RESULT_COLUMNS),
                    *(getattr(run, name) for name in _LAST_COLUMNS),
                    *facts.get(run.session_id, [""] * len(_SESSION_COLUMNS)),
                    *(_findings_of(run) if place == 0 else ("", "")),
                ]


def _findings_of(run: Run) -> tuple[str, int]:
    """Return the cells of a run's findings. Only its first row has them, so they count once."""
    findings = run.to_plain()["findings"]
    return json.dumps(findings, ensure_ascii=False) if findings else "", run.findings_omitted


def _facts_of(session: Session) -> list[str]:
    attributes = json.dumps(dict(session.attributes), ensure_ascii=False, sort_keys=True)
    row = plain(session) | {"attributes": attributes}
    return [row[name] for name in _SESSION_COLUMNS]


def print_rows(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print any rows under their headings."""
    # The byte order mark is how a spreadsheet knows that the text is UTF-8.
    sys.stdout.reconfigure(encoding="utf-8-sig")  # type: ignore[union-attr]
    writer = csv.writer(sys.stdout)
    writer.writerow(map(_as_text, headings))
    for row in rows:
        writer.writerow(_as_text(cell) if isinstance(cell, str) else cell for cell in row)


def _as_text(cell: str) -> str:
    """Return a CSV cell that no spreadsheet takes for a formula."""
    # Line breaks and tabs are text in a cell. Other controls could steer a terminal.
    kept = "".join(part if part in "\r\t" else safe(part) for part in re.split("([\r\t])", cell))
    return f"'{kept}" if FORMULA.match(cell) else kept
