"""The peers, and the two limits. A peer is given a session, and then answers by eval number."""

import json
import marshal
import os
import re
import subprocess
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

from failproofai_sdk.evaluator.source import compile_evaluator
from pydantic_monty import Monty

from benchmarks import workload
from benchmarks.reference import transcript
from sandbox.guest import evaluate
from sandbox.guest.session import Session as GuestSession
from sandbox.jail.config import nsjail_binary
from sandbox.jail.handover import SealedSession
from sandbox.jail.image import interpreter
from sandbox.runs.runner import cores
from sandbox.sessions.model import Session

type Prepared = Callable[[int], float]
type Peer = Callable[[Session], Prepared]

EVALS = workload.evals()


def reference(session: Session) -> Prepared:
    """Prepare a session for the reference sandbox, which starts a subprocess for each run."""
    theirs = transcript(session)

    def run(number: int) -> float:
        eval_ = EVALS[number]
        result = _compiled_by_reference(number)(theirs)
        return float(result.result_items(eval_.key)[0].numeric_value)

    return run


@cache
def _compiled_by_reference(number: int) -> Any:
    return compile_evaluator(EVALS[number].code, timeout_seconds=60, eval_key=EVALS[number].key)


@contextmanager
def monty() -> Iterator[Callable[[Session], Callable[[Iterable[int]], list[float]]]]:
    """A warm pool whose workers are used again. Each is given a session once, for all its evals.

    The session is plain lists and dicts, which are made before the clock starts.
    """
    sources = [
        re.sub(
            r'session\.events_of_type\(("\w+")\)',
            r'[x for x in events if x["event_type"] == \1]',
            workload.value_source(number).replace("e.payload", 'e["payload"]'),
        )
        for number in range(len(EVALS))
    ]

    def prepare(session: Session) -> Callable[[Iterable[int]], list[float]]:
        inputs = {"events": [event._asdict() for event in session.events]}

        def run(numbers: Iterable[int]) -> list[float]:
            with pool.checkout() as worker:
                first, *others = numbers
                values = [worker.feed_run(sources[first], inputs=inputs)]
                values += [worker.feed_run(sources[number]) for number in others]
                return list(map(float, values))

        return run

    with Monty(min_processes=cores(), max_processes=cores()) as pool:
        yield prepare


def no_isolation(session: Session) -> Prepared:
    """The guest's own code in this process, on the benchmark's own evals."""
    sealed = SealedSession(session)
    decoded = GuestSession(sealed.fd)
    decoded.decode_all()

    def run(number: int) -> float:
        answer = json.loads(evaluate.answer(None, _bytecode(number), None, lambda: decoded))
        return float(answer["result"]["metrics"][EVALS[number].key]["value"])

    return run


@cache
def _bytecode(number: int) -> bytes:
    return marshal.dumps(compile(EVALS[number].code, "<code>", "eval"))


def bare_nsjail(_: object) -> None:
    """Start one nsjail around an interpreter that does nothing."""
    as_root = ["--disable_clone_newuser"] if os.geteuid() == 0 else []
    jail = [nsjail_binary(), "-Mo", "-Q", "--chroot", "/", *as_root]
    subprocess.run(
        [*jail, "--", interpreter(), "-S", "-c", "pass"], check=True, capture_output=True
    )
