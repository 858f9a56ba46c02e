import re
import threading
import tomllib
import zipfile
from datetime import UTC, datetime, timedelta

from playwright.sync_api import expect

from examples import synthetic
from tests.support.commands import Process
from tests.support.common import ONE, an_eval, cli, document, event, eventually, scored
from tests.support.held_out import tried
from tests.support.pages import code_editor, press, shows, tells, write_code
from tests.support.proxy import Proxy
from tests.support.scripted import Scripted, says

HALF = "EvalResult(score=Score(0.5))"
LOST_CONNECTIONS = "WebSocket|net::ERR_|status of 400"


def field(page, label):
    return page.get_by_label(label, exact=True)


def choose(page, label, option):
    page.get_by_label(label, exact=True).click()
    page.get_by_role("option", name=option, exact=True).click()
    expect(page.get_by_role("option")).to_have_count(0)


def notice(page):
    return page.locator(".draft-keeper")


def test_typing_survives_a_slow_model_a_restart_and_a_network_drop(signed_in, tmp_path):
    may_answer = threading.Event()
    answer = {"recipe": None, "code": HALF, "measures_it": True}

    def model(_):
        may_answer.wait()
        return says(answer)

    def while_the_model_thinks(button, typed):
        may_answer.clear()
        asked = len(stub.requests)
        press(page, button)
        eventually(lambda: len(stub.requests) > asked)
        expect(page.get_by_role("button", name=button, exact=True)).to_be_disabled()
        code_editor(page).click()
        page.keyboard.press("Control+End")
        page.keyboard.type(typed)
        may_answer.set()

    with Scripted(model) as stub, Proxy("") as proxy:
        env = {"EVALFLEET_MODEL_URL": stub.url, "EVALFLEET_MODEL_NAME": "scripted"}
        with Process(tmp_path, "--jails", "1", env=env) as server:
            proxy.target = server.started["http"]
            page = signed_in(server.key, "/evals/new", proxy.url, LOST_CONNECTIONS)
            field(page, "Key").fill("budget")
            write_code(page, "EvalResult(score=Score(1 / 0))")
            while_the_model_thinks("Fix", " # mine")
            expect(page.get_by_role("dialog")).to_contain_text("+EvalResult(score=Score(0.5))")
            page.keyboard.type(" too")
            press(page, "Accept")
            expect(page.get_by_role("dialog")).to_contain_text("looked at again")
            expect(code_editor(page)).to_have_text("EvalResult(score=Score(1 / 0)) # mine too")
            press(page, "Dismiss")

            field(page, "Describe what to check").fill("is it any good")
            while_the_model_thinks("Draft", "!")
            expect(page.get_by_role("dialog")).to_contain_text("You have typed since")
            answer["code"] = "as a language model, I"
            press(page, "Draft")
            shows(page, "The draft did not pass the check, so nothing was replaced")
            expect(page.get_by_role("dialog")).to_have_count(0)
            press(page, "Fix")
            shows(page, "The model could not help: its code did not pass the check.")
            expect(code_editor(page)).to_contain_text("# mine too!")

        write_code(page, "EvalResult(score=Score(int(session.event_count <= )))")
        for _ in range(3):
            page.keyboard.press("ArrowLeft")
        with Process(tmp_path, "--jails", "1") as server, server.client() as client:
            proxy.target = server.started["http"]
            shows(page, "Your draft is as you left it.")
            shows(page, "Code, line 1:")
            page.keyboard.type("1")
            shows(page, "No problems.")
            connection = page.evaluate("socket.id")
            with proxy.dropped():
                page.keyboard.type("5")
                field(page, "Name").fill("Typed in the dark")
            page.wait_for_function("old => socket.id !== old", arg=connection)
            press(page, "Deploy budget@1.0.0")
            expect(page).to_have_url(re.compile("/evals/budget$"))
            stored = client.get_eval("budget").eval
            assert stored.code == "EvalResult(score=Score(int(session.event_count <= 15)))"
            assert stored.name == "Typed in the dark"
            assert page.evaluate("localStorage.length") == 0
            assert [row for row in server.log() if row["level"] == "error"] == []
            page.close()


