"""Translates the calls of evalfleet.v1.AuthoringService."""

from collections.abc import AsyncIterator
from contextlib import aclosing
from typing import Any

from authoring.recipes.catalog import Suggestion
from evalfleet.v1 import authoring_pb2 as pb
from evalfleet.v1.evals_pb2 import Eval
from fleet.core.access import Caller
from fleet.core.filters.syntax import one_or_listed
from fleet.evals.authoring import Pick
from fleet.grpc import authoring_messages as messages
from fleet.grpc.authoring_recipes import recipe_message
from fleet.grpc.filters import filter_of
from fleet.grpc.handlers import Servicer
from fleet.grpc.messages import eval_fields, problem_message


class AuthoringServicer(Servicer):
    """Answers each RPC that authoring.proto describes, by the method of the same name."""

    async def GetProfile(self, caller: Caller, _: pb.GetProfileRequest) -> pb.GetProfileResponse:
        return messages.profile_message(await self.fleet.authoring.profile(caller))

    async def LintEval(self, caller: Caller, request: pb.LintEvalRequest) -> pb.LintEvalResponse:
        report = await self.fleet.authoring.lint(caller, eval_fields(request.eval))
        return pb.LintEvalResponse(
            ok=report.ok, portable=report.portable, problems=map(problem_message, report.problems)
        )

    async def FormatEval(
        self, caller: Caller, request: pb.FormatEvalRequest
    ) -> pb.FormatEvalResponse:
        formatted = await self.fleet.authoring.format(caller, eval_fields(request.eval))
        return pb.FormatEvalResponse(
            eval=_with_sources(request.eval, formatted.sources),
            problems=map(problem_message, formatted.problems),
        )

    async def ListRecipes(self, caller: Caller, _: pb.ListRecipesRequest) -> pb.ListRecipesResponse:
        return pb.ListRecipesResponse(
            recipes=[
                recipe_message(
                    Suggestion(each.recipe, each.recipe.example_values),
                    messages.fields_message(each.fields),
                )
                for each in await self.fleet.authoring.examples(caller)
            ]
        )

    async def NewEval(self, caller: Caller, request: pb.NewEvalRequest) -> pb.NewEvalResponse:
        made = await self.fleet.authoring.from_recipe(
            caller, request.recipe, dict(request.values), request.key
        )
        return pb.NewEvalResponse(eval=messages.fields_message(made.fields), notes=made.notes)

    async def TryEval(self, caller: Caller, request: pb.TryEvalRequest) -> pb.TryEvalResponse:
        fields, pick = eval_fields(request.eval), _pick(request.sessions)
        tried = await self.fleet.authoring.try_out(
            caller, fields, pick, edges=not request.skip_edge_sessions
        )
        return pb.TryEvalResponse(try_out=messages.try_out_message(tried))

    async def DraftEval(
        self, caller: Caller, request: pb.DraftEvalRequest
    ) -> AsyncIterator[pb.DraftEvalResponse]:
        async with aclosing(self.fleet.authoring.draft(caller, request.description)) as steps:
            async for step in steps:
                yield messages.draft_step(step)

    async def FixEval(self, caller: Caller, request: pb.FixEvalRequest) -> pb.FixEvalResponse:
        fixed = await self.fleet.authoring.fix(
            caller, eval_fields(request.eval), _pick(request.sessions)
        )
        return pb.FixEvalResponse(
            eval=_with_sources(request.eval, fixed.changed_from(eval_fields(request.eval))),
            changes=fixed.changes,
            diff=fixed.diff,
            try_out=messages.try_out_message(fixed.tried),
        )

    async def CompareEvals(
        self, caller: Caller, request: pb.CompareEvalsRequest
    ) -> pb.CompareEvalsResponse:
        old = eval_fields(request.old_eval) if request.HasField("old_eval") else None
        new, pick = eval_fields(request.new_eval), _pick(request.sessions)
        return messages.comparison_message(
            await self.fleet.authoring.compare(caller, old, new, pick)
        )


def _pick(message: pb.SessionPick) -> Pick:
    named = {"session_ids": list(message.session_ids)}
    named["environments"] = one_or_listed(message.environment) if message.environment else []
    among = filter_of(message).narrowed(**{name: ids for name, ids in named.items() if ids})
    return Pick(among, message.limit)


def _with_sources(message: Eval, sources: dict[str, Any]) -> Eval:
    message.MergeFrom(Eval(**sources))
    return message
