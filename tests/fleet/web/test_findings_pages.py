import re
from datetime import UTC, datetime, timedelta

from playwright.sync_api import expect

from tests.support.common import an_eval, document, event, scored
from tests.support.held_out import tried_id
from tests.support.pages import MARKUP, press, shows

ERRORS = """EvalResult(assertions={'tools': not any(c.failed for c in session.tool_calls)},
    findings=[Finding(c, c.name, c.error) for c in session.tool_calls if c.failed])"""


def session(name, release, hours_ago, failures, calls=4):
    ts = (datetime.now(UTC) - timedelta(hours=hours_ago)).isoformat()
    events = [event("agent_start", ts, goal="Refund order 7"), event("note", ts)]
    for step in range(2, calls + 2):
        outcome = {"error": f"{MARKUP} at {step}"} if step in failures else {"output": "ok"}
        events.append(event("tool_result", ts, tool_name=failures.get(step, "find"), **outcome))
    return document(tried_id(name), *events, attributes={"release": release})


def test_three_clicks_lead_from_a_fallen_pass_rate_to_a_step_and_keys_lead_on(
    signed_in, sqlite_tenant
):
    client = sqlite_tenant.client
    client.deploy(an_eval("tools", ERRORS, result="assertion"))
    scored(client, session("fine", "1.0", 9, {}))
    scored(client, session("old", "1.0", 9, {2: "search"}))
    scored(client, session("short", "1.1", 2, {3: "refund"}))
    scored(client, session("long", "1.1", 1, {2: "search", 4: "refund", 140: "refund"}, calls=140))
    board = {"name": "Releases", "group_by": "release", "panels": ["causes"]}
    sqlite_tenant.http.post("/v1/dashboards", json=board).raise_for_status()
    page = signed_in(sqlite_tenant.key, "/dashboards")
    current = page.locator(".passage.current")

    page.get_by_role("link", name="Releases").click()
    shows(page, re.compile(r"^-50(\.0)? pts"))
    expect(page.locator(".causes tbody tr").first).to_contain_text(re.compile(r"refund.*\+100"))
    page.locator(".causes tbody a").first.click()
    expect(page.locator(".session-grid tbody a")).to_have_text(
        [tried_id("long"), tried_id("short")]
    )
    page.get_by_role("link", name="long").click()
    expect(current.locator(".finding")).to_have_text(f"toolsrefund{MARKUP} at 4")
    expect(current).to_contain_text("step 4")
    expect(current).to_be_in_viewport()

    page.keyboard.press("n")  # The cause's next step is not yet on the page.
    shows(page, "Finding 2 of 2 (tools: refund)")
    expect(current.filter(has_text="step 140")).to_be_in_viewport()
    expect(page).to_have_url(re.compile(r"cause=tools%3Arefund&step=140$"))
    press(page, "Raw events")
    page.get_by_role("button", name="not passed 3 findings").click()
    shows(page, "Finding 1 of 3")
    expect(current.filter(has_text="step 2")).to_be_in_viewport()
    page.keyboard.press("p")
    shows(page, "Finding 3 of 3")

    page.goto("/evals/new?of=tools")
    press(page, "Run")
    shows(page, "Causes in the 4 sessions that it scored")
    expect(page.locator(".finding", has_text="Step 140")).to_contain_text("tool refund, failed")