def test_drafts_keep_an_authors_work_and_never_deploy_over_a_colleagues(signed_in, sqlite_tenant):
    client, own = sqlite_tenant.client, "session.event_count > 2"
    list(client.submit_all(synthetic.recent(3, timedelta(hours=1))))
    client.deploy(an_eval(name="Mine", labels=["x"], condition=own, timeout_seconds=7, sample=0.5))
    page = signed_in(sqlite_tenant.key, "/evals/new?of=check")
    page.get_by_label("Sessions: those").fill("synthetic-0002")
    field(page, "Describe what to check").fill("The session ends in success")
    page.keyboard.press("Enter")
    expect(code_editor(page)).to_contain_text('assertions={"check":')
    shows(page, "demands both")
    expect(page.get_by_role("group", name="Condition")).to_contain_text(own)
    kept = {"Name": "Mine", "Key": "check", "Version": "2", "Labels": "x", "Timeout (s)": "7"}
    for label, value in (kept | {"Sample (%)": "50"}).items():
        expect(field(page, label)).to_have_value(value)
    shows(page, "No problems.")
    press(page, "Show changes")
    expect(page.get_by_role("dialog")).to_contain_text(f"-{ONE}")
    press(page, "Close")
    press(page, "Undo")
    expect(code_editor(page)).to_have_text(ONE)

    write_code(page, HALF)
    press(page, "Start over")
    expect(code_editor(page)).to_have_text(ONE)
    expect(page.locator(".q-chip")).to_contain_text(["synthetic-0002"])
    press(page, "Undo")
    expect(code_editor(page)).to_have_text(HALF)

    # A second tab begins with the live version, and each keeps a draft of its own.
    other = page.context.new_page()
    other.goto("/evals/new?of=check")
    expect(notice(other)).to_contain_text("This browser has a draft")
    expect(code_editor(other)).to_have_text(ONE)
    write_code(other, "EvalResult(score=Score(0.25))")
    field(other, "Sample (%)").fill("")
    press(other, "Deploy check@2")
    expect(other).to_have_url(re.compile("/evals/check$"))
    assert not client.get_eval("check").eval.HasField("sample")
    other.close()
    page.reload()
    expect(code_editor(page)).to_have_text(HALF)

    page.goto("/evals/new?of=check")
    expect(code_editor(page)).to_contain_text("0.25")
    expect(notice(page)).to_contain_text("begun from version 1; the current one is 2")
    press(page, "Restore")
    press(page, "Deploy check@2")
    expect(page.get_by_role("dialog")).to_contain_text("the current version is 2")
    expect(page.get_by_role("dialog")).to_contain_text("-EvalResult(score=Score(0.25))")
    assert client.get_eval("check").eval.version == "2"
    press(page, "Replace it with 3")
    expect(page).to_have_url(re.compile("/evals/check$"))
    assert client.get_eval("check").eval.code == HALF


def test_from_a_recipe_through_the_editor_to_a_file_with_tests(signed_in, sqlite_tenant, tmp_path):
    client = sqlite_tenant.client
    call = event("tool_use", tool_name="look_up", input={"city": "Oslo"})
    sessions = document("../a", call), document("b", call, call), document("c")
    list(client.submit_all(map(tried, sessions)))
    client.deploy(an_eval("tool_calls_ok"))
    page = signed_in(sqlite_tenant.key, "/recipes")
    page.get_by_label("Search recipes").fill("never call")
    expect(page.get_by_role("button", name="Call budget")).to_have_count(0)
    page.get_by_role("button", name="Forbidden tool").click()
    dialog = page.get_by_role("dialog")
    expect(dialog.locator(".outcome")).to_contain_text("look_up")
    field(page, "Limit").fill("few")
    page.keyboard.press("Enter")
    expect(dialog.get_by_role("alert")).to_have_text("Limit should be a number.")
    field(page, "Limit").fill("1")
    page.keyboard.press("Enter")
    expect(code_editor(page)).to_contain_text("look_up")
    press(page, "Run")
    shows(page, "3 shown")
    with page.expect_download() as download:
        press(page, "Download")
    zipfile.ZipFile(download.value.path()).extractall(tmp_path)
    [file] = tmp_path.glob("*.toml")
    expected = sorted(test["expect"] for test in tomllib.loads(file.read_text())["tests"])
    assert expected == [False, True, True]
    assert cli("test", file).returncode == 0

    press(page, "Examples")
    page.get_by_text("At most 20 tool calls").click()
    expect(field(page, "Key")).to_have_value("tool_calls_ok_2")
    field(page, "Describe what to check").fill("tool calls should be few and polite")
    press(page, "Draft")
    shows(page, "Fill in a recipe instead")
    press(page, "Call budget")
    shows(page, "Counts the calls of some tools")
    press(page, "Cancel")
    expect(dialog).to_have_count(0)

    # While CodeMirror works out its list again, it shows the old one and takes no click on it.
    completions = page.locator(".cm-tooltip-autocomplete:not(.cm-tooltip-autocomplete-disabled)")
    for typed, offered in (
        ("session.final_r", "final_reply"),
        ("[c for c in session.tool_calls if c.argu", "arguments"),
        ('[c for c in session.tool_calls if c.arguments.get("c', "city"),
        ('[c for c in session.tool_calls if c.name == "l', "look_up"),
    ):
        write_code(page, typed)
        page.keyboard.press("Control+Space")
        completions.get_by_role("option", name=offered).first.click()
        expect(code_editor(page)).to_contain_text(re.compile(f"{offered}$"))

    choose(page, "Result", "score")
    choose(page, "Language", "function")
    write_code(page, "def evaluate(session):\n    return session.count('quite_unheard_of') * 0.0")
    expect(page.locator(".mark-warning")).to_contain_text("quite_unheard_of")
    press(page, "Fix")
    shows(page, "No repair is known")
    field(page, "Sample (%)").fill("0")
    shows(page, "The sample must be a percentage above 0 and at most 100.")

    colour = "editor => getComputedStyle(editor).color"
    light = code_editor(page).evaluate(colour)
    press(page, "Switch between light and dark")
    expect(code_editor(page)).not_to_have_css("color", light)


