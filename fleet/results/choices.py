"""Offers what exists for a filter to be picked from, and refuses a name that does not exist."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from fleet.core.access import Caller
from fleet.core.errors import Invalid
from fleet.core.filters.fields import ANY_EVAL, Filter
from fleet.core.filters.syntax import key_and_category
from fleet.records.listings import Choices
from fleet.store.database import Connection, Database
from fleet.store.scores import choices
from fleet.store.scores.unknown_names import not_known, unknown_attributes


@dataclass
class FilterChoices:
    """Every call needs evaluations:read or, without the names of evals and scores, events:read."""

    database: Database

    async def of(self, caller: Caller) -> Choices:
        """Return the names that the latest sessions and their results have."""
        found = await self.database.search(choices.survey, _organisation(caller))
        if "evaluations:read" in caller.permissions:
            return found
        return replace(found, evals=[], series=[], causes=[], categories=[])

    async def values(self, caller: Caller, attribute: str) -> list[str]:
        """Return the values that an attribute has in the latest sessions."""
        return await self.database.search(choices.values, _organisation(caller), attribute)

    async def check(
        self, caller: Caller, known: Choices, wanted: Filter, keys: Iterable[str] = ()
    ) -> None:
        """Refuse an eval, a score or an attribute that the organisation has never had.

        A name that is not among the `known` ones is looked for in all that is stored.
        """
        named = {*keys, *keys_in(wanted)} - {"", ANY_EVAL}
        if named:
            caller.require("evaluations:read")
        strange_keys = sorted(named - set(known.keys))
        strange_attributes = sorted(dict(wanted.attributes).keys() - set(known.attributes))

        def check_stored_names(conn: Connection, organisation: str) -> None:
            for key in strange_keys:
                if not choices.has_key(conn, organisation, key):
                    message = not_known("no eval or score is called", key, known.keys)
                    raise Invalid("invalid_filter", message)
            if messages := unknown_attributes(conn, organisation, strange_attributes):
                raise Invalid("invalid_filter", messages[0])

        if strange_keys or strange_attributes:
            await self.database.search(check_stored_names, _organisation(caller))


def keys_in(wanted: Filter) -> set[str]:
    """Return the evals and scores that a filter names."""
    named = {each.name for each in wanted.score_filters} | dict(wanted.versions).keys()
    named |= {key_and_category(name)[0] for name in wanted.causes}
    return named.union(*wanted.evals_by_standing) - {ANY_EVAL}


def _organisation(caller: Caller) -> str:
    if "evaluations:read" in caller.permissions:
        return caller.organisation
    return caller.require("events:read")
