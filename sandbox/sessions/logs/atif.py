"""Trajectories in the Agent Trajectory Interchange Format, which Harbor defines."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from sandbox.sessions.entries import (
    DEEPEST_SUB_AGENT,
    Agent,
    Call,
    Context,
    Entry,
    Gap,
    Reply,
    ResultEntry,
    Said,
    entries_within,
    session_of,
    take_totals,
)
from sandbox.sessions.fields import Fields, error_of, objects_in, rest, time_of, word
from sandbox.sessions.logs.codex_outputs import shown_by
from sandbox.sessions.model import Session, derived_id
from sandbox.sessions.parse import BadSession, check_nesting
from sandbox.sessions.payloads import Usage, as_object, count_of, decoded, text_of, usage_of
from sandbox.sessions.reader import Gathered, Reader
from sandbox.sessions.unrecorded import SESSION_FACTS, WHOLE_VIEWS

# These have a number for every token, and `prompt_token_ids` repeats the whole history.
_TOKEN_ARRAYS = ("prompt_token_ids", "completion_token_ids", "logprobs")
_STEP_KEYS = ("source", "timestamp", "message", "model_name", "tool_calls", "observation")
_GIVE_THE_FILES = "The trajectory refers to others of its run. Give the folder with all of them."
_STEP_FOR_EACH_CALL = "Have the agent write a step for each call of a model."
_NO_FLAG = "ATIF has no field for a tool's failure. Set `is_error` in each result's `extra`."
_FLAGS = ("tool_result_is_error", "is_error", "isError", "success")


@dataclass(eq=False)
class _Trajectory:
    """One document. The files that it refers to are joined to it if they are read too."""

    id: str
    path: Path
    agent: Agent = field(init=False)
    attributes: Fields = field(default_factory=dict)
    # The file of each sub-agent, under the empty agent that holds its place.
    links: dict[Agent, str] = field(default_factory=dict)
    continued_in: str | None = None
    totals: Usage = field(default_factory=Usage)
    given: bool = False

    def files(self) -> list[str]:
        return [*self.links.values(), *filter(None, [self.continued_in])]

    def beside(self, reference: str) -> str:
        return os.path.abspath(self.path.parent / reference)


class AtifReader(Reader):
    """Gathers trajectories, since a file may turn out to be a part of one that is read later."""

    def __init__(self) -> None:
        self._files: dict[str, dict[str, _Trajectory]] = {}
        self._changed: set[_Trajectory] = set()

    def recognises(self, value: Any) -> bool:
        version = word(as_object(value), "schema_version") or ""
        return version.upper().startswith("ATIF")

    def restart(self, path: Path) -> None:
        self._files.pop(os.path.abspath(path), None)

    def add(self, value: Any, path: Path) -> Iterable[Session]:
        if not isinstance(value, dict):
            raise BadSession("a trajectory must be an object")
        check_nesting([value])
        content = derived_id("atif", value)
        if content in self._files.get(os.path.abspath(path), {}):
            return ()
        trajectory = _Trajectory(word(value, "session_id", "trajectory_id") or content, path)
        trajectory.agent = _agent(value, trajectory)
        trajectory.agent.source.pop("extra", None)
        release = word(as_object(value.get("agent")), "version")
        trajectory.attributes = rest({"release": release}) | as_object(value.get("extra"))
        if following := word(value, "continued_trajectory_ref"):
            trajectory.continued_in = trajectory.beside(following)
        elif not any(step.get("is_copied_context") for step in value["steps"]):
            # In a run of several files, the totals may be those of one file or of all so far.
            final = as_object(value.get("final_metrics"))
            keys = "total_prompt_tokens", "total_completion_tokens", "total_cached_tokens"
            trajectory.totals = Usage(*(count_of(final.get(key)) for key in keys))
        self._files.setdefault(os.path.abspath(path), {})[content] = trajectory
        self._changed.add(trajectory)
        return ()

    def gathered(self) -> Iterator[Gathered]:
        changed, self._changed = self._changed, set()
        if not changed:
            return
        everything = [each for found in self._files.values() for each in found.values()]
        parts = {self._in_file(file) for each in everything for file in each.files()}
        covered: set[_Trajectory] = set()
        # Those that others refer to come last, and are left only if the references form a ring.
        for root in sorted(everything, key=lambda each: each in parts):
            if root in covered:
                continue
            used = {root}
            session: Session | BadSession | None = None
            try:
                lead = self._joined(root, used, 0)
                if not any(
                    isinstance(entry, Gap) and entry.how == _GIVE_THE_FILES
                    for entry in entries_within(lead)
                ):
                    take_totals(lead, root.totals, _STEP_FOR_EACH_CALL)
                if not changed.isdisjoint(used):
                    session = session_of(lead, root.id, attributes=root.attributes)
            except BadSession as error:
                session = error
            covered |= used
            if session and not changed.isdisjoint(used):
                replaces = sorted({each.id for each in used if each.given} - {root.id})
                root.given = True
                yield Gathered(session, root.path, replaces=tuple(replaces))

    def notes(self) -> Iterable[str]:
        for found in self._files.values():
            for trajectory in found.values():
                if absent := [file for file in trajectory.files() if not self._in_file(file)]:
                    yield (
                        f"{trajectory.path} refers to {len(absent)} more of its run's files, such"
                        f" as {os.path.basename(absent[0])!r}; give them too to have them counted."
                    )

    def _in_file(self, file: str | None) -> _Trajectory | None:
        found = self._files.get(file or "", {})
        return next(iter(found.values())) if len(found) == 1 else None

    def _joined(self, trajectory: _Trajectory, used: set[_Trajectory], depth: int) -> Agent:
        """Return a trajectory's agent with its continuations and its sub-agents' files."""
        agent = replace(trajectory.agent, entries=[])
        part: _Trajectory | None = trajectory
        while part:
            used.add(part)
            agent.entries += self._entries(part.agent, part, used, depth)
            following = self._in_file(part.continued_in)
            if part.continued_in and not following:
                facts = WHOLE_VIEWS if depth else SESSION_FACTS
                agent.entries.append(Gap(_GIVE_THE_FILES, facts))
            part = None if following in used else following
        return agent

    def _entries(
        self, agent: Agent, trajectory: _Trajectory, used: set[_Trajectory], depth: int
    ) -> Iterator[Entry]:
        if depth > DEEPEST_SUB_AGENT:
            raise BadSession(f"sub-agents are nested deeper than {DEEPEST_SUB_AGENT} levels")
        for entry in agent.entries:
            if not isinstance(entry, Agent):
                yield entry
                continue
            if entry not in trajectory.links:
                entries = list(self._entries(entry, trajectory, used, depth + 1))
                sub_agent = replace(entry, entries=entries)
            elif (linked := self._in_file(trajectory.links[entry])) and linked not in used:
                sub_agent = self._joined(linked, used, depth + 1)
            else:
                if not linked:
                    yield Gap(_GIVE_THE_FILES)
                continue
            # A sub-agent often runs the same program as its parent, and has to be told from it.
            if sub_agent.name in ("", agent.name, trajectory.agent.name):
                own_id = word(sub_agent.source, "trajectory_id", "session_id") or "sub-agent"
                sub_agent.name = f"{sub_agent.name}/{own_id}".removeprefix("/")
            yield sub_agent


def _agent(document: Fields, trajectory: _Trajectory) -> Agent:
    about = as_object(document.get("agent"))
    agent = Agent(word(about, "name") or "", how_to_flag=_NO_FLAG)
    agent.source = rest(document, "steps", "subagent_trajectories")
    embedded: dict[str, Agent] = {}
    for position, inner in enumerate(
        objects_in(document.get("subagent_trajectories"), "subagent_trajectories")
    ):
        name = f"subagent_trajectories[{position}]"
        key = word(inner, "trajectory_id", "session_id") or name
        try:
            embedded[name if key in embedded else key] = _agent(inner, trajectory)
        except BadSession as error:
            raise BadSession(f"{name}.{error}") from None
    if document.get("steps") is None:
        raise BadSession("steps is missing")
    side_chains: dict[str, Agent] = {}
    unplaced = dict(embedded)
    for position, step in enumerate(objects_in(document["steps"], "steps")):
        if step.get("is_copied_context") is True:
            continue
        actor, extra = agent, as_object(step.get("extra"))
        # Harbor puts the steps of Claude Code's sub-agents among the others, and marks them.
        if extra.get("is_sidechain") is True:
            name = word(extra, "agent_id") or "sidechain"
            if name not in side_chains:
                side_chains[name] = Agent(name)
                agent.entries.append(side_chains[name])
            actor = side_chains[name]
        try:
            results = objects_in(
                as_object(step.get("observation")).get("results"), "observation.results"
            )
            own, answers = _step(step, results, word(about, "model_name"))
            if agent.name == "codex":
                _read_as_codex(own, answers)
            sub_agents = _sub_agents(results, embedded, unplaced, trajectory)
            actor.entries += [*own, *sub_agents, *answers]
        except BadSession as error:
            raise BadSession(f"steps[{position}].{error}") from None
    agent.entries += unplaced.values()
    return agent


def _read_as_codex(own: list[Entry], answers: list[ResultEntry]) -> None:
    """Find failures in the outputs, which Harbor passes on as Codex wrote them."""
    names = {entry.id: entry.name for entry in own if isinstance(entry, Call)}
    for answer in answers:
        shown = shown_by(names.get(answer.id), answer.output)
        answer.error = answer.error or shown.error
        answer.can_flag_failure |= shown.failed is not None


def _sub_agents(
    results: list[Fields],
    embedded: dict[str, Agent],
    unplaced: dict[str, Agent],
    trajectory: _Trajectory,
) -> Iterator[Agent | Gap]:
    for result in results:
        references = result.get("subagent_trajectory_ref")
        if isinstance(references, dict):
            references = [references]
        for reference in objects_in(references, "subagent_trajectory_ref"):
            if (key := word(reference, "trajectory_id", "session_id")) and key in embedded:
                if key in unplaced:
                    yield unplaced.pop(key)
            elif file := word(reference, "trajectory_path"):
                place = Agent("")
                trajectory.links[place] = trajectory.beside(file)
                yield place
            else:
                yield Gap(_GIVE_THE_FILES)


def _step(
    step: Fields, results: list[Fields], model: str | None
) -> tuple[list[Entry], list[ResultEntry]]:
    """Return what was said and asked for in a step, and the results, which have no times."""
    ts, text = time_of(step.get("timestamp")), text_of(step.get("message"))
    who = (word(step, "source") or "").strip().lower()
    if who not in ("system", "user", "agent"):
        raise BadSession('source must be "system", "user" or "agent"')
    calls = [
        Call(
            word(call, "function_name"),
            word(call, "tool_call_id"),
            decoded(call.get("arguments")),
            ts=ts,
            source=rest(call, "function_name", "tool_call_id", "arguments"),
        )
        for call in objects_in(step.get("tool_calls"), "tool_calls")
    ]
    answers, others = _results(results, calls, as_object(step.get("extra")))
    metrics = rest(as_object(step.get("metrics")), *_TOKEN_ARRAYS)
    message = step.get("message")
    media = [part for part in message if text_of(part) is None] if type(message) is list else []
    kept = {"metrics": metrics, "observation": others, "other_blocks": media}
    source = rest(step | kept, *_STEP_KEYS)
    head: Entry
    if who == "user" and text is not None:
        head = Said(text, ts=ts, source=source)
    elif who == "agent" and step.get("llm_call_count") != 0:
        head = Reply(
            [] if text is None else [text],
            word(step, "model_name") or model,
            usage_of(metrics),
            word(as_object(step.get("extra")), "stop_reason", "finish_reason"),
            bool(calls),
            ts=ts,
            source=source,
        )
    else:
        head = Context(source=rest({"role": who, "text": text}) | source)
    if (count_of(step.get("llm_call_count")) or 0) > 1:
        return [head, *calls, Gap(_STEP_FOR_EACH_CALL, ("model_calls",))], answers
    return [head, *calls], answers


def _results(
    results: list[Fields], calls: list[Call], step_extra: Fields
) -> tuple[list[ResultEntry], list[Fields]]:
    """Divide an observation into the answers to calls and what belongs to no one call."""
    named = {word(result, "source_call_id") for result in results}
    unanswered = [call for call in calls if call.id is None or call.id not in named]
    unnamed = sum(not word(result, "source_call_id") for result in results)
    in_order = iter(unanswered if len(unanswered) == unnamed else [])
    answers, others = [], []
    for result in results:
        name, call_id = None, word(result, "source_call_id")
        if call_id is None:
            if (call := next(in_order, None)) is None:
                others.append(result)
                continue
            name, call_id = call.name, call.id
        # The format has no field for a failure. Harbor's converters note one under `extra`.
        extra = as_object(result.get("extra"))
        flags = result | extra
        if len(results) == 1:
            flags = {key: step_extra[key] for key in _FLAGS if key in step_extra} | flags
        if flags.get("tool_result_is_error") is True:
            flags["is_error"] = True
        output = result.get("content")
        answer = ResultEntry(name, call_id, output, error_of(flags, output))
        answer.source = rest(result, "source_call_id", "content")
        # Claude Code leaves its flag out where a call worked, and Harbor keeps that result whole.
        answer.can_flag_failure = "tool_result_metadata" in extra or any(
            isinstance(flags.get(key), bool) for key in _FLAGS
        )
        answers.append(answer)
    if others:
        # These calls were answered, but nothing tells which part of the observation is whose.
        answers += [
            ResultEntry(call.name, call.id, can_flag_failure=False, shows_output=False)
            for call in unanswered
        ]
    return answers, others
