"""Runs the agents against a real server and prints the table."""

import json
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from compatibility import asking
from compatibility.facts import FACTS, Verdict
from compatibility.frameworks import Framework
from compatibility.installing import environment_of, versions
from compatibility.recording import record
from compatibility.relay import replay
from compatibility.stand_in import OffScript
from examples.launch import Process


@dataclass(frozen=True)
class _Run:
    framework: str
    setting: str
    folder: Path
    key: str
    sent_at: float | None  # None if the agent did not finish its script


def try_all(frameworks: list[Framework], cache: Path, *, again: bool) -> bool:
    """Print a row for each run, and tell whether all ran and nothing was wrong."""
    settings = {"EVALFLEET_SETTLE_SECONDS": str(asking.SETTLE_SECONDS)}
    with (
        tempfile.TemporaryDirectory() as data,
        Process(Path(data), "--isolation", "session", env=settings) as server,
    ):
        runs = [
            _send(server, framework, setting, cache, again=again)
            for framework in frameworks
            for setting in framework.settings
        ]
        print("| Framework | Settings | Unknown facts |\n|---|---|---|")
        fine = [_judge(server, run) for run in runs]
    print("\n| Framework | Packages | Settings |\n|---|---|---|")
    for framework in frameworks:
        packages = (f"`{name}` {version}" for name, version in versions(framework, cache).items())
        switches = (
            f"{setting}: " + ", ".join(f"`{name}={value}`" for name, value in variables.items())
            for setting, variables in framework.switches.items()
        )
        _print_row([framework.name, ", ".join(packages), "<br>".join(switches)])
    return all(fine)


def _send(server: Process, framework: Framework, setting: str, cache: Path, *, again: bool) -> _Run:
    name, url = f"{framework.name}-{setting}", server.started["http"]
    folder = cache / "runs" / name
    print(f"Running {name}", file=sys.stderr)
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
        print(f"{name}: {error}. See {folder}", file=sys.stderr)
        return _Run(framework.name, setting, folder, key, sent_at=None)
    return _Run(framework.name, setting, folder, key, time.monotonic())


def _judge(server: Process, run: _Run) -> bool:
    """Print a run's row, and a second one if its OTLP is read otherwise from files."""
    if run.sent_at is None:
        _print_row([run.framework, run.setting, "**Not run**"])
        return False
    name = run.folder.name
    in_files = _verdicts(f"{name}, as files", asking.from_files(run.folder / "otlp"), run.folder)
    with server.client(run.key) as client:
        on_server = _verdicts(name, asking.from_server(client, run.sent_at), run.folder)
    _print_row([run.framework, run.setting, _in_words(on_server)])
    if in_files != on_server:
        _print_row([run.framework, f"{run.setting}, as files", _in_words(in_files)])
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


def _in_words(verdicts: list[Verdict]) -> str:
    """Name the unknown facts, and after them any that are wrong."""

    def named(kind: Verdict) -> str:
        pairs = zip(FACTS, verdicts, strict=True)
        return ", ".join(fact.key.replace("_", " ") for fact, own in pairs if own == kind)

    unknown, wrong = named("unknown").capitalize() or "None", named("wrong")
    return f"{unknown}. **Wrong: {wrong}**" if wrong else unknown


def _print_row(cells: list[str]) -> None:
    print("|", " | ".join(cells), "|", flush=True)
