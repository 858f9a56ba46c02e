import re
from datetime import UTC, datetime, timedelta

from playwright.sync_api import expect

from tests.support.common import an_eval, document, event, scored
from tests.support.pages import MARKUP, add_filter, choose, press, shows

MAY = datetime(2025, 5, 1, 12, tzinfo=UTC)
LONG = "long-" + "x" * 200
WAIT = "EvalResult(metrics={'wait': Metric(session.attributes['wait'], 's')})"


def session(name, day, **attributes):
    ended = event("agent_end", (MAY + timedelta(days=day)).isoformat())
    return document(name, ended, attributes=attributes)


def seed(client):
    """Adds four old sessions, with a gap in time, a new version and an eval that always fails."""
    client.deploy(an_eval("wait", WAIT, result="metric"))
    client.deploy(an_eval("nearly", "EvalResult(score=Score(0.79996))"))
    quick = "EvalResult(assertions={'quick': session.attributes['wait'] < 10})"
    client.deploy(an_eval("quick", quick, result="assertion"))
    client.deploy(an_eval("broken", "EvalResult(score=Score(session.attributes['none']))"))
    scored(client, session("first", 0, wait=1, release="1.9"))
    scored(client, session("second", 1, wait=3, release="1.9"))
    client.deploy(an_eval("wait", WAIT + " ", "2", result="metric"))
    scored(client, session("slow", 8, wait=999.7, release=MARKUP))
    scored(client, session(LONG, 9, wait=2))


def counts(page, words):
    expect(page.locator(".session-grid").get_by_role("status")).to_have_text(words)


def test_the_grid_finds_sorts_and_keeps_its_place(signed_in, sqlite_tenant):
    client = sqlite_tenant.client
    page = signed_in(sqlite_tenant.key, "/sessions")
    shows(page, "Waiting for the first session")
    list(client.submit_all(session(f"plain-{n}", -1 - n) for n in range(70)))
    seed(client)
    tie = {"session_id": LONG, "name": "thumb"}
    client.add_feedback([tie | {"value": each, "author": str(each)} for each in (True, False)])

    page.goto("/sessions?failed=brokn")
    shows(page, "No eval or score is called 'brokn'; did you mean 'broken'?")
    press(page, "Remove Failed to run: brokn")
    counts(page, "74 sessions")
    rows = page.locator("tbody tr")
    expect(rows.first).to_contain_text("broken failed")
    expect(rows.first).to_contain_text("nearly 0.79996")
    expect(rows.first).to_contain_text("feedback.thumb no verdict, 2 authors differ")
    for width in 390, 1280:
        page.set_viewport_size({"width": width, "height": 720})
        page.wait_for_function("width => innerWidth === width", arg=width)
        assert page.locator(".scroll").evaluate("box => box.scrollWidth <= box.clientWidth")
    choose(page, "Order", "wait, highest first")
    expect(rows.first.locator(".sorted")).to_have_text("999.7 s")
    expect(rows.first).to_contain_text(MARKUP)

    press(page, "Next")
    shows(page, "51 to 74 of 74")
    page.wait_for_function("scrollY === 0")
    rows.last.scroll_into_view_if_needed()
    top = page.evaluate("scrollY")
    assert top > 0
    page.get_by_role("link", name="plain-69").click()
    expect(page).to_have_url(re.compile("plain-69"))
    scored(client, session("newcomer", 10, wait=5))
    page.go_back()
    shows(page, "51 to 74 of 74")
    page.wait_for_function("top => Math.abs(scrollY - top) < 40", arg=top)
    press(page, "Show 1 more that arrived since")
    counts(page, "75 sessions")

    page.get_by_label("Search by part of an id").fill("AIN-6")
    counts(page, "11 sessions")
    page.get_by_label("Search by part of an id").fill("")
    choose(page, "Ended", "Range of dates")
    shows(page, "No session matches")
    expect(page.get_by_label("From (UTC)")).to_have_value(re.compile("T00:00$"))
    expect(page.get_by_label("To (UTC)")).to_have_value(re.compile("T23:59$"))
    page.get_by_label("From (UTC)").fill("2025-05-02T12:00")
    counts(page, "4 sessions")
    add_filter(page, "Score range")
    choose(page, "Score", "wait (s)")
    page.get_by_label("At least").fill("3")
    page.get_by_label("At most").fill("2")
    page.keyboard.press("Enter")
    shows(page, "The lower bound is above the upper one.")
    page.get_by_label("At most").fill("")
    page.keyboard.press("Enter")
    counts(page, "3 sessions")
    add_filter(page, "Attribute")
    choose(page, "Attribute", "release")
    choose(page, "Value", MARKUP)
    press(page, "Add")
    counts(page, "1 session")
    add_filter(page, "Not passed")
    press(page, "Add")
    expect(page).to_have_url(re.compile("not_passed="))
    page.reload()
    chips = [f"release: {MARKUP}", "wait (s) ≥ 3", "Not passed: any eval"]
    expect(page.locator(".chip > span")).to_have_text(chips)
    expect(rows).to_contain_text(["slow"])


