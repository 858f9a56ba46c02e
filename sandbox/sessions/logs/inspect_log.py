"""The logs of Inspect, in which each sample of each epoch is a session."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from sandbox import limits
from sandbox.sessions.entries import Agent, ErrorEntry, Gap, session_of
from sandbox.sessions.fields import Fields, listed, objects_in, rest, time_of, word
from sandbox.sessions.logs.inspect_sample import entries_of_sample
from sandbox.sessions.model import Session, derived_id
from sandbox.sessions.parse import TOO_LARGE, BadSession, check_nesting, identifier
from sandbox.sessions.payloads import as_object
from sandbox.sessions.reader import Reader
from sandbox.sessions.unrecorded import SESSION_FACTS

_ATTACHMENT = ("attachment://", "tc://")
# A text may be referred to from the conversation, from an event and from a model's input.
_ATTACHED_CHARACTERS = 4 * limits.SESSION_BYTES
_NO_TRANSCRIPT = "This sample of the Inspect log has neither events nor messages."
_NO_EVENTS = "Inspect counted calls of a model that this sample has no events for."


class InspectReader(Reader):
    """Reads a log in its JSON form. An archive's samples are given to it in that form too."""

    def recognises(self, value: Any) -> bool:
        run = as_object(as_object(value).get("eval"))
        return {"task", "model"} <= run.keys() and "version" in value

    def add(self, value: Any, path: Path) -> Iterable[Session]:
        if not self.recognises(value):
            raise BadSession("a log of Inspect's must have version, eval.task and eval.model")
        if not (samples := objects_in(value.get("samples"), "samples")):
            raise BadSession("this log of Inspect's has no samples; run without --no-log-samples")
        return _sessions(value["eval"], samples)


def _sessions(run: Fields, samples: list[Fields]) -> Iterator[Session]:
    """Give the good samples, and then raise BadSession if there were bad ones."""
    faults = []
    for sample in samples:
        try:
            yield _session(run, sample)
        except BadSession as error:
            faults.append(f"sample {(word(sample, 'id') or '')[:60]!a}: {error}")
    if faults:
        more = f" (and {len(faults) - 1} more left out)" if len(faults) > 1 else ""
        raise BadSession(faults[0] + more)


def _session(run: Fields, sample: Fields) -> Session:
    if not (sample_id := word(sample, "id")):
        raise BadSession("id is missing")
    check_nesting([sample])
    attachments = _Attachments(as_object(sample.get("attachments")))
    pooled = {"messages": as_object(sample.get("events_data")).get("messages")}
    sample = attachments.put_into(rest(sample, "attachments", "store") | {"events_data": pooled})
    task, epoch = word(run, "task") or "", sample.get("epoch", 1)
    lead = Agent(
        task,
        entries_of_sample(sample),
        ts=time_of(sample.get("started_at")),
        ended_at=time_of(sample.get("completed_at")),
        source={key: sample[key] for key in ("uuid", "scores", "limit") if key in sample},
    )
    if not (sample.get("events") or sample.get("messages")):
        lead.entries.append(Gap(_NO_TRANSCRIPT, SESSION_FACTS))
    elif sample.get("model_usage") and not sample.get("events"):
        lead.entries.append(Gap(_NO_EVENTS, ("model_calls", "tool_calls")))
    if error := sample.get("error"):
        lead.entries.append(ErrorEntry(None, word(as_object(error), "message"), ts=lead.ended_at))
        lead.outcome = "failed"
    scores = as_object(sample.get("scores"))
    own = {
        "task": task,
        "sample_id": sample["id"],
        "epoch": epoch,
        "trial": epoch,
        "model": identifier(run.get("model"), "eval.model", required=False),
        "target": sample.get("target") or None,
        "scores": {name: as_object(score).get("value") for name, score in scores.items()},
        "limit": as_object(sample.get("limit")).get("type"),
    }
    name = f"{task[:60]}-{sample_id[:40]}-{word(sample, 'epoch') or 1}"
    runs = [word(run, key) for key in ("eval_id", "run_id", "task_id", "model", "created")]
    session_id = derived_id(name, [runs, sample["id"], epoch])
    return session_of(lead, session_id, "", as_object(sample.get("metadata")) | rest(own))


class _Attachments:
    """Puts back the long texts that Inspect keeps once, and elsewhere refers to by a hash."""

    def __init__(self, texts: Fields) -> None:
        self._texts = texts
        self._room = _ATTACHED_CHARACTERS
        self._answered: set[str | None] = set()

    def put_into(self, value: Any) -> Any:
        """Return a value with its texts, and without the bulk that events repeat."""
        if isinstance(value, str) and value.startswith(_ATTACHMENT):
            text = self._texts.get(value.partition("://")[2])
            if isinstance(text, str):
                self._room -= len(text)
                if self._room < 0:
                    raise BadSession(TOO_LARGE)
                return text
        if isinstance(value, list):
            return list(map(self.put_into, value))
        if not isinstance(value, dict):
            return value
        if value.get("event") == "model" and "output" in value:
            value = rest(value, "call", "tools") | {
                "input": self._new_answers(listed(value, "input"))
            }
        elif value.get("event") in ("state", "store", "sample_init") and "timestamp" in value:
            return {}
        return {key: self.put_into(item) for key, item in value.items()}

    def _new_answers(self, history: list[Any]) -> list[Fields]:
        """Return the tools' messages in a model's input that no earlier input had."""
        answers = {
            word(message, "tool_call_id"): message
            for message in history
            if as_object(message).get("role") == "tool"
        }
        new = [message for key, message in answers.items() if key not in self._answered]
        self._answered.update(answers)
        return new
