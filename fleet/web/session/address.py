"""What the address of a session's page says of the place to open it at."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from fleet.results.conversation.placing import Focus, Placed
from fleet.results.conversation.reading import Excerpt, ExcerptRequest, ShownPassage
from fleet.results.conversation.service import SEARCH_CHARACTERS
from fleet.results.links import session_path


@dataclass(frozen=True)
class Target:
    """A step, or else a passage by its number from 1, or else the first finding of `focus`.

    `content` is the fingerprint of the content in which the step was counted, if that is known.
    """

    step: int | None = None
    passage: int | None = None
    focus: Focus = field(default_factory=Focus)
    content: str = ""

    @classmethod
    def of(cls, query: Mapping[str, str]) -> "Target":
        """Read it from a query."""
        focus = Focus.of(query)
        return cls(_number(query, "step"), _number(query, "at"), focus, query.get("content", ""))

    @classmethod
    def at(cls, shown: ShownPassage | None) -> "Target":
        """Return the target that is this passage, or none."""
        return cls(shown.passage.step, shown.number + 1) if shown else cls()

    def find(self, reading: Excerpt, placed: Placed) -> tuple[int | None, str]:
        """Return the number of the passage that it names, or else why there is none, if any."""
        if self.step is not None:
            if self.content and self.content != reading.fingerprint:
                changed = "The session has changed since the link was made"
                return None, f"{changed}, so its step {self.step:,} may have another number now."
            if self.step in reading.passage_of_step:
                return reading.passage_of_step[self.step], ""
            if reading.totals is None:
                return None, f"Step {self.step:,} cannot be found without the whole session."
            return None, f"This session has no step {self.step:,}."
        if self.passage is not None:
            return max(0, self.passage - 1), ""
        if self.focus == Focus():
            return None, ""
        if stops := placed.stops(self.focus):
            return min(stops), ""
        if placed.count_listed(self.focus):  # They stand at the top of the page.
            return None, ""
        return None, f"Its current scores have no such finding ({self.focus})."


def request_in(query: Mapping[str, str]) -> ExcerptRequest:
    """Return the search, the view and the portion that a query asks for."""
    return ExcerptRequest(
        search=query.get("find", "")[:SEARCH_CHARACTERS],
        raw=query.get("view") == "raw" and "step" not in query,
        portion=query.get("portion", ""),
    )


def address_of(session_id: str, wanted: ExcerptRequest, target: Target) -> str:
    """Return the address from which `request_in` and `Target.of` read these."""
    return session_path(
        session_id,
        portion=wanted.portion,
        view="raw" if wanted.raw else "",
        find=wanted.search,
        **target.focus.query(),
        step=target.step,
        at=None if target.step else target.passage,
    )


def _number(query: Mapping[str, str], name: str) -> int | None:
    value = query.get(name, "")
    return int(value) if value.isascii() and value.isdigit() and len(value) < 10 else None