def test_an_evals_pages_follow_a_backfill_link_their_counts_and_refuse_when_stale(
    signed_in, sqlite_tenant
):
    client, long_ago = sqlite_tenant.client, datetime.now(UTC) - timedelta(days=400)
    ends = [(long_ago + timedelta(days=100 * n)).isoformat() for n in range(3)]
    list(client.submit_all(document(f"s{n}", event("agent_end", ts)) for n, ts in enumerate(ends)))
    client.deploy(an_eval(code="EvalResult(score=Score(1 / int(session.session_id != 's1')))"))
    page = signed_in(sqlite_tenant.key, "/evals/check")
    press(page, "Score past sessions")
    choose(page, "Ended", "Range of dates")
    field(page, "From (UTC)").fill(ends[1][:16])
    shows(page, "2 of the 2 sessions")
    press(page, "Score them")
    shows(page, "1 of 2 scored, 1 failed. Done.")
    press(page, "Close")
    expect(page.locator(".run-counts .figure")).to_have_text(["1", "0", "1", "0"])
    links = {
        session: page.get_by_role("link", name=title).get_attribute("href")
        for title, session in (("Scored", "s2"), ("Failed runs", "s1"))
    }

    client.deploy(an_eval(version="2"))
    with tells(page, "so nothing was done; its version 2 is now enabled"):
        press(page, "Disable")
    shows(page, "check@2")
    assert client.get_eval("check").enabled

    press(page, "Edit")
    field(page, "Share of sessions to score, in %").fill("7")
    client.update_eval("check", name="Theirs")
    page.keyboard.press("Enter")
    expect(page.get_by_role("dialog")).to_contain_text("It is named “Theirs”")
    assert not client.get_eval("check").eval.HasField("sample")
    press(page, "Save")
    shows(page, "7% of sessions")
    stored = client.get_eval("check").eval
    assert (stored.name, stored.sample) == ("Theirs", 0.07)

    page.goto("/evals")
    in_the_list = page.get_by_role("link", name="1 of 2 failed (50%)").get_attribute("href")
    for session, link in *links.items(), ("s1", in_the_list):
        listed = page.request.get(link).text()
        assert set(re.findall(r"/sessions/(s\d)", listed)) == {session}, link

    reader = signed_in(sqlite_tenant.key_with("evaluations:read"), "/recipes")
    reader.get_by_role("button", name="Call budget").click()
    with reader.expect_download() as download:
        press(reader, "Download")
    assert "count <= 20" in tomllib.loads(download.value.path().read_text())["code"]
    seen = reader.request.get("/evals/check").text()
    assert "Failed runs" in seen
    assert not re.search("New version|[Ss]core past sessions|/sessions[?/]", seen)


def test_the_code_follows_a_changed_key_and_that_can_be_undone(signed_in, sqlite_tenant):
    page = signed_in(sqlite_tenant.key, "/evals/new")
    field(page, "Describe what to check").fill("The session ends in success")
    press(page, "Draft")
    expect(code_editor(page)).to_contain_text("assertions={")
    for key in "first", "second":
        field(page, "Key").fill(key)
        expect(code_editor(page)).to_contain_text(f'assertions={{"{key}":')
    press(page, "Undo")
    shows(page, "this eval has the key")
    expect(page.get_by_role("button", name="Deploy", exact=True)).to_be_disabled()
    press(page, "Redo")
    press(page, "Deploy second@1.0.0")
    expect(page).to_have_url(re.compile("/evals/second$"))
    ended = document("s1", event("agent_end", outcome="success"))
    assert scored(sqlite_tenant.client, ended)["second"].status == "succeeded"


def test_an_evals_page_shows_its_timeout_its_sample_and_its_labels(signed_in, sqlite_tenant):
    client, ended = sqlite_tenant.client, datetime.now(UTC).isoformat()
    list(client.submit_all(document(f"s{n}", event("agent_end", ended)) for n in range(2)))
    client.deploy(an_eval(labels=["stale"]))
    client.deploy(an_eval(version="2", labels=["stale"], timeout_seconds=7, sample=0.0001))
    client.update_eval("check", labels=[])
    page = signed_in(sqlite_tenant.key, "/evals/check")
    press(page, "Diff")
    expect(page.get_by_role("dialog")).to_contain_text(re.compile(r"Timeout.*-30\s*\+7", re.S))
    press(page, "Close")
    press(page, "Roll back")
    expect(page.get_by_text("check@1", exact=True)).to_be_visible()
    expect(page.get_by_text("stale", exact=True)).to_have_count(0)
    press(page, "Score past sessions")
    shows(page, "The sample of check is 0.01%, which leaves out 2 sessions.")
    page.get_by_text("Also those outside the sample").click()
    shows(page, "2 of the 2 sessions")
    press(page, "Score them")
    shows(page, "2 of 2 scored. Done.")
