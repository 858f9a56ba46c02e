"""What all recipes share: where they apply, and the bounds that make a number an assertion."""

import math
import re
from typing import Any, ClassVar, Self

from pydantic import BaseModel, ConfigDict, model_validator

from authoring.recipes.measures import Measure
from authoring.recipes.offences import Offence
from authoring.recipes.parameters import Parameter, Text, number_source, parameter

_LIMIT = "The most that passes. With neither this nor a minimum, the number is only reported."


class Recipe(BaseModel):
    """A kind of eval. A subclass's fields are its parameters, and its docstring says what it is."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    name: ClassVar[str]
    label: ClassVar[str]
    example: ClassVar[str]  # a check that it can make, in English
    example_values: ClassVar[dict[str, Any]] = {}  # the parameters of that check

    agent: list[Text] = parameter("Only score these agents.", [], suggest="agent_ids")
    environment: list[Text] = parameter(
        "Only score these environments.", [], suggest="environments"
    )
    except_agent: list[Text] = parameter("Skip these agents.", [], suggest="agent_ids")
    except_environment: list[Text] = parameter(
        "Skip these environments.", [], suggest="environments"
    )

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        cls.name = re.sub(r"(?<=.)(?=[A-Z])", "_", cls.__name__).lower()

    @classmethod
    def summary(cls) -> str:
        """Return one sentence on what the recipe checks."""
        return (cls.__doc__ or "").partition("\n")[0]

    @classmethod
    def parameters(cls) -> list[Parameter]:
        """Describe the parameters: its own, then its bounds, then those that every recipe has."""
        names = sorted(
            cls.model_fields, key=lambda n: (n in Recipe.model_fields, n in Bounded.model_fields)
        )
        return [Parameter.of(name, cls.model_fields[name]) for name in names]

    def measure(self) -> Measure:
        """Return what is worked out for each session."""
        raise NotImplementedError


class Bounded(Recipe):
    """Measures a number. It is a metric, or an assertion if it is given a bound."""

    limit: float | None = parameter(_LIMIT, None, ge=0)
    minimum: float | None = parameter("The least that passes.", None, ge=0)
    exclusive: bool = parameter("A number that equals a bound does not pass.", False)

    @model_validator(mode="before")
    @classmethod
    def _minimum_replaces_the_usual_limit(cls, values: dict[str, Any]) -> dict[str, Any]:
        return values if values.get("minimum") is None else {"limit": None} | values

    @model_validator(mode="after")
    def _something_can_pass(self) -> Self:
        check_bounds(self.minimum or 0, self.limit, self.exclusive)
        if self.exclusive and self.limit is None and self.minimum is None:
            raise ValueError("`exclusive` needs a limit or a minimum")
        return self

    @property
    def fails_zero(self) -> bool:
        """Tell whether the minimum asks for more than nothing."""
        return self.minimum is not None and (self.minimum > 0 or self.exclusive)

    @property
    def allowed(self) -> int:
        """Return the largest count that is within the limit, or 0 if there is no limit."""
        limit = self.limit or 0
        return max(0, math.ceil(limit) - 1) if self.exclusive else math.floor(limit)

    def over(self, value: str) -> str:
        """Return source that tells whether a value is past the limit."""
        return f"{value} {'>=' if self.exclusive else '>'} {number_source(self.limit or 0.0)}"

    def all_past(self, items: str) -> str:
        """Return source for those of some counted items that are past the limit."""
        return f"{items}[{self.allowed}:]" if self.allowed else items

    def first_past(self, items: str) -> str:
        """Return source for a list of the one counted item that passes the limit."""
        return f"{items}[{self.allowed or ''}:{self.allowed + 1}]"

    def past_budget(self, items: str) -> Offence:
        """Return the offence of the item that passes the limit, or of each if none is allowed."""
        past = self.first_past(items) if self.allowed else items
        return Offence(each=f"item in {past}", at="item")

    def blame_the_total(self, measure: Measure, each: str, amount: str, at: str = "c") -> None:
        """Put a measure's finding where the running total of an amount passes the limit."""
        measure.offences = [Offence(at="past")]
        measure.finding_steps = [
            "total, past = 0, None",
            f"for {each}:\n    total += {amount}\n"
            f"    if {self.over('total')}:\n        past = {at}\n        break",
        ]

    def bound_to(self, name: str, value: str) -> tuple[list[str], str]:
        """Return the steps that give a value a name, and how to refer to it after them.

        Without bounds the eval is one expression, which has no steps.
        """
        if self.limit is None and self.minimum is None:
            return [], value
        return [f"{name} = {value}"], name


class Faults(Bounded):
    """Counts something that should not happen, and so passes only with none unless told."""

    limit: float | None = parameter("The most that passes. `none` only counts them.", 0, ge=0)


class Rate(Bounded):
    """Measures a share. It is a score, or an assertion if it is given a bound."""

    limit: float | None = parameter("The most that passes, from 0 to 1.", None, ge=0, le=1)
    minimum: float | None = parameter("The least that passes, from 0 to 1.", None, ge=0, le=1)


def check_bounds(minimum: float | None, limit: float | None, exclusive: bool) -> None:
    """Raise ValueError if no number lies within these bounds."""
    if minimum is None or limit is None:
        return
    if minimum > limit or (exclusive and minimum == limit):
        raise ValueError("no number lies within these bounds, so nothing could pass")
