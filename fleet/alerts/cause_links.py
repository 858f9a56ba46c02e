"""Finds the commonest causes that a message names, each with a link to the sessions that have it.

Only categories and counts are taken. A finding's note may quote a session.
"""

from collections import Counter
from collections.abc import Collection, Iterable

from fleet.alerts.rules import LinkedCause
from fleet.core.filters.fields import Filter
from fleet.core.filters.syntax import cause_name
from fleet.results.links import Site
from fleet.store.database import Connection
from fleet.store.scores import causes
from sandbox.runs.run import Run

_NAMED = 3


def in_window(
    conn: Connection, organisation: str, wanted: Filter, evals: Collection[str], site: Site
) -> list[LinkedCause]:
    """Return the commonest causes of these evals or, if they found nothing, of any eval."""
    found = causes.count(conn, organisation, wanted, sorted(evals), most=_NAMED).findings
    if evals and not found:
        found = causes.count(conn, organisation, wanted, most=_NAMED).findings
    return [LinkedCause(**vars(each), link=site.sessions(each.behind(wanted))) for each in found]


def in_runs(runs: Iterable[Run], site: Site) -> list[LinkedCause]:
    """Return the commonest causes in one session's runs. The links lead to others like it too."""
    counts = Counter((run.eval_key, each.category) for run in runs for each in run.findings)
    return [
        LinkedCause(
            eval_key=key,
            category=category,
            sessions=1,
            count=count,
            link=site.sessions(Filter(causes=[cause_name(key, category)])),
        )
        for (key, category), count in counts.most_common(_NAMED)
    ]
