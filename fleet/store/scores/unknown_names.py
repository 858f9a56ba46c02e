"""Names an attribute that no session has, since a misspelt one looks like an empty answer."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from difflib import get_close_matches

from fleet.core.errors import quoted
from fleet.core.filters.fields import GROUP_COLUMNS, Filter
from fleet.core.paging import Page
from fleet.store.database import Connection
from fleet.store.scores import choices
from fleet.store.sessions import attributes
from sandbox.sessions.views.traits import Trait


def unknown_attributes(
    conn: Connection, organisation: str, names: Iterable[str], group_by: str = ""
) -> list[str]:
    """Return a sentence, with a near name, for each attribute that no stored session has.

    `group_by` may also be the agent, the environment or a trait.
    """
    is_attribute = not (isinstance(group_by, Trait) or group_by in ("", *GROUP_COLUMNS))
    grouped = [group_by] if is_attribute else []
    asked = dict.fromkeys([*names, *grouped])
    unknown = [name for name in asked if not attributes.is_in_use(conn, organisation, name)]
    known = choices.attribute_names(conn, organisation) if unknown else []
    return [
        not_known(
            "no session has an attribute called",
            name,
            [*known, *GROUP_COLUMNS, *map(str, Trait)] if name in grouped else known,
        )
        for name in unknown
    ]


def not_known(words: str, name: str, known: Iterable[str]) -> str:
    """End these words with the name, and suggest the nearest of the known ones in any case."""
    by_folded = {each.casefold(): each for each in known}
    close = get_close_matches(name[:200].casefold(), by_folded, 1)
    advice = f"; did you mean {quoted(by_folded[close[0]])}?" if close else ""
    return f"{words} {quoted(name)}{advice}"


def page_with_warnings[T](
    conn: Connection,
    organisation: str,
    wanted: Filter,
    listing: Callable[..., Page[T]],
    *arguments: object,
) -> Page[T]:
    """Return a listing's page. If it is empty, it names the filter's unknown attributes."""
    page = listing(conn, organisation, *arguments)
    if page.items:
        return page
    return replace(page, warnings=unknown_attributes(conn, organisation, dict(wanted.attributes)))
