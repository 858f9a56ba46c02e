"""Defines the arguments that several commands share."""

from pathlib import Path
from typing import Annotated, Literal

import typer

EvalPaths = Annotated[
    list[Path],
    typer.Argument(
        metavar="EVAL...", help="Eval files (.toml), or folders of them.", readable=False
    ),
]
SessionPaths = Annotated[
    list[Path],
    typer.Option(
        "--sessions",
        metavar="PATH",
        help="A file or folder of sessions; may be repeated.",
        readable=False,
    ),
]
Latest = Annotated[int, typer.Option(min=1, max=10**9, help="How many of the latest to show.")]
ROWS_FOR_A_PERSON = 50
Limit = Annotated[
    int | None,
    typer.Option(
        min=1,
        max=2**62,
        metavar="N",
        help=f"Default: {ROWS_FOR_A_PERSON} in a table, otherwise all.",
    ),
]
Json = Annotated[bool, typer.Option("--json", help="Print JSON Lines.")]
Organisation = Annotated[str, typer.Option(help="For the operator: act in this organisation.")]
Isolation = Annotated[
    Literal["run", "session"] | None,
    typer.Option(help="A new jail for each run (the default), or for each session."),
]
