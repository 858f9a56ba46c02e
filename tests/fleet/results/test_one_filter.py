"""Every surface offers every field of the filter, and means the same by it."""

import inspect
from dataclasses import replace
from datetime import UTC, datetime
from urllib.parse import parse_qsl, urlsplit

import pytest
import typer
from fastapi import FastAPI
from typer.testing import CliRunner

from evalfleet import with_filter
from evalfleet.v1 import (
    alerts_pb2,
    authoring_pb2,
    backfills_pb2,
    events_pb2,
    results_pb2,
    sessions_pb2,
)
from fleet.alerts.rules import Rule
from fleet.cli.files.author import try_
from fleet.cli.filter_options import filtered
from fleet.cli.remote import alerts, backfill, delete, results, sessions
from fleet.core.filters.fields import FIELDS, Filter
from fleet.core.filters.saved import to_save
from fleet.core.filters.surfaces import name_on, parts
from fleet.grpc.filters import filter_fields, filter_of
from fleet.http import events as event_routes
from fleet.http import findings as finding_routes
from fleet.http import results as result_routes
from fleet.http import sessions as session_routes
from fleet.results.dashboards import View
from fleet.results.links import filter_in, sessions_path
from fleet.store import filters
from tests.support.common import document

WINDOW = {"since", "until"}
TEXTS = {
    "WHEN": "2026-05-10T12:00:00Z",
    "NAME=VALUE": "release:1",
    "KEY:LOW..HIGH": "a:..1",
    "KEY:CATEGORY": "a:b",
    "KEY@VERSION": "a@1",
}
each_field = pytest.mark.parametrize("name", FIELDS)


def only(name):
    syntax = FIELDS[name].syntax
    text = syntax.choices[0] if syntax.choices else TEXTS.get(syntax.metavar, "a")
    return Filter(**{name: syntax.read(text)})


def from_options(*arguments):
    app, found = typer.Typer(), []
    app.command()(filtered()(lambda wanted: found.append(wanted)))
    CliRunner().invoke(app, arguments)
    return found


@pytest.mark.parametrize(
    ("command", "without"),
    [
        (results.results, {"status"}),  # It has a --status that also serves runs and jobs.
        (sessions.events, set()),
        (backfill._start, set()),
        (alerts.create, WINDOW),
        (delete.delete, {"session_ids"}),
        (try_, {name for name, field in FIELDS.items() if field.needs}),
    ],
)
def test_a_command_offers_every_field(command, without):
    offered = inspect.signature(command).parameters
    assert {name for name in FIELDS if f"filter_{name}" not in offered} == without


@pytest.mark.parametrize(
    "path", ["/sessions", "/events", "/evaluations", "/evaluations/aggregate", "/findings"]
)
def test_a_route_offers_every_field(path):
    app = FastAPI()
    for module in event_routes, result_routes, session_routes, finding_routes:
        app.include_router(module.routes)
    [route] = [v for k, v in app.openapi()["paths"].items() if k.removeprefix("/v1") == path]
    offered = {each["name"] for each in route["get"]["parameters"]}
    assert offered >= {name_on("http", name) for name in FIELDS}


@each_field
def test_every_message_carries_the_field(name):
    fields = filter_fields(only(name))
    for kind in (
        results_pb2.EvaluationFilter,
        results_pb2.ListEvaluationsRequest,
        results_pb2.AggregateEvaluationsRequest,
        sessions_pb2.ListSessionsRequest,
        sessions_pb2.PreviewDeletionRequest,
        events_pb2.ListEventsRequest,
        backfills_pb2.BackfillScope,
        authoring_pb2.SessionPick,
    ):
        assert filter_of(with_filter(kind, **fields)) == only(name)
    for kind in results_pb2.ListRunsRequest, alerts_pb2.AlertRule:
        assert filter_of(kind(filter=fields)) == only(name)


@each_field
def test_a_link_carries_the_field(name):
    assert filter_in(dict(parse_qsl(urlsplit(sessions_path(only(name))).query))) == only(name)


@each_field
def test_the_field_has_a_chip_that_removes_it(name):
    assert [rest for _, rest in parts(only(name))] == [Filter()]


@pytest.mark.parametrize("name", sorted(FIELDS.keys() - WINDOW))
def test_dashboards_and_alerts_keep_the_field(name):
    saved = to_save(only(name))
    for kept in View(name="a", **saved), Rule(name="a", key="b", below=1, **saved):
        assert kept.ended(None) == replace(only(name), latest_per_session=True, by_session_end=True)


def test_every_field_is_translated_to_sql(local):
    def count(wanted):
        return len(local.read(filters.conditions, "default", wanted))

    # The ids take the place of the first condition, which names the organisation. Whose feedback
    # counts leaves out no session.
    without_a_condition = [name for name in FIELDS if count(only(name)) == count(Filter())]
    assert without_a_condition == ["session_ids", "feedback_from"]


def test_commas_separate_environments_in_an_option():
    [wanted] = from_options("--environment", "prod,staging", "--environment", r"a\,b")
    assert wanted.environments == ["prod", "staging", "a,b"]


def test_an_empty_option_is_refused():
    assert from_options("--agent", "") == []


def test_a_stored_entry_with_a_comma_matches_each_name_and_the_whole(local):
    for place in "prod", "staging", "prod,staging", "dev":
        local.submit(document(place, environment=place))
    wanted = View(name="a", environments=["prod,staging"]).ended(None)
    assert local.do(local.services.deleter.matches, wanted).total == 3


def test_a_part_of_an_id_is_found_in_any_case_of_any_alphabet(local):
    ids = "Élan (1)", "élan (2)", "ЮЛЯ.7", "юля-7", "Straße", "STRASSE"
    for session_id in ids:
        local.submit(document(session_id))
    for part in "éLAN (", "Юля.", "ß", "ÉLAN [", "é" * 50_000, "\\é":
        on_files = {each for each in ids if part.lower() in each.lower()}
        assert set(local.sessions(id_part=part)) == on_files


def test_a_link_keeps_both_values_of_a_narrowed_field():
    wanted = Filter(failed=["a"], since=datetime(2026, 5, 1, tzinfo=UTC)).narrowed(failed=["b"])
    back = filter_in(dict(parse_qsl(urlsplit(sessions_path(wanted)).query)))
    assert (back.failed, back.also.failed) == (["b"], ["a"])
