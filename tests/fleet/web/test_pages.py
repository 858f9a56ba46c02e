import re
import sys
from datetime import UTC, datetime, timedelta

import psycopg
import pytest
from playwright.sync_api import expect

import evalfleet
from examples import synthetic
from examples.launch import Process  # Not a fork, so this server has to import the pages itself.
from tests.support.common import (
    an_eval,
    certificate,
    cli,
    document,
    event,
    eventually,
    running,
    scored,
)
from tests.support.held_out import tried, tried_id
from tests.support.pages import MARKUP, closes, code_editor, press, shows, tells, write_code

FIRST = tried_id("synthetic-0001")
WORKER = """
from failproofai_sdk.evaluator import EvalResult, Evaluator, Score
app = Evaluator(name="own", version="1")

@app.eval("judge", version="1")
def judge(session):
    return EvalResult(score=Score(0.25), reasoning="the judge has spoken")

app.run_from_env()
"""


@pytest.fixture
def as_in_production(tmp_path, postgres):
    """A server on PostgreSQL behind TLS, with a customer's worker that has registered."""
    (cert, key), url = certificate(tmp_path), postgres.new_database()
    with Process(tmp_path, "--database-url", url, "--tls-cert", cert, "--tls-key", key) as server:
        client = evalfleet.Client(server.started["grpc"], server.key, ca_file=cert)
        env = {
            "FAILPROOFAI_EVALUATOR_URL": server.started["http"],
            "FAILPROOFAI_EVALUATOR_TOKEN": client.create_key("own", ["evaluations:run"]).secret,
            "FAILPROOFAI_HOME": str(tmp_path / "home"),
            "SSL_CERT_FILE": str(cert),
        }
        with running(sys.executable, "-c", WORKER, env=env), psycopg.connect(url) as database:
            eventually(lambda: database.execute("SELECT 1 FROM catalogs").fetchone())
            yield server, client
        assert [row for row in server.log() if row["level"] == "error"] == []


def submit_three(client):
    list(client.submit_all(map(tried, synthetic.recent(3, timedelta(hours=1)))))


def test_the_main_walk(signed_in, sqlite_tenant):
    submit_three(sqlite_tenant.client)
    from_a_sentence_to_a_score_and_back_again(signed_in(sqlite_tenant.key), sqlite_tenant.client)


def test_the_main_walk_on_postgresql_behind_tls_with_a_worker(as_in_production, signed_in):
    server, client = as_in_production
    submit_three(client)
    page = signed_in(server.key, base=server.started["http"])
    assert page.url.startswith("https://") and all(c["secure"] for c in page.context.cookies())
    from_a_sentence_to_a_score_and_back_again(page, client)
    eventually(lambda: not any(client.list_jobs()))
    page.reload()
    expect(page.locator("tbody").get_by_text("judge 0.25")).to_have_count(4)
    page.goto(f"/sessions/{FIRST}")
    shows(page, "the judge has spoken")


