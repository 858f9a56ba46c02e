import re
import zipfile

from playwright.sync_api import expect

from authoring.verdicts.agreement.held_out import is_held_out
from tests.fleet.web.test_looks import problems_of
from tests.support.common import an_eval, document, event, scored
from tests.support.pages import MARKUP, closes, press, shows, write_code

CHECK = """EvalResult(
    Score(int('Error' not in session.final_reply), passed='Error' not in session.final_reply),
    findings=[Finding(None, 'its finding')])"""
# The page presses the key itself, so that no delay can come between the two presses.
BOUNCE = """(key) => {
    for (const _ of [1, 2]) {
        document.body.dispatchEvent(new KeyboardEvent("keydown", {key, bubbles: true}));
    }
}"""
REPLIES = "Done", "Error", "Done", "Sorry"


def session(number, *more):
    reply = REPLIES[number % 4]
    return document(
        f"secret-{number}",
        event("human_input", response=f"Refund order {number}."),
        event("model_response", content=f"{reply}, about that order."),
        *more,
        event("agent_end", outcome="victory" if reply == "Done" else "failure"),
    )


def ready(page, after=0):
    """Waits until the keys act on a turn after this one, and returns its number."""
    keys = page.locator(f'.review-keys[data-ready=true]:not([data-turn="{after}"])')
    return keys.get_attribute("data-turn")


def order_on(page):
    return int(re.search(r"order (\d+)", page.locator(".is-user").first.inner_text())[1])


def answer(page):
    turn, number = ready(page), order_on(page)
    page.keyboard.press("g" if number % 2 == 0 else "b")
    page.locator(f'.review-keys:not([data-turn="{turn}"])').wait_for()
    return number


def test_two_people_review_by_keyboard_and_improve_the_eval_from_a_disagreement(
    signed_in, sqlite_tenant
):
    client = sqlite_tenant.client
    client.deploy(an_eval(code=CHECK))
    for number in range(27):
        scored(client, session(number))
    page = signed_in(sqlite_tenant.key, "/evals/check/review?as=ann")
    other = signed_in(sqlite_tenant.key, "/evals/check/review?as=bob")

    def said():
        return {int(each.session_id.split("-")[1]): each for each in client.list_feedback()}

    turn, first = ready(page), order_on(page)
    source = page.content() + page.url + page.evaluate("JSON.stringify(mounted_app.elements)")
    assert not re.search("secret-|its finding|victory|flagged it|passed it|is-end failed", source)

    # The letters of a note judge nothing, and a key that is held or bounces judges only once.
    page.keyboard.press("j")
    expect(page.locator(".passage.current")).to_contain_text("step 1")
    page.keyboard.type(f"nbugs {MARKUP}\n")
    page.keyboard.down("b")
    turn = ready(page, after=turn)
    second = order_on(page)
    page.keyboard.down("b")
    page.keyboard.up("b")
    shows(page, "You said bad.")
    assert {n: (e.note, e.step) for n, e in said().items()} == {first: (f"bugs {MARKUP}", 1)}
    ready(page)
    page.keyboard.type("uu")
    turn = ready(page, after=turn)
    assert (order_on(page), said()) == (first, {})
    expect(page.locator(".last-answer")).to_have_count(0)
    page.evaluate(BOUNCE, "g" if first % 2 == 0 else "b")
    turn = ready(page, after=turn)
    assert (order_on(page), list(said())) == (second, [first])

    client.delete_session(f"secret-{second}")
    shows(page, "The session has been deleted.")
    expect(page.locator(".passage")).to_have_count(0)
    ready(page, after=turn)
    page.keyboard.press("s")
    page.locator(".passage").first.wait_for()

    mine, theirs = [first], []
    for number in range(19):
        mine.append(answer(page))
        if number % 4 == 0:
            theirs.append(answer(other))
    ready(other)
    assert sorted([*mine, *theirs, second, order_on(other)]) == list(range(27))
    assert sorted(mine + theirs) == sorted(said())
    shows(page, "Nothing is left to review")
    assert {said()[n].author for n in theirs} == {"bob"}
    shows(page, "25 of 26 scored sessions reviewed")
    answer_again = ready(page)
    page.keyboard.press("u")
    ready(page, after=answer_again)
    problems = problems_of(page, "reviewing")
    answer(page)
    problems += problems_of(page, "reviewed")

    page.set_viewport_size({"width": 1280, "height": 800})
    page.get_by_role("link", name="Agreement").click()
    shows(page, re.compile("It catches about (half|three fifths) of the bad sessions"))
    missed = [n for n in mine + theirs if n % 4 == 3 and not is_held_out(f"secret-{n}")]
    expect(page.locator(".examples .session-id")).to_have_text(
        sorted(f"secret-{n}" for n in missed)
    )
    page.locator(".agreement").evaluate("panel => panel.scrollIntoView()")
    problems += problems_of(page, "agreement")
    with page.expect_download() as download:
        press(page, "Download as a test")
    with zipfile.ZipFile(download.value.path()) as packed:
        assert packed.read(packed.namelist()[-1]).endswith(b"expect = false\n")
    page.get_by_role("link", name="Improve the eval").first.click()
    tried = page.locator("tr", has_text=min(f"secret-{n}" for n in missed))
    expect(tried.locator(".tag.green")).to_be_visible()
    write_code(page, "EvalResult(Score(1, passed='Done' in session.final_reply))")
    press(page, "Run")
    expect(tried.locator(".tag.red")).to_be_visible()
    page.get_by_role("button", name=re.compile("^Deploy check@")).click()
    page.wait_for_url(re.compile(r"/evals/check$"))
    for number in set(range(27)) - {second}:
        client.re_evaluate(f"secret-{number}")
    shows(page, "It catches all of the bad sessions")
    expect(page.locator(".examples")).to_have_count(0)

    # On the session's page the note stands on its step, until the content is another.
    other.goto(f"/sessions/secret-{first}")
    expect(other.locator('[data-step="1"] .finding')).to_contain_text(f"bugs {MARKUP}")
    press(other, "Give feedback")
    other.get_by_label("Value").fill("bad" if first % 2 == 0 else "good")
    other.get_by_label("Note", exact=True).fill("Not so")
    other.get_by_label("On step").fill("2")
    press(other, "Save")
    closes(other)
    expect(other.locator(".feedback")).to_contain_text("no verdict2 authors differ")
    expect(other.locator('[data-step="2"] .finding')).to_contain_text("Not so")
    problems += problems_of(other, "feedback")
    scored(client, session(first, event("human_input", response="Hello?")))
    shows(other, "on a step of content that may differ from this")
    expect(other.locator(".passage .finding")).to_have_count(0)
    assert not problems, "\n".join(problems)
