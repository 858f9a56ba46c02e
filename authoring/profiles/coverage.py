"""Notices when a whole batch of sessions lacks what an eval accesses."""

import ast
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass

from authoring.profiles.accesses import Accesses
from sandbox.evals.eval import Eval
from sandbox.language.checker import Checker, TooComplex
from sandbox.language.problems import did_you_mean
from sandbox.language.syntax import BadSource, trees_of
from sandbox.sessions.model import Session
from sandbox.sessions.unrecorded import EVENTS_OF_VIEW
from sandbox.sessions.views.views import Views, is_recorded

_MOST_TYPES = 1000


@dataclass(frozen=True)
class Needs:
    """The event types and the views that an eval names."""

    event_types: frozenset[str] = frozenset()
    views: frozenset[str] = frozenset()


def needs_of(eval_: Eval) -> Needs:
    """Return what a condition and code name. It parses them, so it is meant to run in a checker."""
    event_types, views = set(), set()
    condition, code = trees_of(eval_)
    # A condition that asks whether a view is there does need it, since it decides what is scored.
    not_needed = _tested_for_none(code)
    for accesses in Accesses(condition), Accesses(code):
        event_types |= {
            str(text.value) for text, of in accesses.compared if of.kind == "event_type"
        }
        views |= {node.attr for node in accesses.views if node not in not_needed}
    return Needs(frozenset(event_types), frozenset(views))


def _tested_for_none(tree: ast.AST) -> set[ast.expr]:
    """Return what stands before `is None` or `is not None`, which asks only if it is there."""
    found = set()
    for node in ast.walk(tree):
        match node:
            case ast.Compare(ops=[ast.Is() | ast.IsNot()], comparators=[ast.Constant(value=None)]):
                found.add(node.left)
    return found


class Coverage:
    """Watches sessions go by. It stops looking for each thing once it has seen it."""

    def __init__(self, needs_by_eval: Mapping[str, Needs]) -> None:
        self._needs = needs_by_eval
        self._unseen_types = {name for each in needs_by_eval.values() for name in each.event_types}
        self._unseen_views = {name for each in needs_by_eval.values() for name in each.views}
        self._seen_types: set[str] = set()
        self._sessions = 0

    def watch(self, sessions: Iterable[Session]) -> Iterator[Session]:
        """Yield the sessions unchanged, noting which event types and views they have."""
        for session in sessions:
            self._sessions += 1
            if self._unseen_types:
                types = {event.event_type for event in session.events}
                self._unseen_types -= types
                if len(self._seen_types) < _MOST_TYPES:
                    self._seen_types |= types
            views = Views(session)
            # What a source does not show may have happened, and the skipped runs say so.
            for view in views.unrecorded:
                self._unseen_views -= {view, "steps"}
                self._unseen_types.difference_update(EVENTS_OF_VIEW[view])
            self._unseen_views -= {v for v in self._unseen_views if is_recorded(getattr(views, v))}
            yield session

    def warnings(self) -> Iterator[str]:
        """Say what each eval read that no session had."""
        if not self._sessions:
            return
        for name, needs in self._needs.items():
            for event_type in sorted(needs.event_types & self._unseen_types):
                advice = did_you_mean(event_type, self._seen_types, "")
                said = f"{name} reads `{event_type[:80]}` events, and no session had one; {advice}"
                yield said.removesuffix("; ")
            for view in sorted(needs.views & self._unseen_views):
                yield f"{name} reads `session.{view}`, and no session had recorded any"


def coverage_of(evals: Iterable[Eval], checker: Checker) -> Coverage:
    """Return what will notice when no session has an event type or view that an eval accesses."""
    needs = {}
    for each in evals:
        with suppress(TooComplex, BadSource):
            needs[each.versioned_key] = checker.call(needs_of, each)
    return Coverage(needs)
