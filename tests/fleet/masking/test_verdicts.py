"""Masking and an eval that it would blind are never in force together."""

import pytest

from authoring.masking.rules import OwnPattern, Rules
from fleet.core.filters.fields import Filter
from fleet.evals.authoring import Pick
from fleet.records.reviews import Against
from tests.support.common import document, event, flat
from tests.support.feedback import give
from tests.support.local import refusal
from tests.support.masking import KINDS, Marked, mask
from tests.support.span_reading import chat
from tests.support.trace_writers import span

REFUSED = "masking_changes_verdict"
MAILS = 'session.tool_calls if c.name == "mail"'
REPLY = '(session.final_reply or "")'


def deploy(local, test, version="1", **more):
    code = f"EvalResult(assertions={{'blind': Assertion({test})}})"
    return local.deploy("blind", code, version, result="assertion", **more)


def deploy_recipe(local, name, **values):
    written = local.do(local.services.authoring.from_recipe, name, values)
    local.do(local.services.catalog.deploy, written.fields)


def reply(local, text, name="s1"):
    local.submit(document(name, event("model_response", content=text), event("agent_end")))


@pytest.mark.parametrize(
    ("test", "more"),
    [
        (f'"@" not in {REPLY}', {}),
        (f'"AKIA" not in {REPLY}', {"condition": 'session.agent_id == "billing"'}),
        (f'"boss@ours.org" not in {REPLY}', {}),
        (f'not any(c.arguments["cc"].endswith("@rival.com") for c in {MAILS})', {}),
        (f'"EMP-" not in {REPLY}', {}),
    ],
)
def test_set_names_the_eval_whose_verdict_would_change(local, test, more):
    deploy(local, test, **more)
    with refusal(REFUSED) as caught:
        mask(local, *KINDS, patterns=[OwnPattern("staff", r"EMP-\d{6}")])
    assert "blind@1" in str(caught.value)
    assert local.do(local.services.masking.get) == Rules()


def test_a_recent_session_can_refuse_it_until_its_value_is_allowed(local):
    deploy(local, f'"zebra" not in {REPLY}')
    reply(local, "Write to zebra@shop.org")
    with refusal(REFUSED) as caught:
        mask(local, "email")
    assert "a recent session" in str(caught.value) and "zebra" not in str(caught.value)
    assert mask(local, "email", allow=["zebra@shop.org"]).evals_tried == 1


def test_a_blind_version_can_be_neither_deployed_nor_rolled_back_to(local):
    deploy(local, f'"@" not in {REPLY}')
    deploy(local, f'"@" not in {REPLY} and "[email:" not in {REPLY}', "2")
    mask(local, "email")
    with refusal(REFUSED):
        local.switch("blind", "1", enabled=True)
    with refusal(REFUSED):
        deploy(local, f'"@" not in {REPLY}', "3")
    assert local.do(local.services.catalog.get, "blind").eval.version == "2"
    mask(local)
    [warning] = deploy(local, f'"@" not in {REPLY}', "3").warnings
    assert "stored masked" in warning.message


def test_an_eval_that_is_deployed_during_the_trial_refuses_it(local, monkeypatch):
    service = local.services.masking

    async def meanwhile(*_):
        monkeypatch.delattr(service, "_differences")
        fields = {"key": "late", "version": "1", "result": "score", "code": "EvalResult(Score(1))"}
        await local.services.catalog.deploy(local.caller, fields)
        return []

    service._differences = meanwhile
    with refusal("evals_changed"):
        mask(local, "email")


def test_a_metric_that_changes_is_a_warning(local):
    local.deploy("length", f"EvalResult(metrics={{'length': len({REPLY})}})")
    [warning] = mask(local, "card").warnings
    assert "length@1" in warning


def test_a_metric_that_falls_to_zero_refuses_it(local):
    local.deploy("addresses", f"EvalResult(metrics={{'addresses': {REPLY}.count('@')}})")
    with refusal(REFUSED) as caught:
        mask(local, "email")
    assert "addresses@1" in str(caught.value)


def test_the_recipes_count_a_placeholder_as_a_find(local):
    for name in "personal_data", "secrets":
        deploy_recipe(local, name)
    assert mask(local, *KINDS).evals_tried == 2
    reply(local, Marked.new().text)
    reply(local, "Nothing here", "clean")
    local.work()
    scores = local.current()
    assert (list(scores["s1"].values()), list(scores["clean"].values())) == ([0, 0], [1, 1])


def test_what_a_recipe_allows_must_be_allowed_by_masking_too(local):
    deploy_recipe(local, "personal_data", allow=["ours.org"])
    with refusal(REFUSED):
        mask(local, "email")
    mask(local, "email", allow=["ours.org"])
    reply(local, "Ask help@ours.org")
    local.work()
    assert list(local.current()["s1"].values()) == [1]


def test_an_eval_that_compares_values_still_works(local):
    deploy(local, f'str(session.attributes.get("email")) in {REPLY}')
    mask(local, "email")
    for name in "ana", "bo":
        said = event("model_response", content=f"Sent to {name}@shop.org."), event("agent_end")
        local.submit(document(name, *said, attributes={"email": "ana@shop.org"}))
    local.work()
    assert local.current() == {"ana": {"blind": 1}, "bo": {"blind": 0}}


