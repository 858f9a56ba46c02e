"""What masking costs. The benchmarks of ingest and of traces use `cost` when given --masking.

python -m benchmarks.masking     (25 MiB of each kind of hostile text)
"""

import os
import random
import re
import tempfile
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx

from authoring.masking.masker import Masker, TooMuchToMask
from authoring.masking.rules import KINDS, OwnPattern, Rules
from benchmarks.side_by_side import row
from examples.launch import Process

_PATTERNS = {"staff": r"EMP-\d{6}"}
_ROUNDS = 2
_HOSTILE = "@", "a.", "a@b.cc ", "a@b.cc1", "4", "4539 ", "\\", "\\u0040", "sk-", "://a:", "Bearer "


def with_values(text: str, rng: random.Random) -> str:
    """Add an address, a card number or a key to one text in ten."""
    number = rng.randrange(10**6)
    values = f"user{number}@shop.org", "4539 1488 0343 6467", f"sk-{number:024}"
    return f"{text} {rng.choices(values, (8, 1, 1))[0]}" if rng.random() < 0.1 else text


def _cpu_seconds(pid: int) -> float:
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def cost(title: str, path: str, content_type: str, bodies: list[bytes]) -> None:
    """Send the same requests to new organisations with and without masking, by turns."""
    seconds = {False: 0.0, True: 0.0}
    # Nothing falls due meanwhile, since that work would make masking's share look smaller.
    env = {"EVALFLEET_SETTLE_SECONDS": "600", "EVALFLEET_MAX_WAIT_SECONDS": "600"}
    with tempfile.TemporaryDirectory() as name, Process(Path(name), env=env) as server:
        for number, masks in enumerate([False, *[False, True] * _ROUNDS]):
            with server.client() as operator:
                key = operator.create_organisation(f"o{number}").secret
            if masks:
                with server.client(key) as client:
                    client.set_masking(KINDS, patterns=_PATTERNS)
            headers = {"authorization": f"Bearer {key}", "content-type": content_type}
            with httpx.Client(headers=headers, timeout=600, trust_env=False) as http:
                before = _cpu_seconds(server.child.pid)
                for body in bodies:
                    http.post(server.started["http"] + path, content=body).raise_for_status()
                if number:  # The first round warms the server up.
                    seconds[masks] += _cpu_seconds(server.child.pid) - before
    spent = f"{seconds[False]:.2f} s, masked {seconds[True]:.2f} s"
    row(title, spent, f"{seconds[False] / seconds[True]:.0%} of the rate")


def _longest_pause(work: Callable[[], str]) -> tuple[str, float]:
    """Return what the work says, and the most CPU time for which it kept another thread waiting."""
    longest = 0.0
    with ThreadPoolExecutor(1) as thread:
        working, before = thread.submit(work), time.process_time()
        while not working.done():
            threading.Event().wait(0.005)
            longest, before = max(longest, time.process_time() - before), time.process_time()
        return working.result(), longest


def main() -> None:
    """Print the CPU time for each hostile text."""
    cases = [(f"a@b.cc 4539148803436467 {unit}", unit, Rules(KINDS)) for unit in _HOSTILE]
    cases += [("", "x", Rules(patterns=(OwnPattern("own", p),))) for p in ("(x+x+)+y", "x*y|x")]
    for start, unit, rules in cases:

        def mask(start: str = start, unit: str = unit, rules: Rules = rules) -> str:
            # A value every so often keeps the detectors from passing over the text.
            text = (start + unit * (50_000 // len(unit)) + " ") * 524
            began, outcome = time.thread_time(), "masked"
            try:
                Masker(rules, b"key").mask(text)
            except TooMuchToMask:
                outcome = "refused"
            return f"{outcome} in {time.thread_time() - began:.1f} s"

        outcome, pause = _longest_pause(mask)
        title = rules.patterns[0].pattern if rules.patterns else re.sub(" $", "␣", unit)
        row(title, outcome, f"longest pause {pause * 1000:.0f} ms")


if __name__ == "__main__":
    main()
