"""Gives each framework an environment of its own, with its current release."""

import json
import os
import re
import shutil
import subprocess
import sys
from importlib.metadata import distributions
from pathlib import Path

from compatibility.frameworks import Framework

_EXPORTER = ["opentelemetry-sdk", "opentelemetry-exporter-otlp-proto-http"]


def environment_of(framework: Framework, cache: Path) -> Path:
    return cache / "envs" / framework.name


def install(framework: Framework, cache: Path) -> None:
    """Install or upgrade its packages, or exit."""
    folder = environment_of(framework, cache)
    if framework.program.suffix != ".py":
        shutil.rmtree(folder, ignore_errors=True)  # Or npm holds on to the old peers.
        folder.mkdir(parents=True)
        _run(
            "npm",
            "install",
            "--loglevel=error",
            "--no-audit",
            "--no-fund",
            "--prefix",
            folder,
            *framework.packages,
        )
        return
    uv = cache / "uv" / "bin" / "uv"
    if not uv.exists():
        _run(sys.executable, "-m", "venv", cache / "uv")
        _run(uv.with_name("pip"), "install", "--quiet", "uv")
    common = "--quiet", "--no-config", "--cache-dir", cache / "downloads"
    _run(uv, "venv", *common, "--allow-existing", "--python", sys.executable, folder)
    _run(
        uv,
        "pip",
        "install",
        *common,
        "--upgrade",
        "--python",
        folder,
        *framework.packages,
        *_EXPORTER,
    )


def versions(framework: Framework, cache: Path) -> dict[str, str]:
    """Return the installed version of each of its packages."""
    folder = environment_of(framework, cache)
    names = [re.split(r"(?<=.)[\[>@]", package)[0] for package in framework.packages]
    if framework.program.suffix != ".py":
        files = {name: folder / "node_modules" / name / "package.json" for name in names}
        return {name: json.loads(file.read_text())["version"] for name, file in files.items()}
    path = [str(each) for each in folder.glob("lib/*/site-packages")]
    return {name: found.version for name in names for found in distributions(name=name, path=path)}


def _run(*command: str | os.PathLike[str]) -> None:
    if subprocess.run(command, check=False, stdout=sys.stderr).returncode:
        sys.exit(f"The installation failed: {' '.join(map(str, command))}")
