"""Declares the filter's fields, from which every interface derives its own.

To add one, declare it in `Filter`, translate it in `fleet.store.filters`, and give it a number in
`EvaluationFilter` of results.proto.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Annotated, Any, get_type_hints

from fleet.core.access import Permission
from fleet.core.attributes import Pairs, all_hold, indexed_attributes
from fleet.core.filters import syntax
from fleet.core.filters.syntax import ANY_EVAL, ScoreFilter
from fleet.core.traits import FIELD_OF, NONE, UNKNOWN, indexable_traits
from sandbox.sessions.model import Session, time_text
from sandbox.sessions.views.traits import Trait, traits_of

__all__ = ["ANY_EVAL", "FIELDS", "GROUP_COLUMNS", "STATUSES", "Field", "Filter", "ScoreFilter"]

STATUSES = ("done", "error", "timeout")
# Sessions are grouped by these columns under these names, and by an attribute or a trait otherwise.
GROUP_COLUMNS = {"agent": "agent_id", "agent_id": "agent_id", "environment": "environment"}


@dataclass(frozen=True)
class Field:
    """Describes one field. It has its own name on every surface, unless it is given another."""

    label: str
    syntax: syntax.Text
    help: str
    option: str = ""  # in the command
    http: str = ""
    message: str = ""  # in gRPC, and in what is saved
    link: str = ""  # in a page's address
    offered: str = ""  # the list in `Choices` that a page offers to pick from
    needs: Permission | None = None  # besides what the call itself needs
    on_file: Callable[[Any, Session], bool] | None = None  # tests a session that is not stored


def _on_runs(label: str, what: str) -> Field:
    help = f"This eval, or any with `*`, {what}."
    return Field(label, syntax.Evals("KEY"), help, offered="evals", needs="evaluations:read")


def _on_trait(trait: Trait, help: str) -> Field:
    def on_file(values: Sequence[str], session: Session) -> bool:
        return not set(values).isdisjoint(indexable_traits(traits_of(session))[trait])

    return Field(
        trait.title(),
        syntax.AnyOf("NAME"),
        help,
        option=trait.value,
        http=trait.value,
        link=trait.value,
        offered=FIELD_OF[trait],
        on_file=on_file,
    )


def _lacks(names: Sequence[str], session: Session) -> bool:
    columns = {name: getattr(session, column) or None for name, column in GROUP_COLUMNS.items()}
    values = indexed_attributes(session) | columns
    return all(values.get(name) is None for name in names)


_SESSION = Field(
    "Session",
    syntax.Ids("ID"),
    "The session has this id.",
    option="session",
    http="session_id",
    message="session_id",
    link="session",
    on_file=lambda ids, session: session.session_id in ids,
)
_ID_PART = Field(
    "Part of the id",
    syntax.Text("TEXT"),
    "The session's id holds this text, in any letter case.",
    link="search",
    on_file=lambda part, session: part.lower() in session.session_id.lower(),
)
_AGENT = Field(
    "Agent",
    syntax.Ids("ID"),
    "It is of this agent.",
    option="agent",
    http="agent_id",
    message="agent_id",
    link="agent",
    offered="agents",
    on_file=lambda ids, session: session.agent_id in ids,
)
_ENVIRONMENT = Field(
    "Environment",
    syntax.AnyOf("NAME"),
    "It is of this environment.",
    option="environment",
    http="environment",
    link="environment",
    offered="environments",
    on_file=lambda names, session: session.environment in names,
)
_ATTRIBUTE = Field(
    "Attribute",
    syntax.Attributes("NAME=VALUE"),
    "The session has this attribute.",
    option="attribute",
    on_file=lambda pairs, session: all_hold(pairs, indexed_attributes(session)),
)
_LACKS = Field(
    "Lacks",
    syntax.AllOf("NAME"),
    "The session has no such attribute, or no `agent` or `environment`.",
    offered="attributes",
    on_file=_lacks,
)
_MODEL = _on_trait(Trait.MODEL, f"It called this model, or `{NONE}`, or `{UNKNOWN}`.")
_TOOL = _on_trait(Trait.TOOL, f"It called this tool, or `{NONE}`, or `{UNKNOWN}`.")
_OUTCOME = _on_trait(Trait.OUTCOME, f"It ended with this outcome, or `{UNKNOWN}`.")
_SINCE = Field(
    "From",
    syntax.Moment("WHEN"),
    "From this age (30m, 12h, 7d) or ISO 8601 time, which is in UTC unless it has a zone.",
    http="ts_from",
    link="from",
    on_file=lambda since, session: session.ended_at >= time_text(since),
)
_UNTIL = Field(
    "To",
    syntax.Moment("WHEN"),
    "Up to and including this age or time.",
    http="ts_to",
    link="to",
    on_file=lambda until, session: session.ended_at <= time_text(until),
)
_STATUS = Field(
    "Status",
    syntax.Text("done|error|timeout", STATUSES),
    "A session is done if any of its runs succeeded, or none failed.",
    needs="evaluations:read",
)
_SCORE = Field(
    "Score range",
    syntax.Ranges("KEY:LOW..HIGH"),
    "This score lies within these bounds, such as `cost:..3`. Either may be left out.",
    option="score",
    link="scores",
    needs="evaluations:read",
)
_VERSION = Field(
    "Run by",
    syntax.Versions("KEY@VERSION"),
    "This version of an eval has run on it.",
    option="run-by",
    needs="evaluations:read",
)
_FINDING = Field(
    "Finding",
    syntax.Categories("CATEGORY"),
    "Some eval has given a finding of this category.",
    option="finding",
    http="finding",
    link="finding",
    offered="categories",
    needs="evaluations:read",
)
_CAUSE = Field(
    "Cause",
    syntax.CauseNames("KEY:CATEGORY"),
    "This eval has given a finding of this category.",
    option="cause",
    http="cause",
    link="cause",
    offered="causes",
    needs="evaluations:read",
)
_FEEDBACK_FROM = Field(
    "Feedback from",
    syntax.AnyOf("CALLER"),
    "Only the feedback that was sent by the key of this id or name counts.",
    needs="evaluations:read",
)


@dataclass(frozen=True)
class Filter:
    """Says which sessions or evaluations match. Every field that is set must hold."""

    session_ids: Annotated[Sequence[str], _SESSION] = ()
    id_part: Annotated[str, _ID_PART] = ""
    agent_ids: Annotated[Sequence[str], _AGENT] = ()
    environments: Annotated[Sequence[str], _ENVIRONMENT] = ()
    attributes: Annotated[Pairs, _ATTRIBUTE] = ()
    lacks: Annotated[Sequence[str], _LACKS] = ()
    models: Annotated[Sequence[str], _MODEL] = ()
    tools: Annotated[Sequence[str], _TOOL] = ()
    outcomes: Annotated[Sequence[str], _OUTCOME] = ()
    since: Annotated[datetime | None, _SINCE] = None
    until: Annotated[datetime | None, _UNTIL] = None
    status: Annotated[str, _STATUS] = ""
    score_filters: Annotated[Sequence[ScoreFilter], _SCORE] = ()
    versions: Annotated[Pairs, _VERSION] = ()
    not_passed: Annotated[Sequence[str], _on_runs("Not passed", "did not pass")] = ()
    failed: Annotated[Sequence[str], _on_runs("Failed to run", "failed or timed out")] = ()
    skipped: Annotated[Sequence[str], _on_runs("Skipped", "was in scope, but did not apply")] = ()
    unseen: Annotated[Sequence[str], _on_runs("Unseen", "needed what was not recorded")] = ()
    findings: Annotated[Sequence[str], _FINDING] = ()
    causes: Annotated[Sequence[str], _CAUSE] = ()
    feedback_from: Annotated[Sequence[str], _FEEDBACK_FROM] = ()

    # The rest is set by whoever asks the question, and is not a field that people fill in.
    latest_per_session: bool = False
    by_session_end: bool = False  # for the window and the timeline, in place of completion
    only_completed: bool = False  # as in an aggregate, which leaves out what is still being scored
    # A listing of sessions goes by their current scores, unless this lets any evaluation match.
    any_evaluation: bool = False
    also: "Filter | None" = None  # Its fields must hold too.

    def given(self) -> Iterator[tuple[str, Field, Any]]:
        """Give the name, the declaration and the value of each field that is set."""
        for name, field in FIELDS.items():
            if value := getattr(self, name):
                yield name, field, value

    def fits(self, session: Session) -> bool:
        """Tell whether a session that is not stored matches the fields that can test it."""
        return all(f.on_file(value, session) for _, f, value in self.given() if f.on_file)

    def narrowed(self, **further: Any) -> "Filter":
        """Set further fields. Where one has another value already, both must hold."""
        kept = {name: own for name, _, own in self.given() if further.get(name, own) != own}
        also = (self.also or Filter()).narrowed(**kept) if kept else self.also
        return replace(self, **further, also=also)

    def with_trait(self, trait: Trait, *values: str) -> "Filter":
        """Match only the sessions that also have one of these values."""
        return self.narrowed(**{FIELD_OF[trait]: list(values)})

    @property
    def permissions(self) -> list[Permission]:
        """Return what a caller needs to filter so, since matches give away what is asked about."""
        needed = {field.needs for _, field, _ in self.given() if field.needs}
        if self.any_evaluation:
            needed.add("evaluations:read")
        return sorted(needed.union(self.also.permissions if self.also else ()))

    @property
    def evals_by_standing(self) -> tuple[Sequence[str], ...]:
        """Return the lists of evals whose runs must have gone a certain way."""
        return self.failed, self.not_passed, self.skipped, self.unseen

    @property
    def tests_runs(self) -> bool:
        """Tell whether it asks anything of runs or their results."""
        on_results = self.score_filters, self.findings, self.causes
        return any((*on_results, self.versions, *self.evals_by_standing))


FIELDS: dict[str, Field] = {
    name: hint.__metadata__[0]
    for name, hint in get_type_hints(Filter, include_extras=True).items()
    if hasattr(hint, "__metadata__")
}
