"""Runs the agents against a real server and prints the table."""

import json
import sys
import tempfile
from pathlib import Path

from compatibility import asking
from compatibility.facts import FACTS, Verdict
from compatibility.frameworks import Framework
from compatibility.installing import environment_of, versions
from compatibility.recording import record
from compatibility.relay import replay
from compatibility.stand_in import OffScript
from examples.launch import Process


def try_all(frameworks: list[Framework], cache: Path, *, again: bool) -> bool:
    """Print a row for each run, and tell whether all ran and nothing was wrong."""
    headings = ["Framework", "Settings", *(f.key.replace("_", " ").capitalize() for f in FACTS)]
    _print_row(headings)
    print("|---" * len(headings) + "|")
    settings = {"EVALFLEET_SETTLE_SECONDS": str(asking.SETTLE_SECONDS)}
    with (
        tempfile.TemporaryDirectory() as data,
        Process(Path(data), "--isolation", "session", env=settings) as server,
    ):
        fine = [
            _try_one(server, framework, setting, cache, again=again)
            for framework in frameworks
            for setting in framework.settings
        ]
    print("\n| Framework | Packages | Settings |\n|---|---|---|")
    for framework in frameworks:
        packages = (f"`{name}` {version}" for name, version in versions(framework, cache).items())
        switches = (
            f"{setting}: " + ", ".join(f"`{name}={value}`" for name, value in variables.items())
            for setting, variables in framework.switches.items()
        )
        _print_row([framework.name, ", ".join(packages), "<br>".join(switches)])
    return all(fine)


def _try_one(
    server: Process, framework: Framework, setting: str, cache: Path, *, again: bool
) -> bool:
    name, url = f"{framework.name}-{setting}", server.started["http"]
    folder = cache / "runs" / name
    with server.client() as operator:  # An organisation of its own keeps each run's sessions apart.
        key = operator.create_organisation(name).secret
    with server.client(key) as client:
        asking.deploy(client)
        try:
            if not again:
                record(framework, setting, environment_of(framework, cache), folder, url, key)
            elif (folder / "ledger.json").exists():
                replay(folder / "otlp", url, key)
            else:
                raise OffScript("no finished run was kept")
        except OffScript as error:
            _print_row([framework.name, setting, *["not run"] * len(FACTS)])
            print(f"{name}: {error}. See {folder}", file=sys.stderr)
            return False
        in_files = _verdicts(f"{name}, as files", asking.from_files(folder / "otlp"), folder)
        on_server = _verdicts(name, asking.from_server(client), folder)
    _print_row([framework.name, setting, *on_server])
    if in_files != on_server:
        _print_row([framework.name, f"{setting}, as files", *in_files])
    return "wrong" not in on_server + in_files


def _verdicts(name: str, outcomes: asking.Outcomes, folder: Path) -> list[Verdict]:
    ledger = json.loads((folder / "ledger.json").read_text())
    verdicts: list[Verdict] = []
    for fact in FACTS:
        found = outcomes.get(fact.key, [])
        verdicts.append(fact.verdict(found, ledger[fact.key]))
        if verdicts[-1] == "wrong":
            got = (
                "; ".join((each.value or "")[1:-1] or each.reason for each in found) or "no session"
            )
            print(
                f"{name}: {fact.key} should be {ledger[fact.key]!r}, not {got:.1000}",
                file=sys.stderr,
            )
    return verdicts


def _print_row(cells: list[str]) -> None:
    print("|", " | ".join(cells), "|", flush=True)
