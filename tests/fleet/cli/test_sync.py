from functools import partial

import pytest

from fleet.core.limits import ENABLED_EVALS
from tests.support.common import an_eval, cli, json_lines, write_eval

ZERO = "EvalResult(score=Score(0))"


@pytest.fixture
def deploy(sqlite_tenant, tmp_path):
    return partial(cli, "deploy", tmp_path, env=sqlite_tenant.env)


@pytest.fixture
def client(sqlite_tenant):
    return sqlite_tenant.client


def live(client):
    return {each.eval.key: each.eval.version for each in client.list_evals(enabled=True)}


def test_a_sync_rolls_back_and_a_dry_run_changes_nothing(client, deploy, tmp_path):
    client.deploy(an_eval(name="First"))
    client.deploy(an_eval(code=ZERO, version="2", name="Second"))
    client.deploy(an_eval("by_hand"))
    client.deploy(an_eval("labelled", labels=["a"], name="Kept"))
    path = write_eval(tmp_path, name="First")
    path.write_text(path.read_text() + '[[tests]]\nsessions = "s.json"\nexpect = 1\n')
    write_eval(tmp_path, key="labelled", labels=["b"], sample=0.5)
    write_eval(tmp_path, key="new")
    before = list(client.list_evals())
    assert deploy("--sync", "--dry-run").stdout.splitlines() == [
        "would deploy new@1",
        "would enable check@1, in place of 2",
        'would edit labelled@1, with labels = ["b"], with sample = 0.5',
    ]
    assert "check@1 is unchanged, and stays disabled" in deploy("--dry-run").stdout
    assert list(client.list_evals()) == before

    done = deploy("--sync")
    assert (done.returncode, "left enabled: by_hand@1" in done.stderr) == (0, True)
    assert live(client) == dict.fromkeys(["check", "by_hand", "labelled", "new"], "1")
    labelled = client.get_eval("labelled").eval
    assert (labelled.name, labelled.labels, labelled.sample) == ("Kept", ["b"], 0.5)
    assert client.get_eval("check").eval.name == "First"
    write_eval(tmp_path, key="labelled")
    again = deploy("--sync", "--json")
    assert [row["action"] for row in json_lines(again)] == ["keep"] * 3
    assert "labelled keeps the server's sample of 0.5" in again.stderr


@pytest.mark.parametrize(
    ("other", "said"),
    [
        ({"key": "taken", "code": ZERO}, "already deployed with other content"),
        ({"key": "broken", "code": "nonsense("}, "not a Python expression"),
        ({"version": "2"}, "only one can be enabled"),
        ({"code": ZERO}, "holds another check@1"),
    ],
)
def test_one_bad_file_stops_the_whole_sync(client, deploy, tmp_path, other, said):
    client.deploy(an_eval("taken"))
    write_eval(tmp_path)
    (tmp_path / "more").mkdir()
    write_eval(tmp_path / "more", **other)
    done = deploy("--sync")
    assert (done.returncode, said in done.stderr, done.stdout) == (1, True, "")
    assert [each.eval.key for each in client.list_evals()] == ["taken"]


def test_a_sync_that_would_enable_too_many_enables_none(client, deploy, tmp_path):
    for number in range(ENABLED_EVALS - 1):
        client.deploy(an_eval(f"e{number}"))
    write_eval(tmp_path, key="fits")
    write_eval(tmp_path, key="too_many")
    assert (deploy("--sync").returncode, len(live(client))) == (1, ENABLED_EVALS - 1)
