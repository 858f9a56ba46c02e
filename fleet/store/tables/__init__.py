"""The tables as they are today, by subject. `migrations/` says how a database gets there.

Foreign keys join the subjects, so all of them are always loaded together.
"""

# ruff: noqa: F403
from fleet.store.tables.account_tables import *
from fleet.store.tables.alert_tables import *
from fleet.store.tables.audit_tables import *
from fleet.store.tables.building import metadata as metadata
from fleet.store.tables.eval_tables import *
from fleet.store.tables.feedback_tables import *
from fleet.store.tables.score_tables import *
from fleet.store.tables.session_tables import *
