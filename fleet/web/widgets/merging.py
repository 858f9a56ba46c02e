"""Puts the changes that were made in a form on top of what a colleague has saved meanwhile."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from fleet.core.filters.fields import FIELDS
from fleet.core.filters.saved import SavedFilter, to_save
from fleet.core.forms import filled


def on_top_of[F: SavedFilter](theirs: F, mine: F, read: F) -> F:
    """Return `theirs` with whatever makes `mine` differ from what the form had `read`."""
    values = _merged(dict(theirs), dict(mine), dict(read))
    # An alert's direction and threshold are one choice, although they are saved as two fields.
    bounds = {name: value for name, value in mine if name in ("above", "below")}
    if any(value != getattr(read, name) for name, value in bounds.items()):
        values |= bounds
    # Some filters are saved as one text, so their items are merged as they are read.
    filters = [each.ended(None) for each in (theirs, mine, read)]
    both = {name: _merged(*(getattr(each, name) for each in filters)) for name in FIELDS}
    return filled(type(theirs), values | to_save(replace(filters[0], **both)))


def _merged(theirs: Any, mine: Any, read: Any) -> Any:
    """Merge lists item by item, and mappings key by key. Of two other values, mine is taken."""
    if mine == read:
        return theirs
    if isinstance(mine, Mapping):
        own = {key: _merged(theirs.get(key), mine.get(key), read.get(key)) for key in theirs | mine}
        return {key: value for key, value in own.items() if value is not None}
    if any(isinstance(each, list | tuple) for each in (mine, read)):
        theirs, mine, read = (each or () for each in (theirs, mine, read))
        kept = [item for item in theirs if item in mine or item not in read]
        return kept + [item for item in mine if item not in read and item not in kept]
    return mine
