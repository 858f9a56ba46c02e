"""Mixes every way in with all that can happen meanwhile, and holds the sessions against a model.

The model is `Conversation`, which knows only which turns were sent, and when. For a longer run,
set MODEL_SEEDS to the number of seeds.
"""

import os
import random
import uuid
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta

import pytest

from fleet.core import clock
from tests.fleet.ingest.test_turns import REMOTE, behind_a_gateway, in_one_trace
from tests.support.common import document, event, flat
from tests.support.local import refusal
from tests.support.stored_rows import every_column
from tests.support.trace_writers import log, logs_request
from tests.support.turns import HOUR, QUIET, TELL, from_now, told, turn

DAY, FAST, SLOW = 86_400, 600, -600


@dataclass
class Turn:
    number: int
    secret: str  # It stands in a tool's result, and so in no score.
    beginning: list
    rest: list
    tools: list
    is_named: bool = True  # Its beginning says whose it is.
    is_taken: bool = False  # It was open for so long that it counts as it stands.


@dataclass
class Conversation:
    name: str
    way: str
    clocks: list
    shows_history: bool = True
    turns: int = 0
    ended: list = field(default_factory=list)
    open: Turn | None = None
    has_document: bool = False
    is_in_a_deleted_turn: bool = False
    deleted: list = field(default_factory=list)
    arrived_at: datetime | None = None
    has_expired: bool = False
    last_score: tuple | None = None

    def score(self):
        """Return the messages and the tools that an eval must see, if any is to be run."""
        numbers = [each.number for each in self.ended]
        is_taken = self.held_open and self.open.is_taken
        if self.shows_history and (numbers or is_taken):  # even of turns that a document replaced
            numbers = range(1, self.turns + 1 - bool(self.open))
        messages = [f"{side}{number}" for number in numbers for side in ("question", "answer")]
        tools = [name for each in self.ended for name in each.tools] + ["file"] * self.has_document
        if is_taken:
            messages, tools = [*messages, f"question{self.open.number}"], [*tools, "look"]
        return (messages, sorted(tools)) if tools else None

    @property
    def held_open(self):
        is_held = self.open and self.open.is_named and not self.is_in_a_deleted_turn
        return [self.open] if is_held else []

    @property
    def is_listed(self):
        return bool(self.ended or self.held_open or self.has_document)


def as_events(name, number, secret, skew):
    call = {"tool_name": "look", "tool_call_id": f"c{number}"}
    steps = [
        flat("agent_start"),
        flat("human_input", response=f"question{number}"),
        flat("tool_use", **call),
        flat("tool_result", output=secret, **call),
        flat("model_response", content=f"answer{number}"),
        flat("agent_end"),
    ]
    start = clock.now() + timedelta(seconds=skew)
    times = [(start + timedelta(milliseconds=n)).isoformat() for n in range(6)]
    dated = [e | {"session_id": name, "timestamp": t} for e, t in zip(steps, times, strict=True)]
    return Turn(number, secret, dated[:4], dated[4:], ["look"])


def with_content_in_logs(spans):
    """Take the messages from the spans of a model, and give them in log records."""
    for each in spans:
        content = {k: v for k, v in each.attributes.items() if k.endswith(".messages")}
        if content:
            record = log("gen_ai.client.inference.operation.details", 1, 0, content)
            ids = {"traceId": each.trace_id, "spanId": each.span_id, "timeUnixNano": str(each.end)}
            record["logRecords"][0] |= ids
            yield record
        yield replace(
            each, attributes={k: v for k, v in each.attributes.items() if k not in content}
        )


def as_spans(rng, own, secret, skew):
    number, is_named = own.turns, rng.random() < 0.7
    spans = from_now(turn(number, own.name, named_inside=is_named), skew)
    spans[1] = replace(
        spans[1], attributes=spans[1].attributes | {"gen_ai.tool.call.result": secret}
    )
    if own.way == "one trace":
        spans = in_one_trace(spans, number, own.name.encode().hex().zfill(32))
    else:
        spans = [replace(s, trace_id=f"{own.name}{number}".encode().hex().zfill(32)) for s in spans]
        spans = behind_a_gateway(spans, REMOTE) if rng.random() < 0.3 else spans
    form = with_content_in_logs if rng.random() < 0.4 else list
    made = Turn(number, secret, [*form(spans[:2])], [*form(spans[2:])], ["look"], is_named)
    if is_named and rng.random() < 0.4:
        time = datetime.fromtimestamp(spans[1].end / 1e9).astimezone().isoformat()
        mail = flat("tool_use", 0, own.name, tool_name="mail", tool_call_id=secret)
        made.rest.insert(0, mail | {"timestamp": time})
        made.tools.append("mail")
    return made


