"""Recipes about models, tokens and money."""

from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from authoring.recipes.gaps import Skip, lacks, lacks_of_a_model_call, no_model_calls, not_recorded
from authoring.recipes.measures import IF_PASSED, Amount, Count, Fact, Measure
from authoring.recipes.offences import Offence, each_call
from authoring.recipes.parameters import Text, parameter
from authoring.recipes.recipe import Bounded, Recipe
from authoring.recipes.source import MODEL_CALLS, among, summed_up, value_source

_COST_OF = '''
def cost_of(call, price):
    """Price what is known of one model call. Its input includes cache reads and writes."""
    tokens = call.input_tokens or 0
    read = min(call.cached_tokens or 0, tokens)
    written = min(call.cache_write_tokens or 0, tokens - read)
    return (
        (tokens - read - written) * price["input"]
        + read * price.get("cached", price["input"])
        + written * price.get("cache_write", 0)
        + (call.output_tokens or 0) * price["output"]
    )
'''
_CAVEAT = '''
def caveat(priced):
    """Say so if input that may have had another price has the plain one."""
    if any(c.cached_tokens and "cached" not in price for c, price in priced):
        return "Cache reads have the input price, because none was given for them."
    if all(c.cached_tokens is None and "cached" in price for c, price in priced):
        return "No cache read is recorded, so none has the lower price."
    if all(c.cache_write_tokens is None and "cache_write" in price for c, price in priced):
        return "No cache write is recorded, so none has the higher price."
    return None
'''


class Tokens(Bounded):
    """Adds up tokens, for the session or for each model call."""

    label = "cost"
    example = "Stay under 50,000 tokens"
    example_values = {"limit": 50_000, "exclusive": True}

    side: Literal["both", "input", "output"] = parameter("Which tokens count.", "both")
    statistic: Literal["total", "mean", "largest"] = parameter(
        "The session's total, or the mean or largest model call.", "total"
    )

    def measure(self) -> Measure:
        sides = ["input", "output"] if self.side == "both" else [self.side]
        keys = [f"{side}_tokens" for side in sides]
        total = " + ".join(f"session.{key}" for key in keys)
        uncounted = " or ".join(f"session.{key} is None" for key in keys)
        key = keys[0] if len(keys) == 1 else "tokens"
        cached = ", cached input included" if "input" in sides else ""
        measure = Amount(
            key,
            key.replace("_", " "),
            total,
            keys,
            "tokens",
            skips=[no_model_calls("no_token_counts")],
            gaps=[not_recorded("tokens", uncounted)],
            grows=self.statistic != "mean",
            notes=[
                f"It adds up {' and '.join(keys)}{cached}. Sessions that lack a count are skipped."
            ],
        )
        each = " + ".join(f"(c.{key} or 0)" for key in keys)
        if self.statistic == "total":
            self.blame_the_total(measure, f"c in {MODEL_CALLS}", each)
        elif self.statistic == "largest":
            large = f"c, count in zip({MODEL_CALLS}, counts) if {self.over('count')}"
            what = f"too many {measure.noun} in a model call"
            measure.offences = [Offence(what, large, "c", note='f"{count:,} tokens"')]
        if self.statistic != "total":
            uncounted = " or ".join(f"c.{key} is None" for key in keys)
            measure.gaps = lacks_of_a_model_call("tokens", uncounted)
            measure.key = f"{self.statistic}_{key}"
            measure.noun += (
                f" in {'a mean' if self.statistic == 'mean' else 'the largest'} response"
            )
            measure.steps = [f"counts = [{each} for c in {MODEL_CALLS}]"]
            measure.value = summed_up(self.statistic, "counts")
        elif self.limit is not None or self.minimum is not None:
            # Where a total is unknown, the counts that are known may already pass a bound.
            known = "(session.{0} or sum(c.{0} or 0 for c in {1}))"
            measure.value = " + ".join(known.format(key, MODEL_CALLS) for key in keys)
        return measure


