"""Lists the commands, and starts the one that is asked for."""

import gc
import os
import sys
from importlib import import_module
from keyword import iskeyword
from typing import Annotated

import typer

_ON_FILES = "With no server"
_AUTHORING = "Writing evals, also with no server"
_RUNNING = "Running the service"
_CLIENT = "With a server (EVALFLEET_SERVER and EVALFLEET_TOKEN)"
_COMMANDS = {
    "doctor": ("files.doctor", _ON_FILES),
    "check": ("files.check", _ON_FILES),
    "run": ("files.run", _ON_FILES),
    "test": ("files.test", _ON_FILES),
    "show": ("show", _ON_FILES),
    "profile": ("files.profile", _AUTHORING),
    "recipes": ("files.new", _AUTHORING),
    "new": ("files.new", _AUTHORING),
    "draft": ("files.draft", _AUTHORING),
    "try": ("files.author", _AUTHORING),
    "fix": ("files.author", _AUTHORING),
    "format": ("files.format", _AUTHORING),
    "compare": ("compare", _AUTHORING),
    "agreement": ("agreement", _AUTHORING),
    "serve": ("serve", _RUNNING),
    "worker": ("serve", _RUNNING),
    "deploy": ("remote.evals", _CLIENT),
    "submit": ("remote.submit", _CLIENT),
    "results": ("remote.results", _CLIENT),
    "explain": ("remote.sessions", _CLIENT),
    "events": ("remote.sessions", _CLIENT),
    "export": ("remote.sessions", _CLIENT),
    "feedback": ("remote.feedback", _CLIENT),
    "re-evaluate": ("remote.submit", _CLIENT),
    "delete": ("remote.delete", _CLIENT),
    "evals": ("remote.evals", _CLIENT),
    "backfill": ("remote.backfill", _CLIENT),
    "alerts": ("remote.alerts", _CLIENT),
    "destinations": ("remote.destinations", _CLIENT),
    "masking": ("masking", _CLIENT),
    "keys": ("remote.keys", _CLIENT),
    "members": ("remote.members", _CLIENT),
    "audit": ("remote.audit", _CLIENT),
}


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"evalfleet {version('evalfleet')}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Print the version.")
    ] = False,
) -> None:
    """Score AI-agent sessions with small checks in Python, each run in a new nsjail.

    Exit codes: 0 fine; 1 an eval was refused, or a run, a test or a gate failed; 2 bad usage,
    unreadable input or no server; 3 no jail.
    """


def main() -> None:
    """Run the command line. If it names a command, only that one's module is imported."""
    gc.set_threshold(50_000)  # imports and sessions make many objects, and hardly any cycles
    os.environ.setdefault("GRPC_VERBOSITY", "NONE")  # its C core would repeat what we report
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "1")  # looking for them slows every command
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    app = typer.Typer(
        callback=_root,
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode="markdown",
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    for name in [name for name in sys.argv[1:2] if name in _COMMANDS] or _COMMANDS:
        module, panel = _COMMANDS[name]
        function = f"{name}_" if iskeyword(name) else name.replace("-", "_")
        command = getattr(import_module(f"fleet.cli.{module}"), function)
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name, rich_help_panel=panel)
        else:
            app.command(name, rich_help_panel=panel)(command)
    gc.freeze()
    app(prog_name="evalfleet")
