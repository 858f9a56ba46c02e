"""The pages never show an unrecorded thing as empty, as succeeded or as absent."""

import json

from playwright.sync_api import expect

from tests.fleet.web.test_session_page import figure
from tests.support.common import NO_DELETE, SWITCH, an_eval, scored, without_content
from tests.support.pages import MARKUP, shows


def test_the_sessions_page_says_what_is_unrecorded(signed_in, sqlite_tenant):
    sqlite_tenant.client.deploy(an_eval(code=NO_DELETE))
    lacking = without_content()
    lacking["how_to_record"]["failed"] = MARKUP
    scored(sqlite_tenant.client, lacking)
    page = signed_in(sqlite_tenant.key, "/sessions/s1")
    expect(figure(page, "Messages")).to_contain_text("not recorded")
    expect(figure(page, "Tool calls")).to_contain_text("at least 1")
    expect(page.locator(".notice").first).to_contain_text(SWITCH)
    expect(page.locator(".notice").first).to_contain_text(MARKUP)
    expect(page.locator(".is-user")).to_contain_text("text not recorded")
    expect(page.locator(".is-model")).to_contain_text("text not recorded")
    expect(page.locator(".is-tool")).to_contain_text("not recorded whether it failed")
    expect(page.locator("aside")).to_contain_text(SWITCH)


def test_connect_says_what_an_upload_and_the_recent_sessions_lack(signed_in, sqlite_tenant):
    page = signed_in(sqlite_tenant.key, "/connect")
    content = json.dumps(without_content()).encode()
    upload = {"name": "s.json", "mimeType": "application/json", "buffer": content}
    page.locator("input[type=file]").set_input_files(upload)
    expect(page.locator(".result")).to_contain_text(SWITCH)
    shows(page, "Recent sessions do not show everything")
