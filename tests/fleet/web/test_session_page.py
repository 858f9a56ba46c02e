import json
import re

import pytest
from playwright.sync_api import expect

from fleet.results.conversation.times import duration
from fleet.results.links import session_path
from fleet.web.session.long_text import first_shown
from fleet.web.session.moving import next_among, next_match
from tests.support.common import an_eval, document, event, flat, scored
from tests.support.pages import MARKUP, press, shows
from tests.support.span_reading import agent, chat, tool
from tests.support.span_reading import session as traced
from tests.support.trace_writers import span

HOSTILE = f"{MARKUP} ![x](http://pictures.invalid/x.png) </script>`${{1}}`"
SPEECH = "\n".join(f"Line {n} of a long reply, with “quotes” in it." for n in range(60))
MARK_IN_SIGHT = """(text) => [...CSS.highlights.get("match") ?? []].some((range) => {
    const {top, bottom} = range.getBoundingClientRect();
    return String(range) === text && top > 0 && bottom < innerHeight;
})"""


def figure(page, name):
    return page.locator(".session-figures > div", has_text=name)


def send(tenant, *events):
    assert tenant.http.post("/v1/events", json=events).is_success


def test_a_session_reads_as_a_conversation_in_which_markup_is_text(signed_in, sqlite_tenant):
    client, helper = sqlite_tenant.client, {"agent_id": MARKUP}
    client.deploy(an_eval("told", f"EvalResult(Score(1, description={'Means ' + MARKUP!r}))"))
    client.deploy(an_eval("broken", "EvalResult(score=Score(1 / 0))"))
    output = "start " + "filler " * 9000 + "needle " + "filler " * 300 + "finish"
    events = [
        event("agent_start", goal=HOSTILE),
        event("model_response", content=SPEECH, input_tokens=1200, stop_reason="length"),
        event("tool_use", tool_name=MARKUP, input=json.dumps({MARKUP: "a\nb\x00\ud83d"})),
        event("tool_result", tool_name=MARKUP, output=output, duration_ms=1500),
        event("agent_start", goal="Look it up", parent_id="agent") | helper,
        event("tool_result", tool_name="find", error=HOSTILE) | helper,
        event("agent_end", outcome="success") | helper,
        event("agent_end"),
    ]
    scored(client, document("s1", *events, attributes={MARKUP: HOSTILE}))
    page = signed_in(sqlite_tenant.key, "/sessions/s1")
    assert page.locator(".said").all_inner_texts() == [HOSTILE, SPEECH, "Look it up"]
    expect(page.locator(".is-assistant")).to_contain_text("cut off at the token limit1,200 tokens")
    expect(page.locator(".nested")).to_have_count(3)
    expect(page.locator(".nested.failed .is-error")).to_contain_text(HOSTILE)
    expect(page.locator(".attributes")).to_have_text(MARKUP + HOSTILE)
    expect(figure(page, "Outcome")).to_contain_text("not recorded")
    expect(figure(page, "Output tokens")).to_contain_text("not recorded")
    expect(page.locator(".scores")).to_contain_text("1 run failed")
    expect(page.locator(".scores .result").first).to_contain_text("ZeroDivisionError")
    shows(page, f"Means {MARKUP}")

    call = page.locator(".is-tool").first
    expect(call).to_contain_text("1.5 s")
    assert call.locator(".code").first.inner_text() == f"{MARKUP}:\n  a\n  b\ufffd\ufffd"
    call.get_by_role("button", name="Show more").click()
    call.get_by_role("button", name="Show all").click()
    expect(call.locator(".is-result .code")).to_have_text(output)
    call.get_by_role("button", name="Raw").click()
    expect(call.locator(".is-raw")).to_contain_text('"event_type": "tool_use"')
    page.get_by_label("Search this session").fill("NEEDLE")
    page.wait_for_function(MARK_IN_SIGHT, arg="needle")
    press(page, "Raw events")
    expect(page.locator(".passage")).to_have_count(len(events))
    shows(page, "Found in 1 event")
    page.get_by_text("Latest evaluation").click()
    expect(page.locator(".history")).to_contain_text("ZeroDivisionError")
    expect(page.locator("main img, main script")).to_have_count(0)
    page.set_viewport_size({"width": 390, "height": 800})
    page.wait_for_function("document.querySelector('main').scrollWidth <= 390")


