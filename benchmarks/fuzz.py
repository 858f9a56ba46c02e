"""Mutates sound input, and reports anything but an answer or a clear refusal.

python -m benchmarks.fuzz checker|functions|readers [SECONDS] [SEED]
"""

import random
import resource
import sys
import tempfile
import time
import tomllib
import traceback
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

from authoring.profiles.profile import Profile
from authoring.recipes.making import examples
from authoring.repair.formatting import format_eval
from authoring.repair.repairs import repair
from authoring.trials.trying import lint
from benchmarks import fuzz_readers
from examples import synthetic
from sandbox.evals.eval import Language
from sandbox.language.checker import Checker, TooComplex
from sandbox.language.problems import excerpt
from sandbox.sessions.parse import session_from_document

_MEMORY_BYTES = 2**30
_PIECES = [
    *b"""( ) [ ] { } , : := = . * ** / for in if else lambda return not _ f" " ' # ``` session e
    def import from as try except finally yield global while del @ -> re json class match with
    null true NaN 1e999 -0 "\\ud83d" "\\u0000" 0001-01-01T00:00:00+23:59 9999-12-31T23:59:59-23:59
    "events": "ts": "id": "type": "payload": "timestamp": Score( EvalResult( len( x= \\""".split(),
    *(
        b"\n",
        b"\n    ",
        b"\r",
        b"\x0c",
        b" ",
        b"\0",
        b"\xff",
        b"\xef\xbb\xbf",
        "日😀ﬁ".encode(),
        b"9" * 5000,
    ),
]


def _mutated(rng: random.Random, seeds: list[bytes]) -> bytes:
    data = rng.choice(seeds)
    for _ in range(rng.choice([1, 1, 2, 4])):
        start = rng.randrange(len(data) + 1)
        end = start + rng.choice([0, 0, 1, 4, 30])
        other = rng.choice(seeds)
        spliced = other[(cut := rng.randrange(len(other))) : cut + rng.randrange(40)]
        piece = rng.choice([b"", rng.choice(_PIECES), rng.choice(_PIECES), spliced])
        data = data[:start] + piece * rng.choice([1] * 20 + [3, 300]) + data[end:]
    return data


def _checker(
    language: Language, checker: Checker, _: Path
) -> tuple[list[bytes], Callable[[bytes], None]]:
    profile = Profile.of(session_from_document(synthetic.session(n)) for n in range(5))
    files = Path(synthetic.__file__).parent.glob("*/*.toml")
    codes = [tomllib.loads(path.read_text())["code"] for path in files]
    codes += [example.fields["code"] for example in examples(checker)]
    codes += ["a = session.events\nreturn len([e['type'] for e in a]) / len(a)", "1 > 0"] * 5

    def attempt(data: bytes) -> None:
        code = data.decode(errors="surrogateescape")
        fields = {
            "key": "k",
            "version": "1",
            "result": "metric",
            "code": code,
            "language": language,
        }
        for problem in lint(fields, profile, checker).problems:
            excerpt(code, problem.line, problem.column)
        format_eval(fields, checker)
        with suppress(TooComplex, UnicodeError):
            checker.call(repair, {"code": code}, ("k", "metric"), profile, language, True)

    return [code.encode() for code in codes], attempt


def _readers(_: Checker, folder: Path) -> tuple[list[bytes], Callable[[bytes], None]]:
    return fuzz_readers.seeds(), partial(fuzz_readers.attempt, folder)


_TARGETS: dict[str, Callable[[Checker, Path], tuple[list[bytes], Callable[[bytes], None]]]] = {
    "checker": partial(_checker, "expression"),
    "functions": partial(_checker, "function"),
    "readers": _readers,
}


def main() -> None:
    """Fuzz the target that the arguments name, for so many seconds and from that seed."""
    target, seconds, seed = [*sys.argv[1:], *["checker", "180", "1"][len(sys.argv) - 1 :]]
    resource.setrlimit(resource.RLIMIT_DATA, (_MEMORY_BYTES, _MEMORY_BYTES))
    rng, tried, faults = random.Random(seed), 0, set[str]()
    with Checker() as checker, tempfile.TemporaryDirectory() as folder:
        seeds, attempt = _TARGETS[target](checker, Path(folder))
        deadline = time.monotonic() + float(seconds)
        while time.monotonic() < deadline:
            if target == "readers" and rng.random() < 0.7:
                data = fuzz_readers.reshaped(rng, rng.choice(seeds))
            else:
                data = _mutated(rng, seeds)
            tried += 1
            try:
                attempt(data)
            except Exception as error:
                place = traceback.extract_tb(error.__traceback__)[-1]
                if (fault := f"{type(error).__name__} in {place.name}") not in faults:
                    print(f"{fault}: {str(error)[:200]}\n  {data[:1500]!r}", flush=True)
                    faults.add(fault)
    print(f"{target}: {tried:,} inputs, {len(faults)} kinds of fault")
    for verdict, count in fuzz_readers.verdicts.items():
        print(f"  {count:,} {verdict}")
    sys.exit(bool(faults))


if __name__ == "__main__":
    main()
