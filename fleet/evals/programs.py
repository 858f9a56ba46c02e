"""Deployed versions, compiled once in each process."""

from collections.abc import Collection
from functools import partial

from cachetools import LRUCache

from fleet.evals.checkers import Checkers
from fleet.store.database import Database
from fleet.store.evals import evals
from sandbox.evals.eval import Eval
from sandbox.language.check import Report, check_eval
from sandbox.limits import MIB

_CACHE_BYTES = 128 * MIB


class Programs:
    """Caches compiled eval versions in memory.

    Bytecode is never stored: it belongs to one Python, and the current policy must check the
    code.
    """

    def __init__(self, database: Database, checkers: Checkers) -> None:
        self._database = database
        self._checkers = checkers
        self._cache = LRUCache[int, tuple[Eval, Report]](_CACHE_BYTES, _weight)

    async def get(self, organisation: str, rows: Collection[int]) -> dict[int, tuple[Eval, Report]]:
        """Return each version's eval and report by row, compiling those that are not cached."""
        found = {row: self._cache[row] for row in rows if row in self._cache}
        if missing := [row for row in rows if row not in found]:
            for version in await self._database.read(evals.by_rows, organisation, missing):
                found[version.row] = self._cache.get(version.row) or (
                    version.eval,
                    await self._checkers.use(organisation, partial(check_eval, vars(version.eval))),
                )
                self.remember(version.row, *found[version.row])
        return found

    def remember(self, row: int, eval_: Eval, report: Report) -> None:
        """Cache an accepted version, dropping the least recently used if the cache is full."""
        if report.ok:
            self._cache[row] = eval_, report


def _weight(checked: tuple[Eval, Report]) -> int:
    program = checked[1].program
    assert program
    return 4096 + len(program.code) + len(program.condition or b"") + len(program.eval.code)
