"""What the browser tests share."""

from contextlib import contextmanager

from playwright.sync_api import expect

MARKUP = "<img src=x onerror=alert(1)>{{7*7}}"
_WATCH_FOR_A_MESSAGE = """(text) => {
    window.wasTold = false;
    new MutationObserver((_, watcher) => {
        const messages = [...document.querySelectorAll(".q-notification")];
        window.wasTold = messages.some((each) => each.textContent.includes(text));
        if (window.wasTold) watcher.disconnect();
    }).observe(document.body, {childList: true, subtree: true});
}"""


def connected(page):
    page.wait_for_function("window.socket?.connected")


def press(page, name):
    connected(page)
    page.get_by_role("button", name=name, exact=True).first.click()


def write_code(page, code):
    code_editor(page).click()
    page.keyboard.press("Control+a")
    page.keyboard.insert_text(code)


def code_editor(page):
    return page.get_by_role("group", name="Code").locator(".cm-content")


def shows(page, text):
    expect(page.get_by_text(text).first).to_be_visible()


@contextmanager
def tells(page, text):
    """The block brings up a passing message, which may be gone by the time that a test looks."""
    page.evaluate(_WATCH_FOR_A_MESSAGE, text)
    yield
    page.wait_for_function("window.wasTold")


def closes(page):
    expect(page.get_by_role("dialog")).to_have_count(0)


def choose(page, label, option):
    page.get_by_label(label, exact=True).last.click()
    page.get_by_role("option", name=option, exact=True).click()
    expect(page.get_by_role("option")).to_have_count(0)


def add_filter(page, title):
    press(page, "Add a filter")
    page.get_by_role("menuitem", name=title).click()
