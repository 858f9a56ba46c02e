"""Turns recipes and their parameters into protobuf messages."""

from authoring.recipes.catalog import Suggestion
from evalfleet.v1 import authoring_pb2 as pb
from evalfleet.v1.evals_pb2 import Eval
from fleet.grpc.messages import Fields, message_from
from sandbox.guest.results import clean_text


def recipe_message(suggestion: Suggestion, eval: Fields | None = None) -> pb.Recipe:
    """Return a recipe with its parameters, these values for them, and perhaps their eval."""
    recipe = suggestion.recipe
    parameters = [
        message_from(pb.RecipeParameter, each, default_value=each.text(each.default))
        for each in recipe.parameters()
    ]
    return pb.Recipe(
        name=recipe.name,
        example=recipe.example,
        eval=message_from(Eval, eval) if eval else None,
        summary=recipe.summary(),
        label=recipe.label,
        parameters=parameters,
        values={name: _sendable(text) for name, text in suggestion.texts.items()},
        command=_sendable(suggestion.command),
        missing=suggestion.missing,
    )


def _sendable(text: str) -> str:
    return clean_text(text, 4 * len(text))
