"""Fills in a recipe's form from what an organisation's sessions hold."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from authoring.profiles.profile import SESSION, Profile
from authoring.recipes.catalog import Suggestion
from authoring.recipes.parameters import Suggestions

# An example's price, pattern or schema would be wrong for anyone else, and is left to the author.
_BOUNDS = "limit", "minimum"


def suggested(profile: Profile, what: Suggestions, tools: Sequence[str] = ()) -> list[str]:
    """Return the values of one sort that the sessions hold, the most frequent first.

    Keys of arguments are those of `tools`, or of every tool if none of these was seen.
    """
    match what:
        case "tools":
            found = [name for name, _ in profile.tools_by_calls()]
        case "argument_keys":
            named = [profile.tools[name] for name in tools if name in profile.tools]
            keys = sum((tool.argument_keys for tool in named or profile.tools.values()), Counter())
            found = [key for key, _ in keys.most_common()]
        case "models":
            found = profile.views["model_calls"].common_values(("model",))
        case "agent_ids" | "environments":
            values = profile.agents if what == "agent_ids" else profile.environments
            found = [name for name, _ in values.seen.most_common()]
        case "attributes":
            found = [str(path[1]) for path, _ in profile.attributes()]
        case "event_types":
            found = sorted(profile.event_types, key=lambda name: -profile.event_types[name].count)
        case "outcomes":
            found = profile.views[SESSION].common_values(("outcome",))
        case "error_types":
            found = profile.values("error", "error_type")
        case _:
            found = []
    return [name for name in dict.fromkeys(found) if name and name.isprintable()]


def first_values(suggestion: Suggestion, profile: Profile) -> dict[str, Any]:
    """Return the values with which a form opens.

    What was understood of a sentence comes first, and is never added to. Otherwise the bounds are
    those of the recipe's example, and a required name is one that the sessions hold.
    """
    recipe = suggestion.recipe
    values = {each.name: each.default for each in recipe.parameters()}
    if suggestion.values:
        return values | dict(suggestion.values)
    used: list[str] = []
    for each in recipe.parameters():
        example = recipe.example_values.get(each.name)
        if each.required and each.suggestions:
            seen = [name for name in suggested(profile, each.suggestions, used) if name not in used]
            if each.suggestions == "argument_keys" and "limit" in values:
                seen = [name for name in seen if _holds_numbers(profile, name)]
            liked = example if isinstance(example, list) else [example]
            names = [name for name in liked if name in seen] or seen[:1]
            used += names
            values[each.name] = names if each.many else next(iter(names), None)
        elif example is not None and (each.name in _BOUNDS or each.type in ("bool", "choice")):
            values[each.name] = example
    if values.get("minimum") is not None and "limit" not in recipe.example_values:
        values["limit"] = None
    return values


def _holds_numbers(profile: Profile, argument: str) -> bool:
    key = profile.views["tool_calls"].keys.get(("arguments", argument))
    return key is not None and "number" in key.types
