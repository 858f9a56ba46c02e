"""Deployed versions, compiled once in each process."""

from collections import OrderedDict
from collections.abc import Collection
from functools import partial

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
        self._cache: OrderedDict[int, tuple[Eval, Report]] = OrderedDict()
        self._bytes = 0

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
        for row in found.keys() & self._cache.keys():
            self._cache.move_to_end(row)
        return found

    def remember(self, row: int, eval_: Eval, report: Report) -> None:
        """Cache an accepted version, dropping the least recently used if the cache is full."""
        if report.ok and row not in self._cache:
            self._cache[row] = eval_, report
            self._bytes += _weight(report)
        while self._bytes > _CACHE_BYTES:
            self._bytes -= _weight(self._cache.popitem(last=False)[1][1])


def _weight(report: Report) -> int:
    program = report.program
    assert program
    return 4096 + len(program.code) + len(program.condition or b"") + len(program.eval.code)
