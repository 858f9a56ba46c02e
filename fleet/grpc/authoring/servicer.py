"""Translates the calls of evalfleet.v1.AuthoringService."""

from collections.abc import AsyncIterator
from contextlib import aclosing

from authoring.recipes.catalog import Suggestion
from evalfleet.v1 import authoring_pb2 as pb
from evalfleet.v1.evals_pb2 import Eval
from fleet.core.access import Caller
from fleet.core.errors import Invalid
from fleet.core.filters.syntax import one_or_listed
from fleet.evals.authoring import Pick
from fleet.grpc.authoring.messages import comparison_message, draft_step, profile_message
from fleet.grpc.authoring.recipes import recipe_message
from fleet.grpc.filters import filter_of
from fleet.grpc.handlers import Reply, Servicer
from fleet.grpc.messages import Fields, eval_fields, message_from
from fleet.records.reviews import Against


class AuthoringServicer(Servicer):
    """Answers the RPCs of authoring.proto."""

    async def GetProfile(self, who: Caller, _: pb.GetProfileRequest) -> Reply:
        return profile_message(await self.fleet.authoring.profile(who))

    async def LintEval(self, who: Caller, request: pb.LintEvalRequest) -> Reply:
        return await self.fleet.authoring.lint(who, eval_fields(request.eval))

    async def FormatEval(self, who: Caller, request: pb.FormatEvalRequest) -> Reply:
        formatted = await self.fleet.authoring.format(who, eval_fields(request.eval))
        sources: Fields = formatted.sources
        request.eval.MergeFrom(Eval(**sources))
        return {"eval": request.eval, "problems": formatted.problems}

    async def ListRecipes(self, who: Caller, _: pb.ListRecipesRequest) -> Reply:
        recipes = [
            recipe_message(Suggestion(each.recipe, each.recipe.example_values), each.fields)
            for each in await self.fleet.authoring.examples(who)
        ]
        return {"recipes": recipes}

    async def NewEval(self, who: Caller, request: pb.NewEvalRequest) -> Reply:
        values = dict(request.values)
        made = await self.fleet.authoring.from_recipe(who, request.recipe, values, request.key)
        return {"eval": made.fields, "notes": made.notes}

    async def TryEval(self, who: Caller, request: pb.TryEvalRequest) -> Reply:
        fields, pick = eval_fields(request.eval), _pick(request.sessions)
        edges = not request.skip_edge_sessions
        return {"try_out": await self.fleet.authoring.try_out(who, fields, pick, edges=edges)}

    async def DraftEval(self, who: Caller, request: pb.DraftEvalRequest) -> AsyncIterator[Reply]:
        async with aclosing(self.fleet.authoring.draft(who, request.description)) as steps:
            async for step in steps:
                yield draft_step(step)

    async def FixEval(self, who: Caller, request: pb.FixEvalRequest) -> Reply:
        fixed = await self.fleet.authoring.fix(
            who, eval_fields(request.eval), _pick(request.sessions)
        )
        sources: Fields = fixed.changed_from(eval_fields(request.eval))
        request.eval.MergeFrom(Eval(**sources))
        return message_from(pb.FixEvalResponse, fixed, eval=request.eval, try_out=fixed.tried)

    async def CompareEvals(self, who: Caller, request: pb.CompareEvalsRequest) -> Reply:
        old = eval_fields(request.old_eval) if request.HasField("old_eval") else None
        new, pick = eval_fields(request.new_eval), _pick(request.sessions)
        if request.against:
            against = Against(request.against, list(request.bad), list(request.good))
            found = await self.fleet.authoring.compare_against(who, old, new, pick, against)
            return comparison_message(*found)
        if request.bad or request.good:
            raise Invalid("invalid_filter", "`bad` and `good` need `against`")
        return comparison_message(await self.fleet.authoring.compare(who, old, new, pick))


def _pick(message: pb.SessionPick) -> Pick:
    named = {"session_ids": list(message.session_ids)}
    named["environments"] = one_or_listed(message.environment) if message.environment else []
    among = filter_of(message).narrowed(**{name: ids for name, ids in named.items() if ids})
    return Pick(among, message.limit)
