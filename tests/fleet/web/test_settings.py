"""Signing out, connecting an agent, keys, alerts and destinations."""

import json
import re
from contextlib import suppress
from datetime import UTC, datetime

from playwright.sync_api import Error, expect

from tests.support.common import an_eval, document, event, scored
from tests.support.pages import MARKUP, press, shows, tells


def test_a_first_visit_from_connecting_to_signing_out(signed_in, sqlite_tenant, new_tenant):
    page = signed_in(sqlite_tenant.key, "/connect", expected="404|WebSocket")
    shows(page, f"OTEL_EXPORTER_OTLP_ENDPOINT={sqlite_tenant.server.started['http']}")
    shows(page, "Waiting for the first session")
    press(page, "Make a key")
    shows(page, "Bearer%20ef_")
    agent_key = re.search(r"%20(ef_[\w-]+)", page.locator("pre").first.inner_text())[1]
    assert sqlite_tenant.server.client(agent_key).add_events([]).duplicates == 0

    chat = [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Hello"}]
    large = json.dumps(chat) + " " * 2**21  # It takes one of the places for large requests.
    files = {"chat.json": large, "<b>notes.json": '{"a": 1}'}
    page.locator("input[type=file]").set_input_files(
        [{"name": n, "mimeType": "text/plain", "buffer": t.encode()} for n, t in files.items()]
    )
    shows(page, "2 files: 1 session.")
    shows(page, "<b>notes.json: not in a format that evalfleet reads")
    shows(page, "The first session has arrived.")

    press(page, "Switch between light and dark")
    expect(page.locator("body.body--dark")).to_have_count(1)

    assert page.goto("/no/such/page").status == 404
    shows(page, "There is no page at this address.")
    page.get_by_role("link", name="Keys").click()
    press(page, "New key")
    press(page, "A reader")
    page.get_by_label("Name").press("Enter")
    expect(page.get_by_role("dialog")).to_contain_text("A key needs a name")
    page.mouse.click(5, 300)  # beside the dialog, which stays
    page.get_by_label("Name").fill(MARKUP)
    page.get_by_role("button", name="Make the key").dblclick()
    shows(page, f"This is the secret of {MARKUP}")
    assert [key.name for key in sqlite_tenant.client.list_keys()] == [MARKUP, "agent", "first key"]

    page.get_by_role("link", name="Audit").click()
    shows(page, f"name: {MARKUP}")
    shows(page, "sign_in")
    page.get_by_label("Actor").fill("operator")
    page.get_by_label("Actor").press("Enter")
    expect(page.locator("tbody .tag")).to_have_text(["key.create", "organisation.create"])
    page.get_by_role("link", name="Keys").click()
    shows(page, "New key")

    press(page, "Revoke")
    expect(page.locator(".q-dialog .bg-primary")).to_be_visible()
    cookies = page.context.request
    cookies.post("/sign-out")
    cookies.post("/sign-in", form={"key": new_tenant(sqlite_tenant.server).key}, max_redirects=0)
    with suppress(Error):  # The page checks its sign-in by itself too, and may be leaving already.
        page.evaluate("document.querySelector('.q-dialog .bg-primary')?.click()")
    expect(page).to_have_url(re.compile("/sign-in"))
    assert not any(key.HasField("revoked_at") for key in sqlite_tenant.client.list_keys())


def test_an_alert_from_its_destination_to_its_sessions(signed_in, sqlite_tenant):
    client = sqlite_tenant.client
    client.deploy(an_eval(code="EvalResult(score=Score(0.79996))"))
    scored(client, document("recent", event("agent_end", datetime.now(UTC).isoformat())))
    scored(client, document("old"))
    page = signed_in(sqlite_tenant.key, "/alerts")
    dialog = page.get_by_role("dialog")
    press(page, "New destination")
    page.get_by_label("Name").fill(MARKUP)
    page.get_by_label("URL").fill("https://unlisted.example/hook")
    page.keyboard.press("Enter")
    expect(dialog).to_contain_text("ask its operator to add unlisted.example:443")
    page.get_by_label("URL").fill(f"{sqlite_tenant.receiver_url}/t0ken")
    page.keyboard.press("Enter")
    shows(page, "whsec_")
    with tells(page, "The test was taken."):
        press(page, "Test")

    press(page, "New alert")
    page.get_by_label("Name").fill(MARKUP)
    page.get_by_label("Score or eval").click()
    page.get_by_role("option", name="check").click()
    page.get_by_label("Tell").click()
    page.get_by_role("option", name=MARKUP).click()
    page.get_by_label("Name").click()
    press(page, "Preview the last week")
    shows(page, "It would have fired 1 time.")
    press(page, "Save")
    expect(page.locator("tr", has_text="firing")).to_contain_text("0.79996")

    press(page, "Edit")
    page.get_by_label("Threshold").fill("0.5")
    theirs = client.get_alert(MARKUP).rule
    theirs.min_sessions = 0
    client.update_alert(MARKUP, theirs)
    page.keyboard.press("Enter")
    expect(dialog).to_contain_text("Someone else has changed this alert")
    expect(page.get_by_label("Threshold")).to_have_value("0.5")
    press(page, "Cancel")

    press(page, "Deliveries")
    expect(dialog).to_contain_text("alert.firing")
    press(page, "Close")
    press(page, "History")
    expect(dialog).to_contain_text(f"{MARKUP} is firing.")
    expect(page.locator("img")).to_have_count(0)
    assert "t0ken" not in page.content()
    dialog.get_by_role("link", name="The sessions").last.click()
    expect(page.locator("tbody tr")).to_have_count(1)
    shows(page, "recent")