class Price(BaseModel):
    """Holds what a million tokens of one model cost."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, strict=True, defer_build=True)

    input: float = Field(ge=0)
    output: float = Field(ge=0)
    cached: float | None = Field(None, ge=0)
    cache_write: float | None = Field(None, ge=0)


class Cost(Bounded):
    """Works out what a session's model calls cost, from the prices that you give."""

    label = "cost"
    example = "A session costs at most 0.50, at 3 and 15 for a million tokens in and out"
    example_values = {"input_price": 3, "output_price": 15, "limit": 0.5}

    input_price: float | None = parameter("For a million input tokens.", None, ge=0)
    output_price: float | None = parameter("For a million output tokens.", None, ge=0)
    cached_price: float | None = parameter(
        "For a million input tokens read from a cache, if that differs.", None, ge=0
    )
    cache_write_price: float | None = parameter(
        "For a million input tokens written to a cache. Sessions with such tokens need it.",
        None,
        ge=0,
    )
    prices: dict[Text, Price] | None = parameter(
        "Instead, prices by model:"
        ' {"NAME": {"input": 3, "output": 15, "cached": 0.3, "cache_write": 3.75}}.',
        None,
        suggest="models",
    )
    currency: Text = parameter("The unit of the prices.", "USD")

    @model_validator(mode="after")
    def _one_way_to_price(self) -> Self:
        flat = [price is not None for price in (self.input_price, self.output_price)]
        of_caches = self.cached_price is not None or self.cache_write_price is not None
        if self.prices and not any(flat) and not of_caches:
            return self
        if all(flat) and self.prices is None:
            return self
        raise ValueError("give either `input_price` and `output_price`, or `prices`")

    def measure(self) -> Measure:
        if self.prices:
            table = {name: each.model_dump(exclude_none=True) for name, each in self.prices.items()}
            constant = f"PRICES = {value_source(table)}"
            priced = "[(c, PRICES[c.model]) for c in calls if c.model in PRICES]"
        else:
            flat = {
                "input": self.input_price,
                "output": self.output_price,
                "cached": self.cached_price,
                "cache_write": self.cache_write_price,
            }
            given = {name: price for name, price in flat.items() if price is not None}
            constant, priced = f"PRICE = {value_source(given)}", "[(c, PRICE) for c in calls]"
        # A source may state totals that hold more than the calls which it shows.
        uncounted = " or ".join(
            f"session.{key} != sum(c.{key} or 0 for c in calls)"
            for key in ("input_tokens", "output_tokens")
        )
        unpriced_writes = 'any(c.cache_write_tokens and "cache_write" not in p for c, p in priced)'
        measure = Amount(
            "cost",
            f"{self.currency} for model calls",
            "sum(cost_of(c, price) for c, price in priced) / 1_000_000",
            ["input_tokens", "output_tokens"],
            self.currency,
            steps=[f"calls = {MODEL_CALLS}", f"priced = {priced}"],
            skips=[no_model_calls("no_token_counts")],
            notes=[
                "Sessions that lack a token count are skipped, and so are those that wrote to a"
                " cache if that has no price. Cache reads without a price have the input price."
            ],
            definitions=[f"# For a million tokens.\n{constant}", _COST_OF, _CAVEAT],
            summary="caveat(priced)",
            gaps=[not_recorded("tokens", uncounted), Skip(unpriced_writes, "no_cache_write_price")],
            grows=True,
        )
        self.blame_the_total(measure, "c, price in priced", "cost_of(c, price) / 1_000_000")
        if self.prices:
            nameless = not_recorded("model_names", "any(not c.model for c in calls)")
            measure.gaps += [nameless, Skip("len(priced) < len(calls)", "no_price")]
            measure.notes.append("Sessions that use a model without a price are skipped.")
        return measure


class ModelCalls(Bounded):
    """Counts the calls of a model."""

    label = "cost"
    example = "How many model calls were made"

    def measure(self) -> Measure:
        return Count(
            "model_calls",
            "model calls",
            f"len({MODEL_CALLS})",
            ["model_calls"],
            "calls",
            skips=[no_model_calls("no_model_calls")],
            gaps=[lacks("model_calls")],
            notes=["Sessions that record no model call at all are skipped."],
            offences=[self.past_budget(MODEL_CALLS)],
        )


class ModelUsed(Recipe):
    """Checks that only some models are called, or that some never are."""

    label = "cost"
    example = 'Only use the model "synthetic-model"'
    example_values = {"model": ["synthetic-model"]}

    model: list[Text] = parameter("The only models that may be called.", suggest="models")
    forbidden: bool = parameter("These models must not be called instead.", False)

    def measure(self) -> Measure:
        names, test = " or ".join(self.model), among(self.model, negated=self.forbidden)
        is_wrong = f"c.model and c.model {among(self.model, negated=not self.forbidden)}"
        wrong = f"{MODEL_CALLS} if {is_wrong}"
        return Fact(
            "no_forbidden_model" if self.forbidden else "allowed_model",
            f"{'no' if self.forbidden else 'every'} model call goes to {names}",
            f"all(c.model {test} for c in {MODEL_CALLS} if c.model)",
            ["model_calls.model"],
            skips=[no_model_calls("no_model_names")],
            gaps=lacks_of_a_model_call("model_names", "not c.model"),
            unsettled=IF_PASSED,
            reasoning=f'"not allowed: " + ", ".join(sorted({{c.model for c in {wrong}}}))',
            offences=[each_call(wrong, "is not allowed", name="c.model")],
        )
