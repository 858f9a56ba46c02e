"""Reads the evals that a caller chooses: keys of deployed ones, files and folders."""

import os
import sys
from collections.abc import Iterable
from pathlib import Path

from evalfleet.v1.evals_pb2 import Eval

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

EvalChoice = str | os.PathLike[str] | Eval


def path_of(choice: EvalChoice) -> Path | None:
    """Return the file or folder that this names, if it does. No key has a dot or a slash."""
    if isinstance(choice, os.PathLike):
        return Path(choice)
    if isinstance(choice, str) and any(mark in choice for mark in "./\\"):
        return Path(choice)
    return None


def chosen_evals(choices: EvalChoice | Iterable[EvalChoice]) -> tuple[list[str], list[Eval]]:
    """Return the keys of the deployed evals, and the others whole. There must be at least one."""
    keys: list[str] = []
    whole: list[Eval] = []
    for choice in [choices] if isinstance(choices, str | os.PathLike | Eval) else choices:
        if isinstance(choice, Eval):
            whole.append(choice)
        elif path := path_of(choice):
            whole += map(read_eval_file, _files_in(path) if path.is_dir() else [path])
        elif isinstance(choice, str):
            keys += [key.strip() for key in choice.split(",")]
        else:
            raise TypeError(f"an eval is a key, a path or an Eval, not a {type(choice).__name__}")
    if not (keys or whole) or "" in keys:
        raise ValueError("`evals` is empty, or a key in it is; leave it out to run all enabled")
    return keys, whole


def read_eval_file(path: Path) -> Eval:
    """Return a file's eval without its tests. The server checks the values."""
    try:
        fields = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except ValueError as error:
        raise ValueError(f"{path}: not TOML in UTF-8: {error}") from None
    fields.pop("tests", None)
    for name, value in fields.items():
        if name not in Eval.DESCRIPTOR.fields_by_name:
            raise ValueError(f"{path}: an eval has no field {name!r}")
        if isinstance(value, bool) or isinstance(value, list) != (name == "labels"):
            raise ValueError(f"{path}: `{name}` has a value of the wrong type")
    if fields.get("result") not in ("score", "metric", "assertion"):
        raise ValueError(f'{path}: `result` must be "score", "metric" or "assertion"')
    fields["result"] = f"RESULT_KIND_{fields['result'].upper()}"
    eval = Eval()
    for name, value in fields.items():
        try:
            eval.MergeFrom(Eval(**{name: value}))
        except (TypeError, ValueError):
            raise ValueError(f"{path}: `{name}` has a value of the wrong type") from None
    return eval


def _files_in(folder: Path) -> list[Path]:
    """Return the visible .toml files at any depth, as the command finds them."""

    def refuse(error: OSError) -> None:
        raise error

    files = []
    for parent, folders, names in os.walk(folder, onerror=refuse):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        visible = (name for name in sorted(names) if not name.startswith("."))
        files += [Path(parent, name) for name in visible if name.lower().endswith(".toml")]
    if not files:
        raise ValueError(f"{folder} holds no .toml file")
    return files
