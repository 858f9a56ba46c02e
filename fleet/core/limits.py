"""The service's fixed limits. Those of evals, sessions and jails are in `sandbox.limits`."""

from collections.abc import Collection
from datetime import timedelta

from fleet.core.errors import Invalid
from sandbox.limits import MIB, SESSION_BYTES

ENABLED_EVALS = 100
ATTEMPTS = 5
BACKFILL_WINDOW = timedelta(days=90)
RUNNING_BACKFILLS = 10
WATCHED_EVALUATIONS = 1000
COMPARED_SESSIONS = 200
COMPARED_AGAINST_FEEDBACK = 2000
FILTER_VALUES = 100
SCORE_FILTERS = 20
DASHBOARDS = 200
SIGN_INS = 1000  # of one key or person
SIGN_IN_LIFETIME = timedelta(days=7)  # with a key
PERSON_SIGN_IN_LIFETIME = timedelta(hours=12)
TIME_TO_SIGN_IN = timedelta(minutes=15)  # at the provider, and again to choose an organisation
KEY_USE_PRECISION = timedelta(minutes=1)  # of the time at which a key was last used
MEMBERS = 2000
MEMBER_NAME_CHARACTERS = 254
ALERTS = 200
ALERT_CHANGES = 1000  # kept of one alert
DESTINATIONS = 20
WAITING_MESSAGES = 10_000  # for one destination; its alerts may be as many again
FINISHED_MESSAGES = 200  # kept for one destination, of each outcome
WORKER_SOURCES = 20
WORKER_ABSENCE = timedelta(days=1)  # after which it gets no new jobs
OUTAGE = timedelta(days=1)  # that a job waits for a worker or an outside evaluator that is down
EVENT_BODY_BYTES = SESSION_BYTES
FORM_VALUES = 20_000  # in a request that carries no events, session or spans
SPAN_BODY_BYTES = 64 * MIB
UPLOADED_FILE_BYTES = 64 * MIB
SESSIONS_IN_A_BODY = 10_000
SCORED_BYTES = 32 * MIB  # of the runs that one call is answered with, when nothing is stored
UNREADABLE_VALUES = 10_000  # of an uploaded file
TRACED_SESSION_BYTES = 2 * SESSION_BYTES  # of stored spans, which hold more than their session
ROOT_PATIENCE = timedelta(minutes=5)  # after which a trace is scored without its root
INDEXED_ATTRIBUTES = 64  # of one session
INDEXED_TRAIT_VALUES = 200  # the models of one session, and its tools
ATTRIBUTE_NAME_CHARACTERS = 128
ATTRIBUTE_VALUE_CHARACTERS = 256
GROUPS = 100
DEFAULT_CAUSES = 100
CAUSES = 10_000  # in one answer
GROUPED_CAUSES = 100  # in one answer that has groups
ROLLED_UP_CAUSES = 1000  # in one hour; an hour with more is counted from its sessions
PAIRED_TASKS = 100_000  # in one aggregate, counted in each group and for each key
DELETED_AT_ONCE = 1000
EVENT_PAGE_SIZE = 1000
CHOICES = 1000  # of one kind, for a filter to be picked from
GRID_ROWS = 50
SURVEYED_SESSIONS = 2000  # the latest, from which a filter's choices are taken
JOB_PAGE_SIZE = 500
LISTED_ENVIRONMENTS = 1000
SEARCHED_BYTES = 16 * MIB  # for one page of events
RESUMED_SILENCE = timedelta(minutes=5)  # after which events that follow the last end are scored
FEEDBACK_AT_ONCE = 20_000
FEEDBACK_NAME_CHARACTERS = 100
FEEDBACK_TEXT_CHARACTERS = 200  # of a value or an author
FEEDBACK_NOTE_CHARACTERS = 4000
FEEDBACK_MAGNITUDE = 1e100  # so that no sum of squares overflows
FEEDBACK_PATIENCE = timedelta(days=30)  # that feedback waits for its session
WAITING_FEEDBACK = 100_000  # of one organisation, past which the oldest expires early

DEFAULT_PAGE_SIZE = 50
PAGE_SIZE = 200
PAGE_BYTES = 3 * MIB  # under the 4 MiB that a gRPC client accepts by default
MESSAGE_BYTES = SESSION_BYTES + MIB


def check_filter_size(*filters: Collection[str]) -> None:
    """Refuse lists of more values than a filter may have."""
    if any(len(values) > FILTER_VALUES for values in filters):
        raise Invalid("invalid_filter", f"a filter may list at most {FILTER_VALUES} values")
