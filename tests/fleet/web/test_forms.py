"""Forms act on what they show, and lose nothing to a colleague, a restart or a lost connection."""

import re
from datetime import UTC, datetime

import httpx
from playwright.sync_api import expect

from tests.support.commands import Process
from tests.support.common import an_eval, document, event, scored
from tests.support.pages import add_filter, choose, closes, connected, press, shows, write_code
from tests.support.proxy import Proxy

LOST_CONNECTIONS = "WebSocket|net::ERR_|status of 400"
STORED = "JSON.stringify([{...localStorage}, {...sessionStorage}])"


def type_in(page, label, text):
    """Types without pressing Enter."""
    control = page.get_by_role("dialog").last.get_by_label(label, exact=True).last
    control.click()
    control.fill(text)


def leave_the_field(page):
    page.get_by_role("dialog").last.get_by_role("heading").click()


def make_the_key(page):
    """Unlike `press`, this does not wait for a connection."""
    page.get_by_role("button", name="Make the key").click()


def test_every_form_outlives_a_restart_and_a_colleagues_change(
    signed_in, tmp_path, shared_receiver
):
    def tab(path):
        page = keys.context.new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.goto(path)
        return page

    def saved(path):
        return http.get(path).raise_for_status().json()

    env, faults = {"EVALFLEET_DESTINATION_HOSTS": shared_receiver.host}, []
    hook = {"name": "hook", "kind": "webhook", "url": f"http://{shared_receiver.host}/first"}
    rule = {"name": "low", "key": "check", "below": 0.8}
    with Proxy("") as proxy, httpx.Client(base_url=proxy.url, timeout=120) as http:
        with Process(tmp_path, "--jails", "1", env=env) as server, server.client() as client:
            proxy.target, http.headers["authorization"] = (
                server.started["http"],
                f"Bearer {server.key}",
            )
            client.deploy(an_eval())
            client.deploy(an_eval("other"))
            now = datetime.now(UTC).isoformat()
            scored(client, document("s1", event("tool_use", now, tool_name="search")))
            for name in "hook", "second":
                http.post("/v1/destinations", json=hook | {"name": name}).raise_for_status()
            http.post("/v1/alerts", json=rule).raise_for_status()
            board = http.post("/v1/dashboards", json={"name": "Ops"}).json()
            board_path = f"/dashboards/{board['dashboard_id']}"

            keys = signed_in(server.key, "/keys", proxy.url, LOST_CONNECTIONS)
            press(keys, "New key")
            keys.get_by_role("checkbox", name="events:read").click()

            dashboard = tab(board_path)
            press(dashboard, "Edit")
            type_in(dashboard, "Featured keys (none: all)", "check")
            leave_the_field(dashboard)
            choose(dashboard, "Set thresholds for", "check (0 to 1)")
            type_in(dashboard, "Good from", "0.9")
            add_filter(dashboard, "Not passed")
            type_in(dashboard, "Eval", "check")
            press(dashboard, "Add")
            shows(dashboard, "Not passed: check")

            alert = tab("/alerts")
            alert.locator("tr", has_text="low").get_by_role("button", name="Edit").click()
            add_filter(alert, "Environment")
            type_in(alert, "Environment", "staging")
            press(alert, "Add")
            shows(alert, "Environment: staging")

            destination = tab("/alerts")
            destination.locator("tr", has_text="second").get_by_role("button", name="Edit").click()
            choose_one_of_many(destination, "Besides alerts, send", "run.not_passed")
            type_in(destination, "URL", f"{hook['url']}/t0ken")

            edit = tab("/evals/check")
            press(edit, "Edit")
            type_in(edit, "Name", "Mine")

            backfill = tab("/evals")
            press(backfill, "Score past sessions")
            choose(backfill, "Ended", "Range of dates")
            type_in(backfill, "From (UTC)", "2020-01-02T03:04")
            add_filter(backfill, "Agent")
            type_in(backfill, "Agent", "nobody")

            recipe = tab("/evals/new?recipe=call_budget")
            type_in(recipe, "Tool", "typed_tool")
            recipe.wait_for_load_state("networkidle")  # Its editor fetches a grammar late.

            theirs = {"featured_keys": ["other"], "not_passed": ["other"]}
            http.put(f"/v1{board_path}", json=board | theirs).raise_for_status()
            theirs = {"destinations": ["hook"], "window_minutes": 7}
            http.put("/v1/alerts/low", json=rule | theirs).raise_for_status()
            theirs = {"name": "second", "url": f"{hook['url']}/theirs"}
            http.put("/v1/destinations/second", json=hook | theirs).raise_for_status()
            client.update_eval("check", labels=["theirs"])

        type_in(keys, "Name", "Typed in the dark")
        make_the_key(keys)
        type_in(alert, "Tell", "second")
        # This runs after the page has stored its forms, and before the next one takes them.
        destination.add_init_script(f"window.kept = {STORED}")

        with Process(tmp_path, "--jails", "1", env=env) as server, server.client() as client:
            proxy.target = server.started["http"]
            shows(keys, "The connection was lost when you last pressed a button.")
            for page in dashboard, alert, destination, edit, backfill, recipe:
                page.wait_for_function(
                    "performance.getEntriesByType('navigation')[0].type === 'reload'"
                )
                # The drop below hits every tab, and one that is still loading would stay broken.
                expect(page.locator(".dialog-card").first).to_be_visible()
            recipe.wait_for_load_state("networkidle")
            expect(keys.get_by_label("Name")).to_have_value("Typed in the dark")
            with proxy.dropped():
                type_in(keys, "Name", "Typed in a drop")
                make_the_key(keys)
            shows(keys, "This is the secret of Typed in a drop")
            [made] = client.list_keys()
            assert list(made.permissions) == ["events:read"]

            for page in dashboard, alert:
                press(page, "Save")
                press(page, "Save my changes on top of theirs")
                closes(page)
            merged = saved(f"/v1{board_path}")
            assert merged["featured_keys"] == merged["not_passed"] == ["other", "check"]
            assert merged["thresholds"]["check"]["green"] == 0.9
            merged = client.get_alert("low").rule
            assert list(merged.destinations) == ["hook", "second"]
            assert (merged.window_minutes, list(merged.environments)) == (7, ["staging"])

            kept = destination.evaluate("window.kept")
            assert "run.not_passed" in kept and "t0ken" not in kept
            expect(destination.get_by_label("URL")).to_have_value("")
            type_in(destination, "URL", hook["url"])
            press(destination, "Save")
            shows(destination, "Someone else has changed this destination")
            assert saved("/v1/destinations/second")["events"] == []
            press(destination, "Save")
            closes(destination)
            assert saved("/v1/destinations/second")["events"] == ["run.not_passed"]

            press(edit, "Save")
            shows(edit, "has the labels “theirs”")
            press(edit, "Save")
            closes(edit)
            live = client.get_eval("check").eval
            assert (live.name, list(live.labels)) == ("Mine", ["theirs"])

            press(backfill, "Add")
            shows(backfill, "Agent: nobody")
            shows(backfill, "2020-01-02 03:04 to")

            expect(recipe.get_by_role("dialog").get_by_role("status")).to_contain_text("typed_tool")
            assert faults == [row for row in server.log() if row["level"] == "error"] == []
            keys.context.close()