def from_a_sentence_to_a_score_and_back_again(page, client):
    shows(page, "No evals yet")
    page.get_by_role("link", name="New eval").click()
    shows(page, "Describe a check above")
    page.get_by_label("Describe what to check").fill("count tool calls")
    press(page, "Draft")
    shows(page, "From the recipe call_budget")
    shows(page, "10 calls")

    write_code(page, "import math\ndef evaluate(session): return math.pi")
    press(page, "Fix")
    expect(page.get_by_role("dialog")).to_contain_text("+function")
    press(page, "Accept")
    closes(page)
    shows(page, "No problems.")
    shows(page, "Looked at 3: 0 skipped; 3 shown.")
    page.get_by_label("Language").click()
    page.get_by_role("option", name="expression").click()

    write_code(page, "session.cuont('tool_use')/session.event_count")
    expect(page.locator(".mark-error")).to_have_text("cuont")
    expect(page.locator(".stale")).to_contain_text("Looked at 3")
    expect(page.get_by_role("button", name="Deploy")).to_be_disabled()
    page.reload()
    shows(page, "did you mean count?")
    press(page, "Fix")
    expect(page.get_by_role("dialog")).to_contain_text("max(1, session.event_count)")
    press(page, "Accept")
    closes(page)
    shows(page, "No problems.")

    write_code(page, "EvalResult(metrics={'tool_calls':len()})")
    for _ in range(3):
        page.keyboard.press("ArrowLeft")
    page.get_by_role("button", name=re.compile("^tool_use")).click()
    expect(code_editor(page)).to_contain_text('len(session.events_of_type("tool_use"))')
    press(page, "Format")
    expect(code_editor(page)).to_contain_text('{"tool_calls": len(')
    press(page, "Run")
    expect(page.locator(".stale")).to_have_count(0)
    press(page, "Deploy tool_calls@1.0.0")
    expect(page).to_have_url(re.compile("/evals/tool_calls$"))

    scored(client, tried(synthetic.session(4, ended=datetime.now(UTC))))
    page.goto("/sessions")
    shows(page, "tool_calls 3")
    page.goto("/sessions?scores=tool_calls:1..")
    expect(page.locator("tbody tr")).to_have_count(1)

    page.goto("/evals/new?of=tool_calls")
    shows(page, "Deploying replaces tool_calls@1.0.0")
    write_code(page, "EvalResult(metrics={'tool_calls': session.events[0].offset_ms + 100})")
    expect(page.locator(".diff")).to_contain_text("offset_ms")
    press(page, "Run")
    shows(page, "Fix this")
    press(page, "Compare")
    shows(page, "4 of 4 sessions changed")
    shows(page, "Looked at 4: 0 skipped by both.")
    press(page, "Deploy tool_calls@1.0.1")
    expect(page).to_have_url(re.compile("/evals/tool_calls$"))
    with tells(page, "tool_calls@1.0.0 is enabled"):
        press(page, "Roll back")
    assert client.get_eval("tool_calls").eval.version == "1.0.0"

    eventually(lambda: not any(client.list_jobs()))
    page.goto(f"/sessions/{FIRST}")
    shows(page, "deployed after the session arrived")
    press(page, "Re-evaluate")
    expect(page.locator(".scores")).to_contain_text("tool_calls@1.0.0")
    shows(page, "Latest evaluation")
    eventually(lambda: not any(client.list_jobs()))
    with page.expect_download() as download:
        page.get_by_role("link", name="Export").click()
    assert download.value.path().read_bytes() == client.export(FIRST)

    page.goto("/evals")
    press(page, "Score past sessions")
    shows(page, "2 of the 4 sessions")
    press(page, "Score them")
    shows(page, "2 of 2 scored. Done.")
    page.reload()  # The dialog comes back by itself.
    shows(page, "None of the 4 sessions in this window lacks a run")

    page.goto("/dashboards")
    press(page, "New dashboard")
    press(page, "Save")
    shows(page, "mean of 4")
    page.get_by_role("link", name="Open in sessions").click()
    expect(page.locator("tbody tr")).to_have_count(4)


def test_a_backfill_leaves_earlier_scores_in_sight(signed_in, sqlite_tenant):
    client = sqlite_tenant.client
    client.deploy(an_eval("old", "EvalResult(score=Score(0), reasoning='it went badly')"))
    scored(client, document())
    client.deploy(an_eval("new"))
    cli("backfill", "--since", "2026-05-01", "--until", "2026-06-01", env=sqlite_tenant.env)
    page = signed_in(sqlite_tenant.key, "/sessions/s1")
    card = page.locator(".result", has_text="From an earlier evaluation")
    expect(card).to_contain_text("it went badly")
    expect(card.locator(".tag.red")).to_have_text("0")


def test_markup_stays_text_and_another_organisation_sees_none_of_it(
    signed_in, sqlite_tenant, new_tenant
):
    client, version = sqlite_tenant.client, MARKUP.replace(" ", "/")
    code = (
        f"EvalResult(Score(1, display_value={MARKUP!r}), reasoning={MARKUP!r}, summary={MARKUP!r})"
    )
    client.deploy(an_eval(code=code, version=version, name=MARKUP, labels=[MARKUP]))
    said = event(
        MARKUP, datetime.now(UTC).isoformat(), **{MARKUP: MARKUP + "\ud83d", ":x": "alert(1)"}
    )
    scored(client, document(MARKUP, said, agent_id=MARKUP, environment=MARKUP))
    saved = sqlite_tenant.http.post(
        "/v1/dashboards", json={"name": MARKUP, "agent_id": MARKUP}
    ).json()
    paths = "/evals", "/evals/new?of=check", "/sessions", f"/sessions/{MARKUP}", "/dashboards"
    paths += f"/dashboards/{saved['dashboard_id']}", "/evals/check"

    page = signed_in(sqlite_tenant.key)
    for path in paths:
        if not page.url.endswith(path):
            page.goto(path)
        shows(page, MARKUP)
        expect(page.locator("main img[src]")).to_have_count(0)
    page.locator(".nicegui-echart svg").hover()
    expect(page.locator(".nicegui-echart")).to_contain_text(version)
    expect(page.locator("main img[src]")).to_have_count(0)

    stranger = signed_in(new_tenant(sqlite_tenant.server).key)
    for path in *paths, f"/download/{MARKUP}":
        own, theirs = (visitor.request.get(path).text() for visitor in (page, stranger))
        assert own.count("onerror") > theirs.count("onerror") <= 2 * ("onerror" in path), path


def test_a_revoked_key_stops_an_open_page(signed_in, sqlite_tenant):
    client = sqlite_tenant.client
    reader = client.create_key("reader", ["evaluations:read", "events:read"])
    page = signed_in(reader.secret, "/evals/new")
    shows(page, "This key lacks evals:write")
    client.revoke_key(reader.key.key_id)
    expect(page).to_have_url(re.compile("/sign-in"))
