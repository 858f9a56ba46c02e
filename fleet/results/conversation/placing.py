"""Puts runs' findings on a conversation's steps, wherever it is certain which step they mean."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from fleet.core.filters.fields import Filter
from fleet.core.filters.syntax import cause_name, key_and_category
from fleet.results.conversation.reading import Excerpt
from sandbox.runs.run import Run, RunFinding


@dataclass(frozen=True)
class Focus:
    """The findings that a reader goes through: of one eval, of one category, or of both or any."""

    eval_key: str = ""
    category: str = ""

    @classmethod
    def of(cls, query: Mapping[str, str]) -> "Focus":
        """Read it from the query of a session's page."""
        if cause := query.get("cause"):
            return cls(*key_and_category(cause))
        return cls(query.get("eval", ""), query.get("finding", ""))

    def query(self) -> dict[str, str]:
        """Return the query that `of` reads. Its empty parts may be left out."""
        if self.eval_key and self.category:
            return {"cause": cause_name(self.eval_key, self.category)}
        return {"eval": self.eval_key, "finding": self.category}

    def __str__(self) -> str:
        return ": ".join(filter(None, (self.eval_key, self.category)))

    def includes(self, eval_key: str, finding: RunFinding) -> bool:
        """Tell whether a finding of this eval is among them."""
        return self.eval_key in ("", eval_key) and self.category in ("", finding.category)


@dataclass(frozen=True)
class Listed:
    """What one run found that is on no step. `why` says why the `unmarked` findings are not."""

    eval_key: str
    of_the_session: list[RunFinding]
    unmarked: list[RunFinding]
    why: str
    omitted: int


@dataclass(frozen=True)
class Placed:
    """Findings with their evals' keys, by the number of their passage, and all the others."""

    marks: dict[int, list[tuple[str, RunFinding]]] = field(default_factory=dict)
    listed: list[Listed] = field(default_factory=list)

    def stops(self, focus: Focus) -> dict[int, int]:
        """Return how many such findings each passage has, in the order of the conversation."""
        counts = {
            number: sum(focus.includes(*mark) for mark in marks)
            for number, marks in sorted(self.marks.items())
        }
        return {number: count for number, count in counts.items() if count}

    def count_listed(self, focus: Focus) -> int:
        """Return how many such findings are on no step."""
        return sum(
            focus.includes(each.eval_key, finding)
            for each in self.listed
            for finding in (*each.of_the_session, *each.unmarked)
        )


def focus_for(wanted: Filter, runs: Sequence[Run]) -> Focus:
    """Return the findings, if these runs have any, for which a filter matched their session."""
    asked = [Focus(*key_and_category(name)) for name in wanted.causes]
    asked += [Focus(category=category) for category in wanted.findings]
    asked += [Focus(key) for key in wanted.not_passed]
    asked += [Focus(each.name) for each in wanted.score_filters]
    for focus in asked:
        if any(focus.includes(run.eval_key, each) for run in runs for each in run.findings):
            return focus
    return focus_for(wanted.also, runs) if wanted.also else Focus()


def place(runs: Iterable[Run], reading: Excerpt | None) -> Placed:
    """Place the findings of these runs. `reading` is None if the conversation may not be read."""
    marks, listed = defaultdict[int, list[tuple[str, RunFinding]]](list), []
    for run in runs:
        why = _why_unmarked(run, reading)
        passages = reading.passage_of_step if reading and not why else {}
        of_the_session, unmarked = [], []
        for finding in run.findings:
            if finding.step is None:
                of_the_session.append(finding)
            elif finding.step in passages:
                marks[passages[finding.step]].append((run.eval_key, finding))
            else:
                unmarked.append(finding)
        if of_the_session or unmarked or run.findings_omitted:
            why = (why or "the session has no such step") if unmarked else ""
            listed.append(Listed(run.eval_key, of_the_session, unmarked, why, run.findings_omitted))
    return Placed(dict(marks), listed)


def _why_unmarked(run: Run, reading: Excerpt | None) -> str:
    if reading is None:
        return "this key may not read the conversation"
    if reading.totals is None and not reading.passage_count:
        return "the session's events are no longer stored"
    if reading.totals is None:
        return "only a portion of the session can be read, so its steps cannot be numbered"
    if not reading.revision or run.session_revision != reading.revision:
        return "the session has changed since this run, so its steps may have other numbers now"
    return ""
