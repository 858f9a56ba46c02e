"""A description as concepts, names and numbers."""

import re
from dataclasses import dataclass, field

from authoring.profiles.profile import Profile


@dataclass
class Description:
    """Holds the concepts, names, numbers and filters that were parsed from a description."""

    concepts: list[str] = field(default_factory=list)
    unknown: list[str] = field(default_factory=list)
    numbers: list[float] = field(default_factory=list)
    time_unit: str = ""
    percent: bool = False
    names: dict[str, list[str]] = field(default_factory=dict)  # by concept: NAMED, QUOTE, …
    filters: dict[str, tuple[list[str], bool]] = field(default_factory=dict)  # names, and excluded
    notes: list[str] = field(default_factory=list)
    clauses: list[list[str]] = field(default_factory=list)  # the concepts between punctuation
    text: str = ""  # in lower case, with `@0`, `@1`, … for names and quotations
    main_is_bad: bool | None = None  # what a closing "otherwise fail" or the like says of the rest

    def has(self, concepts: str) -> bool:
        """Tell whether any of these space-separated concepts occurs."""
        return any(concept in self.concepts for concept in concepts.split())

    def says(self, pattern: str) -> bool:
        """Tell whether a regular expression matches a run of whole concepts."""
        return bool(re.search(rf"(?<!\S)(?:{pattern})(?!\S)", " ".join(self.concepts)))

    def mentions(self, pattern: str) -> bool:
        """Tell whether a regular expression matches a run of whole words of the text."""
        return bool(re.search(rf"(?<!\w)(?:{pattern})(?!\w)", self.text))

    def rewrite(self, pattern: str, concepts: str) -> None:
        """Replace each run of concepts that matches `pattern` with `concepts`."""
        self.concepts = re.sub(
            rf"(?<!\S)(?:{pattern})(?!\S)", concepts, " ".join(self.concepts)
        ).split()

    @property
    def tools(self) -> list[str]:
        """Return the tools that are named, each once, in order of mention."""
        return list(dict.fromkeys(self.names.get("NAMED", [])))

    @property
    def scope(self) -> dict[str, list[str]]:
        """Return the filters as the parameters that every recipe has."""
        return {
            f"{'except_' if excluded else ''}{attribute.removesuffix('_id')}": names
            for attribute, (names, excluded) in self.filters.items()
        }

    @property
    def flipped(self) -> bool:
        """Tell whether the description states what must not happen."""
        return (self.concepts.count("NEG") + self.has("FLAG")) % 2 == 1


def known_tools(profile: Profile) -> list[str]:
    """Return the names of the tools that were called, if they are single words."""
    return sorted(profile.views["tool_calls"].common_values(("name",)))
