from fleet.grpc.messages import plain
from tests.support.common import an_eval, document, refused, scored


def verdicts(client, session_id="s1"):
    rows = plain(client.explain(session_id))["verdicts"]
    return {row["eval_key"]: (row["state"], row["detail"]) for row in rows}


def test_every_eval_has_its_reason(client):
    client.deploy(an_eval("good", "EvalResult(score=Score(0.25))"))
    client.deploy(an_eval("picky", condition="ConditionResult(False, 'too_short')"))
    client.deploy(an_eval("broken", "EvalResult(score=Score(1 / 0))"))
    for key in "off", "paused":
        client.deploy(an_eval(key))
        client.update_eval(key, enabled=False)
    scored(client, document())
    client.update_eval("paused", enabled=True)
    client.deploy(an_eval("late"))
    found = verdicts(client)
    for key, state, mentions in (
        ("good", "scored", "0.25"),
        ("picky", "skipped", "too_short"),
        ("broken", "failed", "ZeroDivisionError"),
        ("off", "disabled", "is disabled"),
        ("paused", "disabled", "when the session arrived"),
        ("late", "deployed_later", "backfill"),
    ):
        assert found[key][0] == state
        assert mentions in found[key][1]


def test_no_session_and_no_eval_are_said_plainly(client):
    with refused("session_not_found"):
        client.explain("s1")
    assert scored(client, document()) == {}
    assert "No eval has been deployed" in client.explain("s1").notes[0]
