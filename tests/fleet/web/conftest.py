import re
import shutil
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.common import missing
from tests.support.pages import connected

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
# Pages here live for seconds, which is too short for V8's optimising compilers to pay.
THRIFTY = ["--js-flags=--max-opt=1", "--disable-gpu", "--disable-smooth-scrolling"]
# Fewer processes have fewer messages to pass, of which each frame and each request makes several.
THRIFTY += ["--in-process-gpu", "--disable-site-isolation-trials"]
THRIFTY += ["--enable-features=NetworkServiceInProcess2"]


@pytest.fixture(scope="session")
def browser():
    if not (chromium := shutil.which("chromium-headless-shell") or shutil.which("chromium")):
        missing("Chromium (apt-get install chromium-headless-shell)")
    expect.set_options(timeout=90_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET + THRIFTY)


@pytest.fixture
def signed_in(browser, sqlite_server):
    """Opens a path with a key. A console error, or a request to another host, fails the test.

    `base` is the address of another server or of a proxy, and `expected` matches console errors
    that the test brings about on purpose.
    """
    faults, contexts, logged_before = [], [], len(sqlite_server.log())

    def visit(key, path="/", base=sqlite_server.started["http"], expected="$^"):
        def note(said):
            if said.type == "error" and not re.search(expected, said.text):
                faults.append(said.text)

        context = browser.new_context(
            base_url=base, ignore_https_errors=True, reduced_motion="reduce"
        )
        contexts.append(context)
        context.set_default_timeout(90_000)
        page = context.new_page()
        page.on("console", note)
        page.on("pageerror", lambda error: faults.append(error))
        page.on("dialog", lambda dialog: faults.append(dialog.message))
        page.on(
            "request",
            lambda r: urlsplit(r.url).netloc in ("", urlsplit(base).netloc) or faults.append(r.url),
        )
        page.goto(path)
        page.get_by_label("Key").fill(key)
        page.keyboard.press("Enter")
        expect(page.get_by_role("button", name="Sign out")).to_be_visible()
        connected(page)
        return page

    yield visit
    for context in contexts:
        context.close()
    assert faults == []
    assert [row for row in sqlite_server.log()[logged_before:] if row["level"] == "error"] == []
