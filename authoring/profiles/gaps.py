"""Tells a person what a session's source does not show, and how to record it."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from sandbox.runs.run import Run
from sandbox.sessions.model import Session
from sandbox.sessions.unrecorded import FACTS, LACKS, advice_on
from sandbox.sessions.views.views import Views

_MOST_MESSAGES = 20
# Where the conversation is unrecorded, it says nothing new that a reply is.
_PARTS_OF_MESSAGES = ("final_reply", "text")


class Gap(NamedTuple):
    """An unrecorded fact. `advice` says how to record it, and is empty if that is not known."""

    fact: str
    advice: str


def gaps_in(session: Session, views: Views) -> list[Gap]:
    """Return what a session lacks. An unknown figure counts if its source says how to record it."""
    figures = {
        "tokens": None in (views.input_tokens, views.output_tokens),
        "outcome": views.outcome is None,
    }
    facts = views.lacking | {fact for fact in session.how_to_record if figures.get(fact)}
    return [Gap(fact, advice_on(fact, session.how_to_record)) for fact in FACTS if fact in facts]


def in_sentences(gaps: Iterable[Gap]) -> Iterator[str]:
    """Say what is lacking, in one message for all the facts that have the same remedy."""
    by_advice = defaultdict[str, list[str]](list)
    for gap in dict.fromkeys(gaps):
        by_advice[gap.advice].append(gap.fact)
    for advice, facts in by_advice.items():
        if "messages" in facts:
            facts = [fact for fact in facts if fact not in _PARTS_OF_MESSAGES]
        lacks = ", nor ".join(LACKS[fact] for fact in facts)
        yield f"The source does not show {lacks}. {advice}".strip()


@dataclass
class SkipMessages:
    """Collects the messages of skipped runs, so that each is said once however many have it."""

    counts: Counter[str] = field(default_factory=Counter)

    def add(self, run: Run) -> None:
        """Count a run's message, if it was skipped with one."""
        if run.status != "skipped" or not run.summary:
            return
        if run.summary in self.counts or len(self.counts) < _MOST_MESSAGES:
            self.counts[run.summary] += 1

    def lines(self) -> list[str]:
        """Return each message with its number of runs, the commonest first."""
        return [
            f"{count:,} {'run was' if count == 1 else 'runs were'} skipped. {message}"
            for message, count in self.counts.most_common()
        ]


def skip_messages(runs: Iterable[Run]) -> list[str]:
    """Return the distinct messages of those runs that were skipped."""
    messages = SkipMessages()
    for run in runs:
        messages.add(run)
    return messages.lines()