def test_a_dashboards_figures_are_honest_and_lead_to_their_sessions(signed_in, sqlite_tenant):
    seed(sqlite_tenant.client)
    view = {"name": "Ops", "group_by": "release", "thresholds": {"wait": {"green": 2, "amber": 5}}}
    saved = sqlite_tenant.http.post("/v1/dashboards", json=view).json()
    page = signed_in(sqlite_tenant.key, f"/dashboards/{saved['dashboard_id']}")
    shows(page, "No evaluated session ended in this window")
    choose(page, "Ended", "Range of dates")
    page.get_by_label("From (UTC)").fill("2025-04-01T00:00")
    page.get_by_label("To (UTC)").fill("2025-05-31T23:59")
    shows(page, "2025-04-01 00:00 to 2025-05-31 23:59 UTC")
    expect(page.locator(".score-card")).to_have_text(
        [
            re.compile("broken.*No result.*4 failed to run"),
            re.compile("nearly.*fair.*0.79996"),
            re.compile("quick.*75%.*3 of 4 passed.*Good ≥ 80%"),
            re.compile("wait.*poor.*251.4 s.*Good ≤ 2 s, fair ≤ 5 s.*changed to 2"),
        ]
    )
    expect(page.locator(".count-tile", has_text="With a failed run")).to_contain_text("4")
    groups = page.locator(".side-by-side tbody tr")
    expect(groups).to_contain_text([MARKUP, "1.9", "No release"])
    expect(groups.nth(1)).to_contain_text("2 failed to run")
    expect(page.get_by_text("median 2.5 s")).to_have_count(0)
    press(page, "Show medians")
    shows(page, "median 2.5 s")

    chart = page.get_by_role("img", name="wait over time")
    expect(chart).to_contain_text("version 2")
    expect(chart).to_contain_text("Apr")
    line = chart.locator("path[stroke='var(--series-1)'][fill='none']")
    assert line.get_attribute("d").count("M") == 2
    light = line.evaluate("line => getComputedStyle(line).stroke")
    press(page, "Switch between light and dark")
    expect(line).not_to_have_css("stroke", light)
    page.set_viewport_size({"width": 390, "height": 800})
    page.wait_for_function("document.documentElement.scrollWidth <= innerWidth")

    for link in groups.last.get_by_role("link").first, page.get_by_text("1 not passed").first:
        assert '"text":"1 session"' in page.request.get(link.get_attribute("href")).text()
    chart.scroll_into_view_if_needed()
    dot = chart.locator("path[fill='var(--series-1)']").nth(2)
    dot.hover(force=True)
    expect(chart).to_contain_text("999.7 s over 1 session")
    dot.click(force=True)
    counts(page, "1 session")
    expect(page.locator("tbody tr")).to_contain_text(["slow"])
    page.mouse.move(0, 0)  # Over the chart, it would compete with the keys for the tooltip.
    page.go_back()
    shows(page, "2025-04-01 00:00 to 2025-05-31 23:59 UTC")

    expect(chart).to_contain_text("version 2")
    chart.press("End")
    chart.press("ArrowLeft")
    expect(chart).to_contain_text("999.7 s over 1 session")
    expect(page.locator("[aria-live=polite].sr-only")).to_contain_text("999.7 s over 1 session")
    chart.press("Enter")
    expect(page.locator("tbody tr")).to_contain_text(["slow"])


