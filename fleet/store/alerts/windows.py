"""What an alert needs to know of a window of time, beyond its aggregate."""

from collections.abc import Collection, Sequence
from datetime import datetime

import sqlalchemy as sa

from authoring.verdicts.counts import Counts
from fleet.core.clock import EPOCH
from fleet.core.filters.fields import Filter
from fleet.records.alerts import MINUTE, KindAndUnit, Minute
from fleet.records.evaluations import key_and_origin, name_of
from fleet.records.jobs import EVALUATOR
from fleet.store import filters
from fleet.store.database import Connection
from fleet.store.evals import evals
from fleet.store.evals.worker_registrations import declared_kind
from fleet.store.feedback import values
from fleet.store.scores import run_counts, scores, tallies
from fleet.store.scores.hourly import roll_ups
from fleet.store.scores.run_counts import RunTally
from fleet.store.scores.tallies import tally
from fleet.store.tables import current_causes, current_runs, eval_versions, runs, sessions
from fleet.store.tables import scores as stored_scores
from sandbox.runs.result_kinds import KINDS

_RECENT_RUNS = 1000


def scores_by_minute(conn: Connection, organisation: str, wanted: Filter, key: str) -> list[Minute]:
    """Return a key's current scores minute by minute, in the order of each one's latest value."""
    part = tallies.behind(conn, organisation, wanted, key)
    named = tallies.scores_named([key], evals.keys(conn, organisation))
    rows = sorted(tally(conn, [part], ["kind", "unit"], named, MINUTE), key=lambda r: r.last_end)
    return [
        Minute(
            EPOCH + row.bucket * MINUTE, (row.kind, row.unit), row.size, tallies.finite_mean(row)
        )
        for row in rows
    ]


def is_feedback(conn: Connection, organisation: str, key: str) -> bool:
    """Tell whether a key is feedback's. Without any, it may be of an eval that has only failed."""
    return values.is_key(conn, organisation, key) and (
        bool(values.kinds_of(conn, organisation, key)) or not has_run(conn, organisation, key)
    )


def series_in_use(
    conn: Connection,
    organisation: str,
    wanted: Filter,
    key: str,
    found: Sequence[KindAndUnit],
    in_window: Collection[str],
) -> KindAndUnit | None:
    """Return the kind and unit that a key has today, or None if the window does not show them.

    `found` has those of the window's scores, the latest first, and `in_window` its versions. For a
    hosted eval the live version decides, and for any other the score that was recorded last. For
    feedback it is the kind that most of its latest values have, so that one stray does not count.
    """
    if is_feedback(conn, organisation, key):
        kind = kind_of(conn, organisation, key, wanted.feedback_from)
        return (kind, "") if kind else None
    stored_key, origin = key_and_origin(key, evals.keys(conn, organisation))
    eval_key = stored_key.partition(".")[0]
    live = evals.find(conn, organisation, eval_key) if origin == "managed" else None
    declared = live.eval.result if live and key == eval_key else None
    if declared and KINDS[declared].is_bounded:
        return declared, ""
    if len(found) == 1 and (not live or set(in_window) <= {live.eval.version}):
        return found[0]
    part, run = tallies.stored(conn, organisation, wanted, "scores"), current_runs.c
    query = sa.select(*part.columns(["kind", "unit"])).where(
        *part.where,
        part.table.c.key == stored_key,
        part.table.c.origin == origin,
        filters.subject_of(wanted).belongs(current_runs),
        run.eval_key.in_([stored_key, eval_key]),
        run.origin == origin,
    )
    if live:
        query = query.where(run.eval_version == live.eval.version).order_by(part.time.desc())
    else:
        query = query.order_by(run.run_row.desc())
    if found and (latest := conn.execute(query.limit(1)).first()):
        return latest.kind, latest.unit
    # The live version has yet to give the key. Only what has no unit is safe to go on with.
    return found[0] if found and not declared and KINDS[found[0][0]].is_bounded else None