def test_a_search_unfolds_every_match_and_parallel_helpers_keep_their_steps(
    signed_in, sqlite_tenant
):
    folded = "".join(f"needle {n}\n" + "filler\n" * 300 for n in range(3))
    spans = [
        span(1, None, (0, 100), agent("lead") | {"session.id": "s1"}),
        span(2, 1, (10, 60), agent("helper")),
        span(3, 1, (11, 90), agent("helper")),
        span(4, 2, (13, 30), chat(["A?"], "A")),
        span(5, 3, (14, 70), chat(["B?"], "B")),
        span(6, 1, (91, 92), tool("find", result=folded)),
    ]
    sqlite_tenant.client.submit(traced(*spans).to_json())
    page = signed_in(sqlite_tenant.key, "/sessions/s1")
    expect(page.locator(".nested .said")).to_have_text(["A?", "A", "B?", "B"])
    page.get_by_label("Search this session").fill("needle")
    for number in range(3):
        shows(page, f"Match {number + 1} of 3")
        expect(page.locator(".current .sought")).to_contain_text(f"needle {number}")
        page.wait_for_function(MARK_IN_SIGHT, arg="needle")
        page.keyboard.press("Enter")
    shows(page, "Match 1 of 3")


def test_a_reader_finds_a_line_and_each_failure_among_20_000_events(signed_in, sqlite_tenant):
    events = [event("tool_result", tool_name="step", output=f"line {n}.") for n in range(20_000)]
    for number in 7000, 19_990:
        events[number]["payload"]["error"] = f"broke at {number}"
    scored(sqlite_tenant.client, document("long", *events))
    sqlite_tenant.client.deploy(an_eval("late"))
    page = signed_in(sqlite_tenant.key_with("events:read", "evaluations:read"), "/sessions/long")
    expect(page.get_by_role("button", name=re.compile("Re-evaluate|Delete"))).to_have_count(0)
    shows(page, re.compile(r"^Deployed after the session arrived\.$"))
    for place, number in (1, 7000), (2, 19_990), (1, 7000):
        press(page, "Next failure")
        expect(page.get_by_text(f"broke at {number}")).to_be_in_viewport()
        shows(page, f"Failure {place} of 2")
    page.get_by_label("Search this session").fill("2345.")
    shows(page, "Match 1 of 2")
    page.keyboard.press("Enter")
    expect(page).to_have_url(re.compile(r"find=2345\.&step=12346$"))
    page.reload()
    expect(page.locator(".current", has_text="line 12345.")).to_be_in_viewport()
    press(page, "Show earlier (12,335 passages)")
    expect(page.locator(".passage")).to_have_count(200)
    expect(page.locator(".passage").first).to_contain_text("line 12235.")
    press(page, "Go to the end")
    expect(page.get_by_text("line 19999.")).to_be_in_viewport()


def test_an_open_page_follows_a_session_from_before_its_start_to_its_deletion(
    signed_in, sqlite_tenant
):
    client = sqlite_tenant.client
    page = signed_in(sqlite_tenant.key, "/sessions/s1")
    shows(page, "Not found")
    send(sqlite_tenant, flat("agent_start", goal="Private"), flat("tool_use", 1, tool_name="find"))
    shows(page, "not ended")
    expect(page.locator(".is-tool")).to_contain_text("no result")
    press(page, "Re-evaluate")
    shows(page, "Nothing ran, because no eval is enabled. Enable or deploy one")
    shows(page, "not ended")
    press(page, "Raw")
    client.deploy(an_eval())
    answer = flat("tool_result", 2, tool_name="find", error="Gone")
    send(sqlite_tenant, answer, flat("agent_end", 3, outcome="failure"))
    expect(page.locator(".is-tool.failed")).to_contain_text("Gone")
    expect(figure(page, "Outcome")).to_contain_text("failure")
    expect(page.locator(".scores")).to_contain_text("check@1")
    shows(page, "4 events, ended")
    expect(page.locator(".is-user .is-raw")).to_be_visible()
    expect(page.get_by_text("Nothing ran, because")).to_be_hidden()
    client.update_eval("check", enabled=False)
    press(page, "Re-evaluate")
    shows(page, "Nothing ran, because no eval is enabled.")
    expect(page.locator(".scores")).to_contain_text("check@1")
    client.delete_session("s1")
    shows(page, "This session has been deleted")
    expect(page.get_by_text("Private")).to_have_count(0)


