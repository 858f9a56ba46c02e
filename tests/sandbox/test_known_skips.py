import random
import uuid
from contextlib import nullcontext

import pytest

from sandbox.evals.eval import views_read_by
from sandbox.jail.handover import SealedSession
from sandbox.sessions.parse import session_from_document
from tests.support.common import ONE, document, event

PROVED = [
    "session.agent_id == 'a'",
    "session.environment.startswith('prod')",
    "len(f'{session.agent_id}/{session.environment}') > 6",
    "any(part == 'b' for part in session.agent_id.split('-'))",
    "[name := session.agent_id, name][1] != 'b'",
    "False",
]
UNPROVED = [
    "session.event_count > 1",
    "session.session_id < 's4'",
    "'step' in str(session)",
    "'step' in f'{session}'",
    "[s.count('step') for s in [session]][0] > 0",
    "(s := session).agent_id == 'a' and s.event_count > 1",
    "(session if True else 0).event_count > 1",
    "any(e.agent_id == 'sub' for e in session.events)",
    "session.attributes.get('agent_id') == 'a'",
]


def sealed(number, agent_id="a", environment="production", steps=0, views=()):
    events = [event("step") | {"agent_id": "sub"}] * steps + [event("agent_end")]
    facts = {"agent_id": agent_id, "environment": environment}
    facts["attributes"] = {"agent_id": "ab"[steps % 2]}
    return SealedSession(session_from_document(document(f"s{number}", *events, **facts)), views)


@pytest.mark.parametrize("condition", PROVED + UNPROVED)
def test_what_is_proved(jails, condition):
    assert bool(jails.program(ONE, condition=condition).condition_digest) == (condition in PROVED)


def test_remembering_changes_no_run(forking_jails):
    chance, jails, owner = random.Random(1), forking_jails, uuid.uuid4().hex
    conditions = [*PROVED, *UNPROVED]
    for _ in range(20):
        one, other = chance.sample(PROVED * 2 + UNPROVED, 2)
        shape = chance.choice(["({}) and ({})", "({}) or ({})", "not ({}) and not ({})"])
        conditions.append(shape.format(one, other))
    conditions += [
        "ConditionResult(False, session.environment)",
        "1 / len(session.agent_id[1:]) > 9",
    ]
    programs = [jails.program(ONE, condition=each) for each in conditions]
    skips_by_itself = """def evaluate(session):
        return 1 if session.event_count > 1 else ConditionResult(False, "short")"""
    programs.append(jails.program(skips_by_itself, language="function", condition=PROVED[0]))
    spared = 0
    for number in range(16):
        who = chance.choice(["a", "b", "a-b"]), chance.choice(["production", "dev"])
        session = sealed(number, *who, chance.randrange(3), views_read_by(programs))
        remembered, run = (
            jails.wait(jails.runner.run(programs, session, owner=each)) for each in (owner, None)
        )
        untimed = {"duration_ms": 0}
        assert [vars(r) | untimed for r in remembered] == [vars(r) | untimed for r in run]
        spared += sum(each.duration_ms == 0 for each in remembered)
    assert spared > 50


def test_a_known_skip_takes_no_jail_and_is_known_only_to_its_owner(jails):
    program, ours = jails.program(ONE, condition=PROVED[0]), uuid.uuid4().hex
    turns = []

    def turn():
        turns.append(1)
        return nullcontext()

    for number, owner in enumerate([ours, ours, ours, "theirs"]):
        [run] = jails.wait(jails.runner.run([program], sealed(number, "b"), turn, owner=owner))
        assert (run.session_id, run.status) == (f"s{number}", "skipped")
    assert len(turns) == 2


BUSY = "session.event_count > 9"


@pytest.mark.parametrize(
    ("condition", "out_of_scope"),
    [
        ("session.agent_id == 'b'", True),
        ("ConditionResult(session.environment == 'dev', 'elsewhere')", True),
        (f"session.agent_id == 'b' and {BUSY}", True),
        (f"{BUSY} and session.agent_id == 'b'", True),
        (f"session.agent_id == 'a' and {BUSY}", False),
        (f"session.agent_id == 'b' or {BUSY}", False),
        (f"not (session.agent_id == 'a' or {BUSY})", True),
        (f"ConditionResult(applicable=bool(session.agent_id == 'b' and {BUSY}))", True),
        (f"{BUSY} if session.agent_id == 'b' else ConditionResult(False, 'other')", True),
        (f"{BUSY} if session.agent_id == 'a' else ConditionResult(False, 'other')", False),
        (f"True if session.agent_id == 'b' and {BUSY} else False", True),
        (f"session.agent_id == 'a' and (True if {BUSY} else ConditionResult(False, 'x'))", False),
        (f"{BUSY} and session.agent_id[5] == 'b'", False),
        ("(n := session.event_count) > 9 and n < len(session.agent_id)", False),
        ("ConditionResult(session.agent_id == 'b', 'not_recorded_tokens')", False),
        ("ConditionResult(*[False, session.agent_id])", False),
        (BUSY, False),
        ("False", False),
    ],
)
def test_a_skip_is_out_of_scope_if_the_agent_and_environment_decide_it(
    forking_jails, condition, out_of_scope
):
    jails, function = forking_jails, "def evaluate(session):\n    return 1"
    programs = [
        jails.program(ONE, condition=condition),
        jails.program(function, language="function", condition=condition),
    ]
    runs = jails.wait(jails.runner.run(programs, sealed(1), owner=uuid.uuid4().hex))
    assert [(run.status, run.out_of_scope) for run in runs] == [("skipped", out_of_scope)] * 2
