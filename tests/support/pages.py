"""What the browser tests share."""

from playwright.sync_api import expect

MARKUP = "<img src=x onerror=alert(1)>{{7*7}}"


def press(page, name):
    page.wait_for_function("window.did_handshake")
    page.get_by_role("button", name=name, exact=True).first.click()


def write_code(page, code):
    code_editor(page).click()
    page.keyboard.press("Control+a")
    page.keyboard.insert_text(code)


def code_editor(page):
    return page.get_by_role("group", name="Code").locator(".cm-content")


def shows(page, text):
    expect(page.get_by_text(text).first).to_be_visible()


def choose(page, label, option):
    page.get_by_label(label, exact=True).last.click()
    page.get_by_role("option", name=option, exact=True).click()
    expect(page.get_by_role("option")).to_have_count(0)


def add_filter(page, title):
    press(page, "Add a filter")
    page.get_by_role("menuitem", name=title).click()