def test_any_id_opens_exports_and_is_deleted_only_when_confirmed(signed_in, sqlite_tenant):
    client, ids = sqlite_tenant.client, ["..", "a/export", "?#%2F+ \\" + "é" * 252]
    list(client.submit_all(map(document, ["a", *ids])))
    page = signed_in(sqlite_tenant.key, "/sessions")
    page.set_viewport_size({"width": 390, "height": 800})
    page.get_by_role("link", name="..", exact=True).click()
    for session_id in ids:
        if session_id != ids[0]:
            page.goto(session_path(session_id))
        expect(page.locator("h1")).to_have_text(session_id)
        with page.expect_download() as download:
            page.get_by_role("link", name="Export").click()
        assert download.value.path().read_bytes() == client.export(session_id)
    page.wait_for_function("document.querySelector('main').scrollWidth <= 390")
    assert page.request.get("/download/a").body() == client.export("a")
    press(page, "Delete")
    expect(page.get_by_role("dialog")).to_contain_text("cannot be undone")
    assert page.request.get("/download", params={"id": ids[-1]}).status == 200
    press(page, "Delete for good")
    shows(page, "This session has been deleted")
    assert page.request.get("/download", params={"id": ids[-1]}).status == 404


def test_all_of_a_session_past_the_limit_can_be_read_without_leave_to_see_scores(
    signed_in, sqlite_tenant
):
    for second in 1, 2:
        send(sqlite_tenant, flat("tool_result", second, output=f"big{second} " + "x" * 13 * 2**20))
    page = signed_in(sqlite_tenant.key_with("events:read"), "/sessions/s1")
    shows(page, "past the limit of 25 MiB")
    shows(page, "this key lacks evaluations:read")
    shows(page, "big1")
    expect(page.locator(".session-figures")).to_have_count(0)
    expect(page.get_by_role("link", name="Export")).to_have_count(0)
    page.get_by_role("link", name="Read the next portion").click()
    shows(page, "big2")


@pytest.mark.parametrize(
    ("milliseconds", "written"),
    [(0, "0 ms"), (0.2, "<1 ms"), (999.7, "1.0 s"), (59_990, "1 min 0 s"), (-4e6, "-1 h 6 min")],
)
def test_a_duration_is_written_in_a_unit_that_suits_it(milliseconds, written):
    assert duration(milliseconds) == written


def test_moving_among_matches_goes_round():
    assert [next_among([2, 5], current, 1) for current in (None, 2, 3, 5)] == [2, 5, 5, 2]
    assert [next_among([2, 5], current, -1) for current in (None, 2, 3, 5)] == [5, 5, 2, 2]
    assert next_among([], 1, 1) is None


def test_moving_among_matches_visits_each_one_within_a_step():
    matches = {2: 2, 5: 1}
    places = [(2, 0), (2, 1), (5, 0)]
    assert [next_match(matches, *place, 1) for place in places] == [(2, 1), (5, 0), (2, 0)]
    assert [next_match(matches, *place, -1) for place in places] == [(5, 0), (2, 0), (2, 1)]


def test_what_is_first_shown_of_a_text_has_the_whole_match():
    for content in "x" * 5000, "x\n" * 2500:
        for found_at in range(0, 4800, 7):
            start, end = first_shown(content, 1200, 12, found_at)
            assert start <= found_at and found_at + 200 <= end < start + 2000