def test_a_dashboards_form_loses_nobodys_work(signed_in, sqlite_tenant):
    http, client = sqlite_tenant.http, sqlite_tenant.client
    client.deploy(an_eval("ok", "EvalResult(assertions={'ok': True})", result="assertion"))
    page = signed_in(sqlite_tenant.key, "/dashboards")
    page.get_by_role("button", name="New dashboard").dblclick()
    name = page.get_by_label("Name")
    name.fill("  ")
    page.keyboard.press("Enter")
    shows(page, "A dashboard needs a name.")
    name.fill("Mine")
    page.mouse.click(5, 300)
    choose(page, "Set thresholds for", "ok (passed or not)")
    page.get_by_label("Good from").fill("99.5")
    page.get_by_label("Fair from").fill("900")
    press(page, "Save")
    shows(page, "must lie between 0 and 100%.")
    page.get_by_label("Fair from").fill("90")
    page.get_by_role("button", name="Save").dblclick()
    expect(page.get_by_role("heading", name="Mine")).to_be_visible()
    [saved] = http.get("/v1/dashboards").json()["dashboards"]
    levels = {"green": 0.995, "amber": 0.9, "better": "higher", "kind": "assertion"}
    assert saved["thresholds"] == {"ok": levels}

    address = f"/v1/dashboards/{saved['dashboard_id']}"
    press(page, "Edit")
    name.fill("Renamed")
    http.put(address, json=saved | {"window_hours": 1, "agent_id": "theirs"})
    shows(page, "Agent: theirs")
    name.press("Enter")
    shows(page, "Someone has changed its filters, window since you opened this form")
    assert http.get(address).json()["name"] == "Mine"
    press(page, "Save my changes on top of theirs")
    expect(page.get_by_role("heading", name="Renamed")).to_be_visible()
    merged = http.get(address).json()
    assert [merged[each] for each in ("window_hours", "agent_id")] == [1, "theirs"]
    assert merged["thresholds"] == {"ok": levels}

    expect(page.get_by_role("dialog")).to_have_count(0)
    press(page, "Edit")
    name.fill("Rescued")
    http.delete(address)
    shows(page, "Renamed has been deleted")
    press(page, "Save")
    press(page, "Save it as a new dashboard")
    expect(page.get_by_role("heading", name="Rescued")).to_be_visible()


def test_paired_releases_lead_to_the_tasks_that_moved(signed_in, sqlite_tenant):
    client = sqlite_tenant.client
    code = "EvalResult(assertions={'ok': session.attributes['release'] == '1'})"
    for release in "12":
        client.deploy(an_eval("ok", code, release, result="assertion"))
        for task in MARKUP, "b", "c", "d":
            scored(client, session(f"{release}-{task[0]}", 0, release=release, task=task))
    view = {"name": "Tasks", "group_by": "release"}
    saved = sqlite_tenant.http.post("/v1/dashboards", json=view).json()
    path = f"/dashboards/{saved['dashboard_id']}?from=2025-04-01T00:00:00Z"
    page = signed_in(sqlite_tenant.key, path)
    shows(page, "scored by different versions of ok (1, 2)")
    choose(page, "Pair tasks", "By task")
    newest = page.locator(".side-by-side tbody tr").first
    expect(newest).to_contain_text(re.compile("newest.*against 1.*-100 pts.*4 worse"))
    newest.get_by_role("button", name="All").click()
    page.get_by_role("dialog").get_by_role("link", name=MARKUP).click()
    counts(page, "2 sessions")
