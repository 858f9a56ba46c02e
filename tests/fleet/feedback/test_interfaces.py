"""The routes, the command, spreadsheets' files and the real OpenTelemetry SDK."""

import csv
import io
import json

import pytest
from opentelemetry.exporter.otlp.proto.http.log_exporter import OTLPLogExporter
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.logs import LoggerProvider
from opentelemetry.sdk.logs.export import SimpleLogRecordProcessor
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor

from fleet.cli.remote.feedback_files import read_csv, read_value
from fleet.core.errors import Invalid
from fleet.records.feedback import NewFeedback
from tests.fleet.feedback.test_evaluation_events import EVENT, result
from tests.fleet.ingest.test_spans import root
from tests.support.common import an_eval, cli, document, eventually

HEADER = "session_id,name,value\n"


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("TRUE", True),
        (" no ", False),
        ("WAHR", True),
        ("1", 1.0),
        ("\u22120.5", -0.5),
        ("1E-3", 0.001),
        ("\uff14", 4.0),
        ("late", "late"),
        ("'true", "true"),
        ("5 stars", "5 stars"),
    ],
)
def test_a_value_is_a_bool_a_number_or_a_text(text, value):
    assert repr(read_value(text)) == repr(value)


def test_a_file_is_read_as_a_spreadsheet_saves_it():
    text = "Reviews;;\r\n\r\nValue;Session ID;Name;Step;Other;Note\r\n"
    text += '0,5; s1 ;tone;2,0;x;"a\r\n""b"""\r\n;;;;;\r\nFALSCH;s2;thumb\r\n'
    assert read_csv(text) == [
        NewFeedback("s1", "tone", 0.5, 'a\r\n"b"', 2),
        NewFeedback("s2", "thumb", False),
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"{HEADER}s1,a,1\n1.23E+11,a,1", "line 3: a spreadsheet has turned the id into"),
        (f"{HEADER}1234.0,a,1", "turned the id into 1234.0"),
        (f"{HEADER}s1,a,0,5", "line 2: it has more cells"),
        (f'{HEADER}s1,a,"1,234"', "more than one number"),
        ("session_id;name;value\ns1;a;1.234", "more than one number"),
        (f"{HEADER}s1,a,80%", "more than one number"),
        (f"{HEADER}s1,a,#N/A", "stands for no value"),
        (f"{HEADER}s1,a,", "value is missing"),
        (f'{HEADER}s1,a,"open\ns2,a,1', "line 2: .* quotes"),
        ("session_id,name,value,Value\n", "two columns"),
        ("s1,a,1", "names the columns"),
    ],
)
def test_a_doubtful_file_gets_a_message(text, message):
    with pytest.raises(Invalid, match=message):
        read_csv(text)


def test_the_routes_add_list_and_withdraw(sqlite_tenant):
    http, item = sqlite_tenant.http, {"session_id": "s1", "name": "thumb", "value": False}
    sqlite_tenant.client.deploy(an_eval(code="EvalResult(Score(1))"))
    sqlite_tenant.client.submit(document(), wait=True)
    assert http.post("/v1/feedback", json=item).json() == {"accepted": 1}
    assert http.post("/v1/feedback", json=[item | {"name": "stars", "value": 1}]).is_success
    assert http.post("/v1/feedback", content=b"{").status_code == 400
    rows = http.get("/v1/feedback?session_id=s1").json()["feedback"]
    assert [repr(row["value"]) for row in rows] == ["1.0", "False"]
    assert http.delete("/v1/feedback?session_id=s1&name=stars").status_code == 204
    for path, field in ("/v1/sessions", "sessions"), ("/evaluations", "evaluations"):
        assert http.get(path).json()[field][0]["scores"] == {"check": 1, "feedback.thumb": 0}


def test_the_command_adds_and_shows_a_dispute(sqlite_tenant):
    env = sqlite_tenant.env
    sqlite_tenant.client.submit(document(), wait=True)
    for author, value in ("ann", "true"), ("bo", "no"):
        done = cli("feedback", "add", "s1", "thumb", value, "--author", author, env=env)
        assert done.returncode == 0, done.stderr
    assert "(disputed: thumb)" in cli("results", "sessions", env=env).stdout
    cli("feedback", "withdraw", "s1", "thumb", "--author", "ann", env=env)
    assert "false  bo" in cli("feedback", "list", env=env).stdout
    assert "feedback.thumb=0" in cli("results", "sessions", env=env).stdout
    assert "feedback.thumb" in cli("results", "aggregate", env=env).stdout


