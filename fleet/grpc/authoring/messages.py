"""Turns authoring's outcomes into the messages that gRPC sends and `--json` prints."""

from collections import Counter

from authoring.drafting.drafts import Declined, Draft
from authoring.profiles.profile import (
    SESSION,
    Key,
    KeyPath,
    Profile,
    Records,
    Tool,
    access_code,
    path_text,
)
from authoring.verdicts.comparison import Comparison, Pair
from evalfleet.v1 import authoring_pb2 as pb
from fleet.grpc.authoring.recipes import recipe_message
from fleet.grpc.messages import Fields, message_from, other_fields
from sandbox.guest.results import clean_text


def profile_message(profile: Profile) -> pb.GetProfileResponse:
    """Return the whole profile, with each list's most frequent entries first."""
    models = profile.views["model_calls"].keys.get(("model",), Key()).values
    singles = profile.views[SESSION]
    incomplete = {
        "agent_ids": not profile.agents.complete,
        "environments": not profile.environments.complete,
        "event_types": profile.event_types_cut_short,
        "tools": profile.tools_cut_short,
        "models": not models.complete,
        "attributes": bool(singles.cut_short),
    }
    return pb.GetProfileResponse(
        sessions=profile.sessions,
        sampled=profile.sampled,
        agent_ids=[name for name, _ in profile.agents.seen.most_common()],
        environments=[name for name, _ in profile.environments.seen.most_common()],
        event_types=[_event_type(*each) for each in profile.event_types.items()],
        views=[_view(*each) for each in profile.views.items()],
        tools=[_tool(*each) for each in profile.tools_by_calls()],
        models=_counts(models.seen),
        failure_keys=_counts(profile.failure_keys),
        attributes=[_key(singles, path, SESSION) for path, _ in profile.attributes()],
        cut_short=[name for name, is_cut in incomplete.items() if is_cut],
        unrecorded=[
            pb.UnrecordedProfile(
                fact=fact, sessions=found.sessions, how_to_record=found.commonest_advice()
            )
            for fact, found in profile.unrecorded_by_sessions()
        ],
    )


def _event_type(name: str, found: Records) -> pb.EventTypeProfile:
    return pb.EventTypeProfile(
        event_type=name,
        events=found.count,
        sessions=found.sessions,
        keys=[_key(found, path) for path, _ in found.most_frequent_first()],
        keys_cut_short=bool(found.cut_short),
    )


def _view(name: str, found: Records) -> pb.ViewProfile:
    return pb.ViewProfile(
        view=name,
        items=found.count,
        sessions=found.sessions,
        fields=[_key(found, path, name) for path, _ in found.most_frequent_first()],
        fields_cut_short=bool(found.cut_short),
    )


def _key(found: Records, path: KeyPath, view: str | None = None) -> pb.KeyProfile:
    key = found.keys[path]
    return pb.KeyProfile(
        path=clean_text(path_text(path), 2000),
        types=[kind for kind, _ in key.types.most_common()],
        presence=key.count / found.count,
        common_values=found.common_values(path),
        common_values_cut_short=found.has_more_values(path),
        code=access_code(path, view),
    )


def _tool(name: str, tool: Tool) -> pb.ToolProfile:
    return pb.ToolProfile(
        name=clean_text(name, 2000),
        calls=tool.calls,
        failed=tool.failed,
        failed_unrecorded=tool.failed_unrecorded,
        json_text_outputs=tool.json_text_outputs,
        argument_keys=_counts(tool.argument_keys),
        argument_keys_cut_short=tool.arguments_cut_short,
    )


def _counts(counts: Counter[str]) -> list[pb.NameCount]:
    return [pb.NameCount(name=clean_text(name, 2000), count=n) for name, n in counts.most_common()]


def draft_step(step: str | Draft | Declined) -> pb.DraftEvalResponse:
    """Return one message of the drafting stream: progress, the draft, or why it was declined."""
    if isinstance(step, str):
        return pb.DraftEvalResponse(progress=step)
    if isinstance(step, Declined):
        nearest = map(recipe_message, step.nearest)
        return pb.DraftEvalResponse(declined=pb.Declined(reason=step.reason, nearest=nearest))
    draft = message_from(pb.Draft, step, eval=step.fields, try_out=step.tried)
    return pb.DraftEvalResponse(draft=draft)


def comparison_message(
    comparison: Comparison, agreement: Fields | None = None
) -> pb.CompareEvalsResponse:
    """Return a comparison as a message, with how each version agrees with feedback, if asked."""
    return message_from(pb.CompareEvalsResponse, comparison, agreement=agreement)


@other_fields.register
def _pair(pair: Pair) -> Fields:
    return {"old_run": pair.old, "new_run": pair.new}
