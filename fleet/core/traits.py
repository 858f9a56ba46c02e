"""Sessions' models, outcomes and tools as filters and groups see them."""

from collections.abc import Mapping, Sequence

from fleet.core import limits
from fleet.core.attributes import fits
from sandbox.figures import counted
from sandbox.sessions.views.traits import Trait, Traits

type IndexedTraits = Mapping[Trait, Sequence[str]]

NONE = "(none)"  # The source shows every call, and there is none.
UNKNOWN = "(unknown)"  # The session has, or may have, a value that cannot be named.
ALL_UNKNOWN: IndexedTraits = dict.fromkeys(Trait, (UNKNOWN,))
# Each trait has a second name, for organisations in which an attribute has taken the first.
LONG_NAMES = {trait: f"session.{trait}" for trait in Trait}
TRAIT_BY_NAME = {name: trait for trait in Trait for name in (trait.value, LONG_NAMES[trait])}
FIELD_OF = {Trait.MODEL: "models", Trait.OUTCOME: "outcomes", Trait.TOOL: "tools"}  # of the filter

_MEANINGS = {
    Trait.MODEL: "the models that they called",
    Trait.OUTCOME: "the outcome that they ended with",
    Trait.TOOL: "the tools that they called",
}


def indexable_traits(traits: Traits) -> IndexedTraits:
    """Return at least one value for each trait. What the index cannot hold is unknown."""
    indexed = {}
    for trait, values in traits.items():
        named = (each for each in values if each and each not in (NONE, UNKNOWN))
        kept = sorted(each for each in named if fits(trait, each))[: limits.INDEXED_TRAIT_VALUES]
        indexed[trait] = [*kept, UNKNOWN] if len(kept) < len(values) else kept or [NONE]
    return indexed


def notes_on_groups(name: str, in_several: int, has_unknown: bool) -> list[str]:
    """Say what groups mean, if their name is a trait's. It is a `Trait` unless an attribute won."""
    if not (trait := TRAIT_BY_NAME.get(name)):
        return []
    if not isinstance(name, Trait):
        other = LONG_NAMES[trait] if name == trait else trait
        return [
            f"Sessions are grouped by their attribute {name}. To group them by"
            f" {_MEANINGS[trait]}, use {other}."
        ]
    notes = [f"Sessions are grouped by {_MEANINGS[trait]}."]
    if trait != Trait.OUTCOME:
        notes[0] += " A session with several is in each of their groups."
    if in_several:
        notes.append(
            f"The groups overlap in {counted(in_several, 'evaluation')}, so they add up to more"
            " than the whole, and their intervals do not tell whether two of them differ."
        )
    if has_unknown:
        lacking = "an outcome" if trait == Trait.OUTCOME else f"the name of every {trait} called"
        notes.append(f"{UNKNOWN} has the sessions whose record does not show {lacking}.")
    return notes
