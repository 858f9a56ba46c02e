"""The filter as a dashboard or an alert keeps it."""

from dataclasses import replace
from datetime import datetime
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, create_model

from fleet.core.filters.fields import FIELDS, Filter
from fleet.core.filters.surfaces import help_for, name_on, read_filter, written

LINE_CHARACTERS = 512
Line = Annotated[str, Field(max_length=LINE_CHARACTERS, pattern=r"^[^\x00-\x1f\x7f]*$")]
Lines = Annotated[list[Line], Field(max_length=20)]
# A category may hold tabs and line breaks, as a label may.
_Category = Annotated[
    str, Field(max_length=LINE_CHARACTERS, pattern=r"^[^\x00-\x08\x0b\x0c\x0e-\x1f\x7f]*$")
]
_OWN_TYPES = dict.fromkeys(["findings", "causes"], Annotated[list[_Category], Field(max_length=20)])

_SAVED: dict[str, Any] = {
    name_on("message", name): (
        _OWN_TYPES.get(name, Lines if field.syntax.is_list else Line),
        Field([] if field.syntax.is_list else "", description=help_for(name)),
    )
    for name, field in FIELDS.items()
    if name not in ("since", "until")  # What is saved has a window that moves with the clock.
}

if TYPE_CHECKING:  # A type checker cannot follow a base class that is made at run time.
    _Fields = BaseModel
else:
    _Fields = create_model("Fields", **_SAVED)


class SavedFilter(_Fields):
    """Holds each field as it was written."""

    model_config = ConfigDict(extra="forbid")

    def ended(self, since: datetime | None, until: datetime | None = None) -> Filter:
        """Match the sessions that pass these filters and ended then, by their current scores."""
        own = read_filter("message", dict(self))
        return replace(own, since=since, until=until, latest_per_session=True, by_session_end=True)


def to_save(wanted: Filter) -> dict[str, Any]:
    """Return the value of every saved field, whether it is set or not."""
    return SavedFilter().model_dump() | written("message", wanted)