def test_a_click_counts_although_the_page_is_drawn_anew_under_it(signed_in, sqlite_tenant):
    rule = {"name": "low", "key": "check", "below": 0.8}
    sqlite_tenant.client.deploy(an_eval())
    sqlite_tenant.http.post("/v1/alerts", json=rule).raise_for_status()
    page = signed_in(sqlite_tenant.key, "/alerts")
    shows(page, "too few sessions")  # Its first check moves the buttons.
    page.evaluate("heard = ''; void socket.io.on('packet', (got) => heard += JSON.stringify(got))")
    page.get_by_role("button", name="History").hover()
    page.mouse.down()
    for below in 0.876, 0.987:
        sqlite_tenant.http.put("/v1/alerts/low", json=rule | {"below": below}).raise_for_status()
        page.wait_for_function("text => heard.includes(text)", arg=f"below {below}")
    page.mouse.up()
    shows(page, "The history of low")
    shows(page, "below 0.987")


def choose_one_of_many(page, label, option):
    page.get_by_label(label).last.click()
    page.get_by_role("option", name=option).click()
    leave_the_field(page)


def test_a_draft_is_shown_to_no_other_key_and_goes_at_sign_out(signed_in, sqlite_tenant):
    def sign_in(key):
        page.goto("/sign-in?next=/evals/new")
        page.get_by_label("Key").fill(key)
        page.keyboard.press("Enter")
        connected(page)

    page = signed_in(sqlite_tenant.key, "/evals/new")
    write_code(page, "'my secret plan'")
    page.wait_for_function(f"{STORED}.includes('secret plan')")
    sign_in(sqlite_tenant.key_with("evals:write", "events:read", "evaluations:read"))
    assert "secret plan" not in page.evaluate(STORED) + page.content()

    write_code(page, "'another secret plan'")
    page.wait_for_function(f"{STORED}.includes('secret plan')")
    press(page, "Sign out")
    press(page, "Stay signed in")
    closes(page)
    assert "secret plan" in page.evaluate(STORED)
    press(page, "Sign out")
    press(page, "Discard and sign out")
    expect(page).to_have_url(re.compile("/sign-in"))
    expect(page.get_by_role("heading", name="Sign in")).to_be_visible()
    assert "secret plan" not in page.evaluate(STORED)
