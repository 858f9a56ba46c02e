"""Chooses the sessions that matter to an eval, among a bounded number of recent ones.

The names in its source only decide which sessions are met first. Whether it applies to a session,
and what it gives there, is always learnt by running it in a jail.
"""

import ast
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, zip_longest
from typing import Protocol

from sandbox.evals.eval import Eval
from sandbox.language.checker import Checker, TooComplex
from sandbox.language.syntax import trees_of
from sandbox.limits import MIB
from sandbox.runs.batch import Sealable
from sandbox.runs.run import Run
from sandbox.sessions.model import Session
from sandbox.sessions.views.views import Views

LOOKED_AT = 300
LOOKED_AT_BYTES = 64 * MIB
PATIENCE_MS = 20_000  # Once its runs have taken this long, a search for more is given up.


class Unread(Sealable, Protocol):
    """A session that its owner reads only when it is needed."""

    def tools(self) -> frozenset[str]:
        """Return the names of the tools that the session calls."""

    def content(self) -> Session | None:
        """Return the very content that is sealed, unless it is no longer there."""


type Candidate = Session | Unread


class _Placed(Protocol):
    @property
    def agent_id(self) -> str: ...

    @property
    def environment(self) -> str: ...


@dataclass(frozen=True)
class Candidates:
    """Holds sessions of which `count` are to be chosen. In a plain list, all are meant."""

    sessions: Sequence[Candidate]
    count: int
    held_out: int = 0  # So many more would fit, but are held out.

    def __iter__(self) -> Iterator[Candidate]:
        return iter(self.sessions)


def latest_of_each[S: _Placed](
    latest_first: Iterable[S], size: Callable[[S], int], at_least: int
) -> list[S]:
    """Return the sessions to look at, taking the latest of each agent and environment in turn."""
    groups: defaultdict[tuple[str, str], list[S]] = defaultdict(list)
    for session in latest_first:
        groups[session.agent_id, session.environment].append(session)
    taken: list[S] = []
    total = 0
    for session in filter(None, chain(*zip_longest(*groups.values()))):
        total += size(session)
        if len(taken) == LOOKED_AT or (total > LOOKED_AT_BYTES and len(taken) >= at_least):
            break
        taken.append(session)
    return taken


def names_in(evals: Iterable[Eval], checker: Checker) -> frozenset[str]:
    """Return the string constants of accepted evals, among which are the tools that they name."""
    names: set[str] = set()
    for eval_ in evals:
        with suppress(TooComplex):
            names |= checker.call(_string_constants, eval_)
    return frozenset(names)


def _string_constants(eval_: Eval) -> set[str]:
    nodes = chain(*map(ast.walk, trees_of(eval_)))
    constants = (node.value for node in nodes if isinstance(node, ast.Constant))
    return {value for value in constants if isinstance(value, str)}


def tools_of(session: Session) -> frozenset[str]:
    """Return the names of the tools that a session calls."""
    return frozenset(call.name for call in Views(session).tool_calls if call.name)


@dataclass(frozen=True)
class Ranking:
    """Holds sessions in the order to meet them, and how many of them call each named tool."""

    sessions: list[Candidate]
    callers: Counter[str]


def ranked(sessions: Sequence[Candidate], names: frozenset[str]) -> Ranking:
    """Put first the sessions that call the named tools, and then a named agent's or environment's.

    A rare tool counts for more than a common one. Reading the sessions may block.
    """
    called = [_named_tools(session, names) for session in sessions]
    callers = Counter(tool for tools in called for tool in tools)

    def rank(position: int) -> tuple[float, bool, bool]:
        session = sessions[position]
        weight = sum(1 / callers[tool] for tool in called[position])
        return weight, session.agent_id in names, session.environment in names

    order = sorted(range(len(sessions)), key=rank, reverse=True)
    return Ranking([sessions[position] for position in order], callers)


def _named_tools(session: Candidate, names: frozenset[str]) -> list[str]:
    if not names:
        return []
    return sorted(names & (tools_of(session) if isinstance(session, Session) else session.tools()))


def has_met_enough(runs: Sequence[Run], count: int) -> bool:
    """Tell whether a try-out has `count` runs that applied, with both outcomes or a failure."""
    applied = [run for run in runs if run.status != "skipped"]
    if len(applied) < count:
        return False
    outcomes = set(map(_outcome, applied))
    return len(outcomes) >= min(2, count) or any(run.failed for run in applied)


def worth_showing(runs: Sequence[Run], count: int) -> list[Run]:
    """Return `count` runs: a failure if there is one, each outcome, and skipped ones only last."""
    seen: set[object] = set()

    def worth(run: Run) -> tuple[bool, bool, bool]:
        is_new = _outcome(run) not in seen
        seen.add(_outcome(run))
        return run.failed and is_new, run.status != "skipped", is_new

    worths = [worth(run) for run in runs]
    best = sorted(range(len(runs)), key=worths.__getitem__, reverse=True)[:count]
    return [runs[position] for position in sorted(best)]


def _outcome(run: Run) -> object:
    """Return a run's verdict, or its number if it has none, or else why it has neither."""
    if not run.results:
        return run.error_code
    lead = run.results[0]
    return lead.number if lead.bool_value is None else str(lead.bool_value)
