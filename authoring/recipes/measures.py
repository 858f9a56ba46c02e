"""What a recipe works out for each session: a fact, a share, an amount or a count."""

from dataclasses import KW_ONLY, dataclass, field
from typing import ClassVar

from authoring.recipes.gaps import Skip
from authoring.recipes.offences import Offence

# The values of `unsettled` for a fact of which a gap could hide an offence, or hide the proof.
IF_PASSED, IF_FAILED = "passed", "not passed"


@dataclass
class Measure:
    """Holds the source of one value of a session, and the words for it.

    With `steps` or `definitions` it becomes a function eval, and otherwise one expression.

    `skips` always skip a session. `gaps` do so only while what is missing could change the verdict,
    so that an offence which was seen fails whatever else is missing.

    `offences` are the findings of a number over its limit, or of a fact that is false. In a
    function, those of a fact must come to none if it is true. `shortfalls` are the findings of a
    number under its minimum, and `faults` are given whatever the verdict.
    """

    variable: ClassVar[str]  # what the eval's code calls the value
    shown: ClassVar[str]  # a template for the f-string that gives a number as reasoning

    key: str
    noun: str  # for a fact, a clause
    value: str
    needs: list[str] = field(default_factory=list)  # a view or an event type, or "either.its_key"
    unit: str = ""
    _: KW_ONLY
    steps: list[str] = field(default_factory=list)  # statements that come before the value
    skips: list[Skip] = field(default_factory=list)  # tested in order, before the steps
    notes: list[str] = field(default_factory=list)
    imports: list[str] = field(default_factory=list)
    definitions: list[str] = field(default_factory=list)  # constants and helper functions
    reasoning: str = ""  # source for a text that says more than the value does
    summary: str = ""  # source for a remark on the whole run, which may be None
    gaps: list[Skip] = field(default_factory=list)  # tested in order, after the steps
    grows: bool = False  # what the gaps hide could only make the number larger
    unsettled: str = ""  # or else source that is true if the gaps could change the verdict
    offences: list[Offence] = field(default_factory=lambda: [Offence()])
    shortfalls: list[Offence] = field(default_factory=lambda: [Offence()])
    faults: list[Offence] = field(default_factory=list)
    finding_steps: list[str] = field(default_factory=list)  # statements that `offences` need
    subject: str = ""  # what a category says is out of bounds, if not the words of the key


class Fact(Measure):
    """Is true or false of a session."""

    variable = "passed"


class Share(Measure):
    """Lies between 0 and 1."""

    variable = "share"
    shown = "{{share * 100:.6g}}% {noun}"


class Amount(Measure):
    """Is a number in some unit."""

    variable = "amount"
    shown = "{{amount:,.10g}} {noun}"


@dataclass(kw_only=True)
class Count(Measure):
    """Is a number of things, to which whatever was not recorded could only add."""

    variable = "count"
    shown = "{noun}: {{count}}"  # The noun is plural, and the count may be 1.
    grows: bool = True
