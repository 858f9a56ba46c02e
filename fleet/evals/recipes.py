"""New evals from recipes, for an organisation."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

from authoring.recipes.catalog import BadRecipe
from authoring.recipes.making import make
from authoring.recipes.writing import Written
from fleet.core.access import Caller
from fleet.core.errors import Invalid
from fleet.evals.checkers import Checkers
from fleet.store.database import Database
from fleet.store.evals import evals


@dataclass
class Recipes:
    """Fills in recipes. It runs no code, reads no session and stores nothing."""

    database: Database
    checkers: Checkers

    async def new(
        self, caller: Caller, name: str, values: Mapping[str, Any], key: str = ""
    ) -> Written:
        """Return a recipe's eval, formatted and checked. Each value is text, or decoded JSON.

        Without a key it gets one that the organisation has not used.
        """
        organisation = caller.require("evaluations:read")
        taken = {state.key for state in await self.database.read(evals.key_states, organisation)}
        try:
            return await self.checkers.use(organisation, partial(make, name, values, key, taken))
        except BadRecipe as error:
            raise Invalid("invalid_recipe", str(error)) from None
