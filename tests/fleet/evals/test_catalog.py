import hashlib
from concurrent.futures import ThreadPoolExecutor

import grpc

from evalfleet.v1 import evals_pb2
from tests.support.common import ONE, an_eval, document, refused, scored

HALF = "EvalResult(score=Score(0.5))"


def enabled(client):
    return [(each.eval.key, each.eval.version) for each in client.list_evals(enabled=True)]


def test_check_reports_places_and_stores_nothing(client):
    report = client.check(an_eval(code="session.event_cuont"))
    problem = next(p for p in report.problems if p.severity == evals_pb2.SEVERITY_ERROR)
    assert (report.ok, problem.field, problem.line, problem.column) == (False, "code", 1, 9)
    assert client.check(an_eval()).portable
    assert list(client.list_evals()) == []


def test_a_version_comes_back_as_it_was_deployed(client):
    sent = an_eval(name="Größe", labels=["a", "b"], condition="True", timeout_seconds=2.5)
    assert client.deploy(sent).created
    stored = client.get_eval("check")
    assert stored.eval == sent
    assert stored.checksum == "sha256:" + hashlib.sha256(f"True\0{ONE}".encode()).hexdigest()


def test_the_same_deploy_changes_nothing_and_other_content_is_refused(client):
    first = client.deploy(an_eval()).eval_version
    again = client.deploy(an_eval())
    assert (again.created, again.eval_version) == (False, first)
    for changed in {"code": HALF}, {"timeout_seconds": 5}, {"condition": "True"}:
        with refused("version_exists") as caught:
            client.deploy(an_eval(**changed))
        assert caught.value.code == grpc.StatusCode.ALREADY_EXISTS
    assert client.get_eval("check") == first


def test_a_successor_takes_over_and_enabling_the_old_version_rolls_back(client):
    client.deploy(an_eval())
    assert client.deploy(an_eval(version="2", code=HALF)).replaced_version == "1"
    assert scored(client, document("a"))["check"].results[0].number == 0.5
    assert [w.code for w in client.deploy(an_eval()).warnings] == ["still_disabled"]
    client.update_eval("check", "1", enabled=True)
    assert enabled(client) == [("check", "1")]
    assert scored(client, document("b"))["check"].results[0].number == 1
    assert [(run.session_id, run.eval_version) for run in client.list_runs()] == [
        ("b", "1"),
        ("a", "2"),
    ]


def test_a_change_of_kind_is_a_warning(client):
    client.deploy(an_eval())
    metric = an_eval(version="2", result="metric", code="EvalResult(metrics={'check': 3})")
    assert [warning.code for warning in client.deploy(metric).warnings] == ["result_kind_changed"]


def test_successors_deployed_at_once_form_one_chain(client):
    with ThreadPoolExecutor(8) as threads:
        deployed = list(threads.map(lambda n: client.deploy(an_eval(version=f"v{n}")), range(8)))
    [(_, last)] = enabled(client)
    chain = [each.replaced_version for each in deployed] + [last]
    assert sorted(chain) == ["", *(f"v{n}" for n in range(8))]


def test_a_search_finds_evals_as_they_have_been_edited(client):
    client.deploy(an_eval("one", labels=["old"]))
    client.deploy(an_eval("two", name="kept"))
    client.update_eval("one", name="100% Größe", labels=[])
    client.update_eval("two", enabled=False)

    def keys(**filters):
        return [each.eval.key for each in client.list_evals(**filters)]

    assert keys(search="GRÖ") == keys(search="%") == keys(enabled=True) == ["one"]
    assert keys(search="kept") == keys(enabled=False) == ["two"]
    assert keys(search="old") == keys(search="_") == []


def test_a_name_of_two_lines_is_refused(client):
    client.deploy(an_eval("one"))
    with refused("invalid_eval"):
        client.update_eval("one", name="two\nlines")


def test_a_search_for_nul_is_refused(client):
    with refused("invalid_text"):
        list(client.list_evals(search="\0"))


def test_an_unknown_key_is_answered_with_a_near_one(client):
    client.deploy(an_eval("one"))
    with refused("eval_not_found") as caught:
        client.get_eval("ones")
    assert "did you mean `one`?" in str(caught.value)


def test_at_most_a_hundred_are_enabled(client):
    for number in range(100):
        client.deploy(an_eval(f"key_{number}"))
    with refused("too_many_enabled"):
        client.deploy(an_eval("one_more"))
    assert list(client.list_evals(key="one_more")) == []
    client.deploy(an_eval("key_0", version="2"))
    client.update_eval("key_1", enabled=False)
    client.deploy(an_eval("one_more"))
    with refused("too_many_enabled"):
        client.update_eval("key_1", enabled=True)


def test_a_function_eval_keeps_its_language_through_a_restart_and_a_roll_back(local):
    code = "import math\ndef evaluate(session):\n    return math.sqrt(session.event_count / 4)"
    local.deploy("root", code, language="function")
    local.deploy("root", "EvalResult(Score(0))", version="2")
    assert local.switch("root", "1", enabled=True).eval.language == "function"
    local.restart()
    local.submit(document())
    local.work()
    assert local.current() == {"s1": {"root": 0.5}}


def test_a_change_that_names_a_stale_revision_is_refused(client):
    seen = client.deploy(an_eval(), expected_revision="").eval_version.revision
    with refused("stale_revision"):
        client.deploy(an_eval(version="2"), expected_revision="")
    for change in {"name": "n"}, {"labels": ["l"]}, {"sample": 0.5}, {"enabled": False}:
        fresh = client.update_eval("check", expected_revision=seen, **change).revision
        with refused("stale_revision"):
            client.update_eval("check", "1", enabled=True, expected_revision=seen)
        seen = fresh
    newer = client.deploy(an_eval(version="2"), expected_revision=seen).eval_version
    with refused("stale_revision"):
        client.update_eval("check", "1", enabled=False, expected_revision=seen)
    with refused("stale_revision"):
        client.deploy(an_eval(version="3"), expected_revision=seen)
    assert client.get_eval("check") == newer
    client.update_eval("check", "1", enabled=True, expected_revision=newer.revision)
    assert enabled(client) == [("check", "1")]


def test_a_roll_back_does_not_bring_back_a_name_or_labels_that_were_cleared(local):
    for version in "1", "2":
        local.deploy(version=version, name="Old", labels=["old"])
    local.switch("count", name="", labels=[])
    eval_ = local.switch("count", "1", enabled=True).eval
    assert (eval_.name, eval_.labels) == ("", [])


def test_labels_stay_cleared_through_several_roll_backs(local):
    for version, labels in ("1", []), ("2", ["old"]), ("3", []):
        local.deploy(version=version, labels=labels)
    assert [local.switch("count", each, enabled=True).eval.labels for each in "12"] == [[], []]


def test_an_eval_whose_code_names_another_key_is_not_deployed(client):
    with refused("invalid_eval"):
        client.deploy(an_eval("new", "EvalResult(metrics={'old': 3})", result="metric"))
