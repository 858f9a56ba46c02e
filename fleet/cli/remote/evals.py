"""Implements `deploy` and the `evals` commands."""

from typing import Annotated

import typer

import evalfleet
from evalfleet.v1.evals_pb2 import EvalVersion
from fleet.cli.files.check import described, sound_programs
from fleet.cli.options import EvalPaths, Json
from fleet.cli.output.terminal import Exit, fail, one_line, print_json, safe, say, show
from fleet.cli.remote.connection import connected, exit_code_of
from fleet.cli.remote.deploy_plan import DeployAction, EvalsInFiles, carry_out, conflicts, make_plan
from fleet.cli.remote.listing import show_list, when
from fleet.grpc.messages import eval_fields, eval_message, plain, problem_of
from sandbox.evals.files import toml_text, toml_value
from sandbox.figures import exact_share

evals = typer.Typer()
Name = Annotated[
    str,
    typer.Argument(
        metavar="KEY[@VERSION]", help="Without a version: the one that is or last was live."
    ),
]
_SAID_BY_DEPLOY_ONLY = ("result_kind_changed", "description_kept", "still_disabled")
_NOTHING_CHANGED = "nothing was changed, because a sync takes all the files or none"
_DONE = {"deploy": "deployed", "enable": "enabled", "edit": "edited"}


def deploy(
    paths: EvalPaths,
    sync: Annotated[
        bool,
        typer.Option(
            "--sync",
            help="Leave enabled exactly these versions of their keys, even if that rolls one back."
            " If any file is refused, change nothing.",
        ),
    ] = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Show the plan, and change nothing.")
    ] = False,
    json: Json = False,
) -> None:
    """Deploy evals as immutable versions. Each scores the sessions that arrive from now on."""
    sound, code = sound_programs(paths)
    wanted = [(file, program.eval) for file, program in sound]
    if sync:
        for conflict in conflicts(wanted):
            say(conflict)
            code = max(code, Exit.REFUSED_OR_FAILED)
        if code:
            fail(code, _NOTHING_CHANGED)
    if sync or dry_run:
        raise typer.Exit(max(code, _by_plan(wanted, sync=sync, dry_run=dry_run, json=json)))
    raise typer.Exit(max(code, _one_by_one(wanted, json=json)))


def _one_by_one(wanted: EvalsInFiles, *, json: bool) -> Exit:
    code = Exit.FINE
    with connected() as client:
        for file, eval_ in wanted:
            name = eval_.versioned_key
            try:
                deployed = client.deploy(eval_message(eval_))
            except evalfleet.Error as error:
                if exit_code_of(error) != Exit.REFUSED_OR_FAILED:
                    raise
                say(f"{file.path}: error: {error}")
                code = Exit.REFUSED_OR_FAILED
                continue
            for warning in deployed.warnings:
                if warning.code in _SAID_BY_DEPLOY_ONLY:
                    say(described(file, problem_of(warning)))
            text = f"deployed {name}" if deployed.created else f"{name} is unchanged"
            if deployed.replaced_version:
                text = f"deployed {name}, in place of {deployed.replaced_version}"
            show(plain(deployed), text, json)
    return code


def _by_plan(wanted: EvalsInFiles, *, sync: bool, dry_run: bool, json: bool) -> Exit:
    with connected() as client:
        plan = make_plan(client, wanted, sync=sync)
        for message in plan.refusals + plan.warnings:
            say(message)
        if sync and plan.refusals:
            fail(Exit.REFUSED_OR_FAILED, _NOTHING_CHANGED)
        for action in plan.actions:
            if not dry_run:
                carry_out(client, action)
            facts = {
                "eval_key": action.eval.key,
                "eval_version": action.eval.version,
                "action": action.kind,
                "replaced_version": action.replaced_version,
                "edits": action.edits,
                "enabled": action.enabled,
                "dry_run": dry_run,
            }
            show(facts, _in_words(action, dry_run=dry_run), json)
    if sync and plan.left_alone:
        say(f"in none of these files, and left enabled: {', '.join(plan.left_alone)}")
    return Exit.REFUSED_OR_FAILED if plan.refusals else Exit.FINE


