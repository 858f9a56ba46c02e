"""Findings and their counts in HTTP, in gRPC and in the command."""

import csv
import json

import pytest

from tests.support.common import an_eval, cli
from tests.support.findings import FINDS, with_findings


@pytest.fixture
def tenant_with_findings(sqlite_tenant):
    sqlite_tenant.client.deploy(an_eval("check", FINDS))
    for name, release, *categories in ("a", "1", "x,y", "x,y"), ("b", "2", "=z"), ("c", "2", "=z"):
        sqlite_tenant.client.submit(with_findings(name, *categories, release=release), wait=True)
    return sqlite_tenant


def lines(done):
    return [json.loads(line) for line in done.stdout.splitlines()]


def test_every_interface_gives_a_runs_findings_in_one_shape(tenant_with_findings):
    http, env = tenant_with_findings.http, tenant_with_findings.env
    expected = [{"step": None, "category": "x,y", "note": "noted x,y"}] * 2
    [evaluation] = http.get("/v1/evaluations", params={"finding": "x,y"}).json()["evaluations"]
    [printed] = lines(cli("results", "--finding", "x,y", "--finding", "w", "--json", env=env))
    for run in evaluation["runs"][0], printed:
        assert (run["findings"], run["findings_omitted"]) == (expected, 0)
    table = cli("results", "--cause", r"check:x\,y", "--csv", env=env).stdout
    [row] = csv.DictReader(table.splitlines())
    assert json.loads(row["findings"]) == expected


def test_every_interface_gives_the_same_causes(tenant_with_findings):
    tenant, names = tenant_with_findings, ("eval_key", "category", "sessions", "count")
    expected = [("check", "=z", 2, 2), ("check", "x,y", 1, 2)]
    printed = lines(cli("results", "findings", "--json", env=tenant.env))
    for rows in tenant.http.get("/v1/findings").json()["findings"], printed:
        assert [tuple(map(row.get, names)) for row in rows] == expected
    table = cli("results", "findings", env=tenant.env).stdout
    assert table.splitlines()[1].split() == ["check", "=z", "2", "2"]
    assert "check,'=z,2,2,3," in cli("results", "findings", "--csv", env=tenant.env).stdout


def test_releases_side_by_side_give_the_change_with_its_interval(tenant_with_findings):
    tenant = tenant_with_findings
    found = tenant.http.get("/v1/findings?group_by=release").json()
    assert [cause["difference"] for cause in found["groups"][0]["findings"]] == [1, -1]
    table = cli("results", "findings", "--group-by", "release", env=tenant.env).stdout
    assert "+100% (-3.05% to +100%), within chance" in table.splitlines()[1]


def test_a_cause_without_its_eval_is_refused(sqlite_tenant):
    refused = sqlite_tenant.http.get("/v1/findings?cause=timeout")
    assert refused.status_code == 400 and "KEY:CATEGORY" in refused.json()["error"]
