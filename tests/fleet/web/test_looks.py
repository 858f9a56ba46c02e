"""Every page can be used wide and light, narrow and dark, and with the keyboard alone.

With PAGE_PICTURES set to a folder, the test also saves there a picture of each view.
"""

import os
from datetime import timedelta
from pathlib import Path

from axe_playwright_python.base import AXE_SCRIPT
from playwright.sync_api import expect

from examples import synthetic
from tests.support.common import an_eval, scored
from tests.support.pages import connected, press, shows

VIEWS = ("light", 1280), ("dark", 390)
SERIOUS = """async (within) => {
    // A rule's violations all have its impact, so the lesser rules need not run.
    const lesser = axe._audit.rules.filter(rule => ["minor", "moderate"].includes(rule.impact));
    const rules = Object.fromEntries(lesser.map(rule => [rule.id, {enabled: false}]));
    const options = {rules, resultTypes: ["violations"], preload: false};
    const {violations} = await axe.run(within, options);
    return violations
        .filter(each => ["serious", "critical"].includes(each.impact))
        .flatMap(each => each.nodes.map(node => `${each.id}: ${node.html} ${node.failureSummary}`));
}"""
# Vue gives an element these classes two frames before its animation begins.
SETTLED = """!document.querySelector("[class*=-enter-active], [class*=-leave-active]")
    && document.getAnimations().every(each => each.effect.getTiming().iterations > 1)"""


def problems_of(page, name, within="html"):
    found = []
    if not page.evaluate("'axe' in window"):
        page.evaluate(AXE_SCRIPT)
    for theme, width in VIEWS:
        page.set_viewport_size({"width": width, "height": 800})
        page.emulate_media(color_scheme=theme)
        if name == "sign-in":  # It picks its colours once.
            page.evaluate("on => document.body.classList.toggle('body--dark', on)", theme == "dark")
        expect(page.locator("body.body--dark")).to_have_count(int(theme == "dark"))
        page.wait_for_function(f"document.documentElement.scrollWidth <= innerWidth && {SETTLED}")
        found += [f"{name}, {theme}: {each}" for each in page.evaluate(SERIOUS, within)]
        if folder := os.environ.get("PAGE_PICTURES"):
            page.screenshot(path=Path(folder, f"{name}-{theme}.png"))
    return found


def test_no_page_has_a_serious_problem_and_dialogs_return_the_focus(signed_in, sqlite_tenant):
    client, http = sqlite_tenant.client, sqlite_tenant.http
    findings = "[Finding(s, 'slow', 'A note') for s in [None] + list(session.steps[:2])]"
    client.deploy(an_eval(code=f"EvalResult(Score(1), findings={findings})"))
    for each in synthetic.recent(2, timedelta(hours=1)):
        scored(client, each)
    board = http.post("/v1/dashboards", json={"name": "Ops", "group_by": "agent"}).json()
    hook = {"name": "hook", "kind": "webhook", "url": sqlite_tenant.receiver_url}
    http.post("/v1/destinations", json=hook).raise_for_status()
    http.post("/v1/alerts", json={"name": "low", "key": "check", "below": 0.5}).raise_for_status()
    # Each page's name and path, a text that it shows when it is ready, and what opens its dialogs.
    pages = (
        ("evals", "/evals", "check", ["Score past sessions"]),
        ("eval", "/evals/check", "check", ["Edit"]),
        ("review", "/evals/check/review", "Estimates", ["Settings"]),
        ("authoring", "/evals/new?of=check", "Deploying replaces", []),
        ("recipes", "/recipes", "Each is a short form", []),
        ("sessions", "/sessions", "2 sessions", []),
        ("session", "/sessions/synthetic-0001", "Export", ["Give feedback"]),
        ("dashboards", "/dashboards", "Ops", []),
        ("dashboard", f"/dashboards/{board['dashboard_id']}", "mean of 2", ["Edit"]),
        ("alerts", "/alerts", "hook", ["New alert", "New destination"]),
        ("connect", "/connect", "OTEL_EXPORTER", []),
        ("keys", "/keys", "first key", ["New key"]),
        ("members", "/members", "No members yet", ["Add a member"]),
        ("audit", "/audit", "eval.deploy", []),
    )
    page, problems = signed_in(sqlite_tenant.key), []
    for name, path, ready, openers in pages:
        if not page.url.endswith(path):
            page.goto(path)
        shows(page, ready)
        connected(page)
        problems += problems_of(page, name)
        for label in openers:
            opener = page.get_by_role("button", name=label, exact=True).first
            opener.press("Enter")
            expect(page.locator(".dialog-card:focus-within")).to_be_visible()
            problems += problems_of(page, f"{name}-{label}", ".q-dialog")
            page.keyboard.press("Escape")
            expect(opener).to_be_focused()
    press(page, "Sign out")
    shows(page, "The first key is in")
    problems += problems_of(page, "sign-in")
    assert not problems, "\n".join(problems)
