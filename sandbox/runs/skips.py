"""Makes a skipped run of what `sandbox.guest.skips` decided, and remembers skips that repeat.

The commonest condition reads only `session.agent_id` and `session.environment`. An expression is
deterministic, so a skip that a jail gave once holds for every session that has the same two.
"""

import json
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from cachetools import LRUCache

from sandbox.evals.eval import Program
from sandbox.guest.results import ConditionResult
from sandbox.jail.handover import SealedSession
from sandbox.runs.run import Run
from sandbox.sessions.unrecorded import FACTS, NOT_RECORDED, explanation

_REMEMBERED = 50_000


def skipped_run(blank: Run, answer: Mapping[str, Any], advice: Mapping[str, str]) -> Run:
    """Return `blank` as the skip that a jail answered. An unrecorded fact is explained."""
    run = replace(blank, status="skipped")
    if isinstance(fact := answer.get("unrecorded"), str) and fact in FACTS:
        return replace(run, reason_code=NOT_RECORDED, summary=explanation(fact, advice))
    reason = ConditionResult(False, answer["reason_code"]).reason_code
    if reason.startswith(NOT_RECORDED):
        summary = explanation(reason.removeprefix(f"{NOT_RECORDED}_"), advice)
        return replace(run, reason_code=reason, summary=summary)
    return replace(run, reason_code=reason, out_of_scope=answer.get("by") == "scope")


class KnownSkips:
    """Holds skips. Owners share none, so one's jail never decides for another."""

    def __init__(self) -> None:
        self._skips = LRUCache[tuple[object, ...], dict[str, Any]](_REMEMBERED)

    def find(self, owner: str | None, program: Program, session: SealedSession) -> Run | None:
        """Return the skipped run, if the program's condition is known to skip this session."""
        if owner is None or not program.condition_digest:
            return None
        if (key := _key(owner, program, session)) not in self._skips:
            return None
        blank = Run(session.session_id, program.eval.key, program.eval.version, "skipped")
        return skipped_run(blank, self._skips[key], session.how_to_record)

    def learn(self, owner: str, program: Program, session: SealedSession, answer: bytes) -> None:
        """Keep a skip that came from the condition, if it holds for other sessions too."""
        skip = json.loads(answer)
        by, reason = skip.get("by"), skip.get("reason_code")
        if program.condition_digest and by in ("condition", "scope") and "unrecorded" not in skip:
            self._skips[_key(owner, program, session)] = {"by": by, "reason_code": reason}


def _key(owner: str, program: Program, session: SealedSession) -> tuple[object, ...]:
    return owner, program.condition_digest, session.agent_id, session.environment
