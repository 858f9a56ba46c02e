"""Gives and reads feedback through the services of `local`."""

from dataclasses import replace

from fleet.core.filters.fields import Filter
from fleet.records.feedback import NewFeedback
from tests.support.local import EVERYTHING


def caller_named(local, name, *permissions):
    own = frozenset(permissions) or local.caller.permissions
    return replace(local.caller, id=f"{name}-id", name=name, permissions=own)


def give(local, value, session_id="s1", name="thumb", by="local", **more):
    item = NewFeedback(session_id, name, value, **more)
    return local.call(local.services.feedback.add(caller_named(local, by), [item]))


def listed(local, **wanted):
    """The oldest first."""
    return local.do(local.services.feedback.page, Filter(**wanted), (), EVERYTHING).items[::-1]


def said(local, **wanted):
    return [(each.session_id, each.value) for each in listed(local, **wanted)]


def listed_scores(local, **wanted):
    return {name: each.facts()["scores"] for name, each in local.sessions(**wanted).items()}