def test_what_list_writes_is_safe_and_imports_back(sqlite_tenant, new_tenant, tmp_path):
    texts = ["=1+1", "'=x", "'plain", "true", "5", "1.23E+11", " a ", "#N/A", 'é,"q"', "@a", "-"]
    items = [{"session_id": t, "name": "n", "value": t, "note": t, "author": t} for t in texts]
    items += [
        {"session_id": "s", "name": f"={n}", "value": v, "note": "a\nb", "step": 3}
        for n, v in enumerate([True, False, 1, -0.1, 1.234, 1e-20])
    ]
    sqlite_tenant.client.add_feedback(items)
    text = cli("feedback", "list", "--csv", env=sqlite_tenant.env).stdout
    cells = {cell for row in csv.reader(io.StringIO(text)) for cell in row}
    assert {cell for cell in cells if cell.strip().startswith(tuple("=+-@"))} == {"-0.1"}
    (tmp_path / "out.csv").write_text(text)
    other = new_tenant(sqlite_tenant.server)
    done = cli("feedback", "import", tmp_path / "out.csv", env=other.env)
    assert done.returncode == 0, done.stderr

    def stored(tenant):
        rows = map(
            json.loads, cli("feedback", "list", "--json", env=tenant.env).stdout.splitlines()
        )
        names = "session_id name value note step author".split()
        return sorted(repr([row[name] for name in names]) for row in rows)

    assert stored(other) == stored(sqlite_tenant) and len(stored(other)) == len(items)


def exported_from_two_keys(tenant, folder, authors):
    """Another key says that s1 is good, and then the tenant's own that it is bad."""
    key = cli("keys", "create", "other", "--permission", "feedback:write", "--json", env=tenant.env)
    other = tenant.env | {"EVALFLEET_TOKEN": json.loads(key.stdout)["secret"]}
    for env, value, author in zip((other, tenant.env), ("true", "false"), authors, strict=True):
        cli("feedback", "add", "s1", "thumb", value, "--author", author, env=env)
    (path := folder / "out.csv").write_text(cli("feedback", "list", "--csv", env=tenant.env).stdout)
    return path


def votes(tenant):
    return sorted((each.author, each.bool_value) for each in tenant.client.list_feedback())


def test_importing_an_export_again_gives_no_author_a_second_vote(sqlite_tenant, tmp_path):
    path = exported_from_two_keys(sqlite_tenant, tmp_path, ["ann", "bob"])
    assert cli("feedback", "import", path, env=sqlite_tenant.env).returncode == 0
    assert votes(sqlite_tenant) == [("ann", True), ("bob", False)]
    path.write_text(path.read_text().replace("FALSE", "TRUE"))
    cli("feedback", "import", path, env=sqlite_tenant.env)
    assert votes(sqlite_tenant) == [("ann", True), ("bob", True)]


def test_an_export_that_moves_keeps_an_authors_latest_value(sqlite_tenant, new_tenant, tmp_path):
    path = exported_from_two_keys(sqlite_tenant, tmp_path, ["ann", "ann"])
    elsewhere = new_tenant(sqlite_tenant.server)
    cli("feedback", "import", path, env=elsewhere.env)
    assert votes(elsewhere) == [("ann", False)]


def test_an_import_is_whole_or_nothing(sqlite_tenant, tmp_path):
    (tmp_path / "a.csv").write_text(f"{HEADER}s1,a,1\ns2,,1\n")
    done = cli("feedback", "import", tmp_path / "a.csv", env=sqlite_tenant.env)
    assert done.returncode == 2 and "line 3: name is missing" in done.stderr
    assert list(sqlite_tenant.client.list_feedback()) == []


def test_the_real_sdk_sends_both_forms(sqlite_tenant):
    url, headers = sqlite_tenant.http.base_url, {"authorization": f"Bearer {sqlite_tenant.key}"}
    traces, logs = TracerProvider(), LoggerProvider()
    traces.add_span_processor(
        SimpleSpanProcessor(OTLPSpanExporter(f"{url}/v1/traces", headers=headers))
    )
    logs.add_log_record_processor(
        SimpleLogRecordProcessor(OTLPLogExporter(f"{url}/v1/logs", headers=headers))
    )
    with traces.get_tracer("app").start_as_current_span(
        "run", attributes=root().attributes
    ) as span:
        span.add_event(EVENT, result(0.5, name="in_span"))
        logs.get_logger("judge").emit(event_name=EVENT, attributes=result(4, name="In log"))
    traces.shutdown()
    logs.shutdown()
    expected = [{"feedback.in_span": 0.5, "feedback.In log": 4}]
    eventually(lambda: [dict(s.scores) for s in sqlite_tenant.client.list_sessions()] == expected)
