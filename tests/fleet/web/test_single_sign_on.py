"""A browser, a server and a real OpenID provider."""

import re

from playwright.sync_api import expect

from tests.fleet.web.test_looks import problems_of
from tests.support.commands import Process
from tests.support.pages import choose, closes, press, shows

CHANGES = re.compile("key|Revoke|member|role|Remove")


def test_a_member_signs_in_and_everyone_else_is_refused(browser, provider, tmp_path):
    def sign_in(subject, *, with_state=None):
        page.get_by_role("link", name="Continue with single sign-on").click()
        page.wait_for_url(f"{provider.issuer}/**")
        if with_state:
            page.goto(re.sub(r"state=\w+", f"state={with_state}", page.url))
        page.locator("#subject-input").fill(subject)
        page.keyboard.press("Enter")

    with (
        Process(tmp_path, "--jails", "1", env=provider.env) as server,
        server.client() as operator,
        browser.new_context(base_url=server.started["http"], reduced_motion="reduce") as context,
    ):
        operator.create_organisation("acme")
        for organisation in "default", "acme":
            operator.add_member("admin", email="ann@example.com", organisation=organisation)
        ann = provider.account("ann@example.com")
        context.set_default_timeout(90_000)
        page = context.new_page()
        page.goto("/members")

        sign_in(provider.account("ann@example.com", in_token={"aud": "another"}))
        shows(page, "The provider's answer was not accepted")
        sign_in(provider.account("ann@example.com", email_verified=False))
        shows(page, "does not say that the address ann@example.com is verified")
        sign_in(ann, with_state="wrong")
        shows(page, "This sign-in was not begun in this browser")
        problems = problems_of(page, "sign-in")

        page.goto("/members")
        sign_in(ann)
        page.get_by_role("button", name="acme (admin, new to you)").click()
        shows(page, "acme · ann@example.com (admin)")
        press(page, "Add a member")
        choose(page, "Kind", "Group")
        page.get_by_label("Address or group").fill("staff")
        page.keyboard.press("Enter")
        closes(page)
        page.get_by_role("row", name="staff").get_by_role("button", name="Change role").click()
        choose(page, "Role", "reviewer: also gives feedback")
        press(page, "Save")
        expect(page.get_by_role("row", name="staff")).to_contain_text("reviewer")
        closes(page)
        problems += problems_of(page, "members-listed")

        operator.set_member_role("viewer", email="ann@example.com", organisation="acme")
        for section, said in ("Keys", "first key"), ("Connect", "Masking is"), ("Members", "staff"):
            page.get_by_role("link", name=section).click()
            shows(page, said)
            expect(page.get_by_role("main").get_by_role("button", name=CHANGES)).to_have_count(0)
        expect(page.get_by_role("link", name="Audit")).to_have_count(0)

        for organisation in "default", "acme":
            operator.remove_member(email="ann@example.com", organisation=organisation)
        sign_in(ann)  # The open tab goes to the sign-in page by itself.
        shows(page, "ann@example.com is not a member of any organisation here")

        assert not problems, "\n".join(problems)
        assert [row for row in server.log() if row["level"] == "error"] == []
        assert provider.settings["oidc_client_secret"] not in server.log_path.read_text()