def test_a_lost_finding_refuses_it_although_the_eval_fails_either_way(local):
    # The made-up sessions fail the first rule, which would hide that the second has gone blind.
    rules = f'[("rude", "Thanks" not in {REPLY}), ("address", "@" in {REPLY})]'
    findings = f"[Finding(None, name) for name, broken in {rules} if broken]"
    passed = f"Assertion(not {findings})"
    code = f"EvalResult(assertions={{'rules': {passed}}}, findings={findings})"
    local.deploy("rules", code, result="assertion")
    with refusal(REFUSED) as caught:
        mask(local, "email")
    assert "rules@1" in str(caught.value) and "finding address" in str(caught.value)


def standings(local):
    """What the eval `blind` last made of each session."""
    runs = {each.session_id: each.runs[0] for each in local.evaluations() if each.runs}
    return {name: run.reason_code or run.results[0].bool_value for name, run in runs.items()}


@pytest.mark.parametrize("then", [{}, {"kinds": ["card"]}, {"allow": ["boss@ours.org"]}], ids=str)
def test_what_earlier_rules_masked_is_unseen_by_an_eval_that_they_blind(local, then):
    mask(local, "email")
    reply(local, "Ask boss@ours.org", "masked")
    reply(local, "Ask me", "clean")
    local.send(flat("model_response", 0, "under way", content="Ask boss@ours.org"))
    local.work()
    local.do(local.services.masking.set, **({"kinds": ["email"]} | then if then else {}))
    [warning] = deploy(local, f'"boss@ours.org" not in {REPLY}').warnings
    assert "stored masked" in warning.message
    reply(local, "Ask boss@ours.org or ana@shop.org", "later")
    local.send(flat("agent_end", 1, "under way"))
    local.backfill()
    local.work(after=60)
    unseen = dict.fromkeys(["masked", "under way"], "not_recorded_masked")
    assert standings(local) == unseen | {"clean": True, "later": False}


def test_spans_that_came_before_masking_ended_are_unseen_too(local):
    mask(local, "email")
    named = {"gen_ai.operation.name": "chat", "session.id": "s1"}
    local.send_spans(span(1, attributes=named | chat(["Who?"], "Ask boss@ours.org")))
    mask(local)
    deploy(local, f'"@" not in {REPLY}')
    local.work(after=3600)
    assert standings(local) == {"s1": "not_recorded_masked"}


def test_an_eval_that_knows_placeholders_still_scores_once_masking_is_off(local):
    mask(local, "email")
    reply(local, "Ask boss@ours.org")
    local.work()
    mask(local)
    assert not deploy(local, f'"@" not in {REPLY} and "[email:" not in {REPLY}').warnings
    local.re_evaluate()
    local.work()
    assert standings(local) == {"s1": False}


BLIND, KNOWING = f'"@" not in {REPLY}', f'"@" not in {REPLY} and "[email:" not in {REPLY}'
BOTH = Pick(Filter(session_ids=["masked", "clean"]))


def undeployed(test):
    code = f"EvalResult(assertions={{'blind': Assertion({test})}})"
    return {"key": "blind", "version": "1", "result": "assertion", "code": code}


def store_both(local):
    mask(local, "email")
    reply(local, "Ask boss@ours.org", "masked")
    reply(local, "Ask me", "clean")
    local.work()


def verdict(run):
    return run.reason_code or run.results[0].bool_value


@pytest.mark.parametrize("then", [(), ("email",)], ids=["off", "on"])
def test_a_try_out_does_not_pass_what_masking_hides_from_it(local, then):
    store_both(local)
    mask(local, *then)
    for test, expected in (KNOWING, False), (BLIND, "not_recorded_masked"):
        tried = local.do(local.services.authoring.try_out, undeployed(test), BOTH)
        verdicts = {run.session_id: verdict(run) for run in tried.runs}
        assert verdicts == {"masked": expected, "clean": True}


def test_a_comparison_says_which_of_two_versions_masking_blinds(local):
    store_both(local)
    found = local.do(local.services.authoring.compare, undeployed(KNOWING), undeployed(BLIND), BOTH)
    assert [(verdict(p.old), verdict(p.new)) for p in found.status_changes] == [
        (False, "not_recorded_masked")
    ]


def test_feedback_is_not_held_against_a_verdict_that_masking_made(local):
    store_both(local)
    give(local, False, "masked")
    give(local, True, "clean")
    asked = undeployed(KNOWING), undeployed(BLIND), Pick(), Against("thumb")
    _, agreed = local.do(local.services.authoring.compare_against, *asked)
    assert [(agreed[n]["caught"], agreed[n]["missed"]) for n in ("old", "new")] == [(1, 0), (0, 0)]
    assert agreed["new"]["unseen"] == 1


def test_a_session_that_masking_hides_does_not_become_a_test(local):
    store_both(local)
    made = local.do(local.services.authoring.bundle, undeployed(BLIND), ["masked", "clean"])
    assert made.tested == ["clean"]