def kind_of(conn: Connection, organisation: str, key: str, callers: Sequence[str]) -> str:
    """Return the kind of result that a key is declared as or lately was, or "" if nothing tells.

    If `callers` are given, only their feedback tells.
    """
    if is_feedback(conn, organisation, key):
        kinds = values.kinds_of(conn, organisation, key, callers)
        if kinds["bool"] or kinds["number"]:
            return "assertion" if kinds["bool"] >= kinds["number"] else "metric"
        return ""
    stored_key, origin = key_and_origin(key, evals.keys(conn, organisation))
    eval_key = stored_key.partition(".")[0]
    recent = sa.select(runs.c.evaluation_row, runs.c.eval_version)
    recent = recent.filter_by(organisation=organisation, eval_key=eval_key, origin=origin)
    rows = recent.order_by(runs.c.id.desc()).limit(_RECENT_RUNS).subquery()
    query = sa.select(stored_scores.c.kind).filter_by(key=stored_key, origin=origin)
    query = query.where(stored_scores.c.evaluation_row == rows.c.evaluation_row)
    if origin == "managed" and (live := evals.find(conn, organisation, eval_key)):
        if key == eval_key:
            return live.eval.result
        query = query.where(rows.c.eval_version == live.eval.version)
    if origin == "customer" and (kind := declared_kind(conn, organisation, stored_key)):
        return kind
    return conn.scalar(query.order_by(rows.c.evaluation_row.desc()).limit(1)) or ""


def evals_behind(conn: Connection, organisation: str, key: str) -> set[str]:
    """Name the evals whose runs give a score, or fail to give it.

    An outside evaluator has a run without a version for each score, and fails under its own name.
    A key that has no run and is no worker's may be of an evaluator that has only ever failed.
    """
    if is_feedback(conn, organisation, key):
        return {key}  # No run has this name.
    hosted = evals.keys(conn, organisation)
    stored_key, origin = key_and_origin(key, hosted)
    own = sa.select(runs.c.eval_version).filter_by(organisation=organisation, eval_key=stored_key)
    latest = own.filter_by(origin=origin).order_by(runs.c.id.desc()).limit(1)
    eval_key = stored_key.partition(".")[0]
    if origin == "managed":
        is_outside = False
    elif has_run(conn, organisation, key):
        is_outside = conn.scalar(latest) == ""
    else:
        is_outside = not declared_kind(conn, organisation, eval_key)
    eval_keys = [stored_key, EVALUATOR] if is_outside else [eval_key]
    return {name_of(each, origin, hosted) for each in eval_keys}


def runs_by_minute(
    conn: Connection, organisation: str, wanted: Filter, eval_names: Collection[str]
) -> list[tuple[datetime, Counts]]:
    """Count these evals' current runs for each minute in which a session ended."""
    part = tallies.stored(conn, organisation, wanted, "runs")
    hosted = evals.keys(conn, organisation)
    named = sa.or_(*(scores.named(part.table.c.eval_key, name, hosted) for name in eval_names))
    found = RunTally(hosted, "bucket")
    found.add_runs(tally(conn, [part], run_counts.COLUMNS, lambda _: [named], MINUTE))
    return [
        (EPOCH + number * MINUTE, sum((each.counts for each in by_eval), Counts()))
        for number, by_eval in found.by_part().items()
    ]


def versions(conn: Connection, organisation: str, wanted: Filter, key: str) -> list[str]:
    """Return the versions that scored the window's sessions or were live within it."""
    if is_feedback(conn, organisation, key):
        return []
    hosted = evals.keys(conn, organisation)
    plan = roll_ups.plan(conn, organisation, wanted)
    rows = plan.tally(conn, "runs", ["eval_version"], tallies.runs_behind([key], hosted))
    found = {row.eval_version for row in rows}
    stored_key, origin = key_and_origin(key, hosted)
    if origin == "managed":
        version = eval_versions.c
        # A version that is switched off is updated without being described.
        is_switch = version.updated_at > version.described_at
        went_off = (version.updated_at >= wanted.since) & is_switch
        live = sa.select(version.version).where(version.enabled | went_off)
        live = live.filter_by(organisation=organisation, key=stored_key.partition(".")[0])
        found.update(conn.scalars(live))
    return sorted(found - {""})


def evals_finding(conn: Connection, organisation: str, categories: Collection[str]) -> set[str]:
    """Name the evals of which some session still has a finding in one of these categories."""
    cause, version = current_causes.c, eval_versions.c
    owner = sa.select(sessions.c.organisation).where(sessions.c.id == cause.session_row)
    keys = sa.select(version.key).filter_by(organisation=organisation).distinct().subquery()
    named = cause.eval_key == keys.c.key, cause.category.in_(categories)
    has_one = sa.exists().where(*named, owner.scalar_subquery() == organisation)
    return set(conn.scalars(sa.select(keys.c.key).where(has_one)))


def has_run(conn: Connection, organisation: str, key: str) -> bool:
    """Tell whether the eval that gives this key has ever run."""
    stored_key, _ = key_and_origin(key, evals.keys(conn, organisation))
    named = runs.c.eval_key.in_([stored_key, stored_key.partition(".")[0]])
    has_one = sa.exists().where(runs.c.organisation == organisation, named)
    return bool(conn.scalar(sa.select(has_one)))