def _in_words(action: DeployAction, *, dry_run: bool) -> str:
    if action.kind == "keep":
        parts = [f"{action.eval.versioned_key} is unchanged"]
    else:
        verb = f"would {action.kind}" if dry_run else _DONE[action.kind]
        parts = [f"{verb} {action.eval.versioned_key}"]
    if action.replaced_version:
        parts.append(f"in place of {action.replaced_version}")
    parts += [f"with {name} = {toml_value(value)}" for name, value in action.edits.items()]
    if not action.enabled:
        parts.append("and stays disabled without --sync")
    return ", ".join(parts)


@evals.callback(invoke_without_command=True)
def _without_a_command(context: typer.Context, json: Json = False) -> None:
    """List, show, edit, enable and disable deployed versions."""
    if not context.invoked_subcommand:
        list_(json=json)


@evals.command("list")
def list_(
    search: Annotated[str, typer.Option(help="Text within a key, name or label.")] = "",
    enabled: Annotated[
        bool | None, typer.Option("--enabled/--disabled", help="Only those.")
    ] = None,
    json: Json = False,
) -> None:
    """List versions, newest first."""
    headings = "eval", "state", "result", "sample", "deployed", "by", "labels", "name"
    with connected() as client:
        versions = client.list_evals(search=search, enabled=enabled)
        show_list(versions, headings, _cells, json, "No evals.")


def _cells(version: EvalVersion) -> tuple[str, ...]:
    eval_ = version.eval
    share = exact_share(eval_.sample) if eval_.sample else "all"
    facts = _state(version), eval_fields(eval_)["result"], share, when(version.deployed_at)
    return (
        _name(version),
        *facts,
        version.deployed_by or "(unknown)",
        ",".join(eval_.labels),
        eval_.name,
    )


@evals.command("show")
def show_version(name: Name, json: Json = False) -> None:
    """Print a version as an eval file."""
    with connected() as client:
        version = client.get_eval(*_parts(name))
    if json:
        print_json(plain(version))
    else:
        deployed = f"{when(version.deployed_at)} by {one_line(version.deployed_by or '(unknown)')}"
        print(f"# {_state(version)}, deployed {deployed}, {version.checksum}")
        print(toml_text(eval_fields(version.eval)), end="")


@evals.command()
def enable(name: Name) -> None:
    """Enable a version in place of the others of its key. This is how to roll back."""
    with connected() as client:
        _confirm(client.update_eval(*_parts(name), enabled=True))


@evals.command()
def disable(name: Name) -> None:
    """Stop scoring with a version. Its results stay."""
    with connected() as client:
        _confirm(client.update_eval(*_parts(name), enabled=False))


@evals.command()
def edit(
    version: Name,
    name: Annotated[str | None, typer.Option(help="The new name.")] = None,
    label: Annotated[
        list[str] | None, typer.Option(help="Replaces all labels; may be repeated; '' for none.")
    ] = None,
    sample: Annotated[
        float | None, typer.Option(metavar="SHARE", help="Score this share of sessions; 1 for all.")
    ] = None,
) -> None:
    """Change a version's name or labels, or its key's sample."""
    if name is None and not label and sample is None:
        fail(Exit.BAD_INPUT, "give --name, --label or --sample; anything else needs a new version")
    labels = [each for each in label if each] if label else None
    with connected() as client:
        edited = client.update_eval(*_parts(version), name=name, labels=labels, sample=sample)
    print(safe(f"edited {_name(edited)}"))


def _parts(name: str) -> tuple[str, str]:
    key, _, version = name.partition("@")
    return key, version


def _name(version: EvalVersion) -> str:
    return f"{version.eval.key}@{version.eval.version}"


def _state(version: EvalVersion) -> str:
    return "enabled" if version.enabled else "disabled"


def _confirm(version: EvalVersion) -> None:
    print(safe(f"{_name(version)} is {_state(version)}"))
