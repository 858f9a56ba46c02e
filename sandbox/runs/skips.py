"""Remembers which agents and environments a condition has turned down.

The commonest condition reads only `session.agent_id` and `session.environment`. An expression is
deterministic, so a skip that a jail gave once holds for every session that has the same two.
"""

from collections import OrderedDict

from sandbox.evals.eval import Program
from sandbox.jail.handover import SealedSession

_REMEMBERED = 50_000

type Skip = tuple[str, bool]  # The reason code, and whether the session is out of scope.


class KnownSkips:
    """Holds skips. Owners share none, so one's jail never decides for another."""

    def __init__(self) -> None:
        self._skips: OrderedDict[tuple[object, ...], Skip] = OrderedDict()

    def find(self, owner: str, program: Program, session: SealedSession) -> Skip | None:
        """Return how the program's condition is known to skip this session."""
        key = _key(owner, program, session)
        if skip := self._skips.get(key):
            self._skips.move_to_end(key)
        return skip

    def learn(self, owner: str, program: Program, session: SealedSession, skip: Skip) -> None:
        """Note that the program's condition skipped this session, if that holds for others."""
        if program.condition_digest:
            self._skips[_key(owner, program, session)] = skip
            if len(self._skips) > _REMEMBERED:
                self._skips.popitem(last=False)


def _key(owner: str, program: Program, session: SealedSession) -> tuple[object, ...]:
    return owner, program.condition_digest, session.agent_id, session.environment