class Organisation:
    def __init__(self, local, rng):
        self.local, self.rng, self.gone = local, rng, []
        local.restart(retention_days=1)
        local.deploy("tell", TELL)
        self.all = [
            Conversation("a", "traces", [0, FAST, SLOW]),
            Conversation("b", "traces", [rng.choice([0, FAST])]),
            Conversation("c", "one trace", [rng.choice([0, FAST])]),
            Conversation("d", "events", [rng.choice([0, FAST])], shows_history=False),
        ]

    def send(self, items, in_order):
        """Send in batches of any size, each way in by itself."""
        items = list(items) if in_order else self.rng.sample(items, len(items))
        while items:
            size = self.rng.randint(1, 4)
            some, items = items[:size], items[size:]
            if events := [each for each in some if isinstance(each, dict) and "type" in each]:
                self.local.send(*events)
            if logs := [each for each in some if isinstance(each, dict) and "scope" in each]:
                self.local.do(self.local.services.spans.add, lambda logs=logs: logs_request(logs))
            if spans := [each for each in some if not isinstance(each, dict)]:
                self.local.send_spans(*spans)
            if self.rng.random() < 0.2:
                self.local.work()

    def go_on(self, own):
        """Begin a turn, or end the one that is under way."""
        if own.open:
            self.send(own.open.rest, in_order=own.is_in_a_deleted_turn)
            if own.is_in_a_deleted_turn:
                own.deleted.append(own.open)
            else:
                own.ended.append(own.open)
                own.arrived_at = clock.now()
            own.open, own.is_in_a_deleted_turn = None, False
            return
        own.turns += 1
        secret, skew = uuid.uuid4().hex, self.rng.choice(own.clocks)
        if own.way == "events":
            own.open = as_events(own.name, own.turns, secret, skew)
        else:
            own.open = as_spans(self.rng, own, secret, skew)
        # A trace that its first turn has named is known, whatever later spans leave out.
        own.open.is_named |= own.way == "one trace" and bool(own.ended)
        self.send(own.open.beginning, in_order=own.way == "events")
        if own.open.is_named:
            own.arrived_at = clock.now()

    def whole_turn(self, own):
        self.go_on(own)
        if own.open:
            self.go_on(own)

    def retry(self, own):
        if old := [*own.deleted, *([] if own.has_expired else own.ended)]:
            again = self.rng.choice(old)
            self.send([*again.beginning, *again.rest], in_order=True)

    def document(self, own):
        if not own.open and own.way != "one trace":
            time = (clock.now() + timedelta(seconds=own.clocks[0])).isoformat()
            self.local.submit(document(own.name, event("tool_use", time, tool_name="file")))
            own.ended, own.has_document, own.has_expired = [], True, False
            own.arrived_at = clock.now()

    def delete(self, own):
        if own.is_listed:
            self.local.delete(own.name)
            own.deleted += own.ended
            own.ended, own.has_document, own.has_expired = [], False, False
            own.is_in_a_deleted_turn = bool(own.open)
            own.shows_history = False
            # A turn that is dated before the deletion counts as deleted, and so do flat events that
            # are dated within a deleted turn.
            if len(own.clocks) > 1:
                own.clocks = [max(own.clocks), max(own.clocks) + FAST]

    def restart(self, _):
        self.local.restart()

    def note_the_silence(self):
        """Say what an hour or more without any arrival does."""
        for own in self.all:
            if own.open and (own.way != "events" or own.ended or own.has_document):
                own.open.is_taken = True
            if own.is_listed and clock.now() - own.arrived_at > timedelta(days=1):
                own.has_expired = True

    def check(self, *some):
        listed = self.local.sessions()
        for own in some or self.all:
            current = self.local.evaluations(latest_per_session=True, session_ids=[own.name])
            is_refused = current and current[0].runs[0].error_code == "session_incomplete"
            found = None if is_refused else told(self.local, own.name)
            found = found and (found[0], sorted(found[1]))
            assert (own.name in listed) == own.is_listed, own.name
            if own.has_expired:  # No score may be made of a part of it.
                assert found in (own.last_score, None), own.name
                with refusal("session_expired"):
                    self.local.export(own.name)
                continue
            assert found == own.score(), own.name
            own.last_score = found
            if own.is_listed:
                held = str(self.local.export(own.name))
                assert all(each.secret in held for each in [*own.ended, *own.held_open]), own.name
                assert not any(f"question{each.number}'" in held for each in own.deleted), own.name


STEPS = "go_on go_on go_on whole_turn whole_turn retry delete delete document restart wait"


@pytest.mark.parametrize("seed", range(int(os.environ.get("MODEL_SEEDS", "1"))))
def test_every_session_holds_and_scores_what_the_model_says(local, new_local, seed):
    rng = random.Random(f"{seed} {local.read(lambda conn: conn.dialect.name)}")
    both = [Organisation(local, rng), Organisation(new_local(), rng)]  # with the same ids

    def wait(seconds):
        for each in both:
            each.local.work(seconds / 2)

    def be_silent(seconds):
        wait(2 * HOUR)
        for each in both:
            each.note_the_silence()
            each.check()
        if not seconds:
            return
        for each in both:
            for own in each.all:  # What has expired before it was named can join no session.
                if own.open and not own.open.is_named:
                    each.go_on(own)
                    wait(4 * QUIET)
        wait(seconds)
        for each in both:
            each.note_the_silence()
            each.check()

    for number in range(1, 41):
        one, step = rng.choices(both, [4, 1])[0], rng.choice(STEPS.split())
        own = rng.choices(one.all, [3, 2, 2, 2])[0]
        print(number, both.index(one), step, own.name)
        # No other wait may add up to the five minutes after which flat events are released.
        if step == "wait" or number % 20 == 0:
            be_silent(rng.choice([0, 0.6 * DAY]))
        else:
            getattr(one, step)(own)
            one.local.work(QUIET)
            one.local.work(QUIET)
            one.check(own)
    for one in both:
        for own in one.all:
            if own.open:
                one.go_on(own)
    be_silent(0)
    everyone = [own for one in both for own in one.all]
    stored = b" ".join(data for _, data in local.read(lambda conn: list(every_column(conn))))
    assert not [t for own in everyone for t in own.deleted if t.secret.encode() in stored]
    assert all(one.local.sessions().keys() <= set("abcd") for one in both)
    be_silent(DAY)
    stored = b" ".join(data for _, data in local.read(lambda conn: list(every_column(conn))))
    assert not [t for own in everyone for t in own.ended if t.secret.encode() in stored]
