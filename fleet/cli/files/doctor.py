"""Implements `doctor`."""

import asyncio
import os
import platform
import time

import typer

from fleet.cli.output.terminal import Exit, safe
from sandbox.jail.config import nsjail_binary
from sandbox.jail.errors import JailUnavailable
from sandbox.probe import probe
from sandbox.runs.runner import Isolation, Runner


def doctor() -> None:
    """Say whether a jail can start here, and if not, what to do."""
    user = "root; jails run as nobody" if os.geteuid() == 0 else "jails use a user namespace"
    print(f"Python  {platform.python_version()} on {platform.system()} {platform.release()}")
    print(f"user    {os.geteuid()} ({user})")
    try:
        print(safe(f"nsjail  {nsjail_binary()}"))
        for isolation in "run", "session":
            took = asyncio.run(_timed_probe(isolation))
            print(f"jail    ok: started and ran an eval in {took:.0f} ms (--isolation {isolation})")
    except JailUnavailable as error:
        print(safe(f"jail    cannot start\ncause   {error.cause}\ncure    {error.cure}"))
        raise typer.Exit(Exit.NO_JAIL) from None


async def _timed_probe(isolation: Isolation) -> float:
    started = time.perf_counter()
    async with Runner(isolation, jails=1) as runner:
        await probe(runner)
        return (time.perf_counter() - started) * 1000
