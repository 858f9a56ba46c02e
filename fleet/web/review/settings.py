"""What the address of the page of review says, and the dialog that changes it."""

from collections.abc import Mapping

from nicegui import ui

from fleet.core.access import Caller
from fleet.records.reviews import USUAL_NAME, Reviewer
from fleet.web import addresses
from fleet.web.tab import Tab
from fleet.web.widgets import dialogs, elements
from fleet.web.widgets.elements import box, field, text


def reviewer_in(eval_key: str, query: Mapping[str, str]) -> Reviewer:
    """Return the reviewer that `review_address` wrote."""
    name = query.get("name") or USUAL_NAME
    return Reviewer(eval_key, name, query.get("as", ""), query.get("opinion") == "second")


def review_address(reviewer: Reviewer) -> str:
    """Return the page's address, which never names a session."""
    query = {
        "name": "" if reviewer.name == USUAL_NAME else reviewer.name,
        "as": reviewer.author,
        "opinion": "second" if reviewer.second_opinions else "",
    }
    return addresses.address("evals", reviewer.eval_key, "review", **query)


def why_none(reviewer: Reviewer) -> str:
    """Say why no session could be drawn."""
    why = "Every session that the eval scored has been reviewed"
    if reviewer.second_opinions:
        why = "Every session that someone else has reviewed has a second opinion"
    return f"{why}, was skipped here, or is with another reviewer. Press S to look again."


def draw_heading(tab: Tab, reviewer: Reviewer, caller: Caller) -> None:
    """Draw the title, what the answers are saved as, and the way to change that."""

    async def open_dialog(_: Caller, __: object = None) -> None:
        _dialog(tab, reviewer)

    tab.reopens("review", open_dialog)
    with box("stack tight"):
        title = "Second opinions for" if reviewer.second_opinions else "Review"
        with elements.heading(f"{title} {reviewer.eval_key}"):
            elements.button("Settings", lambda: _dialog(tab, reviewer))
            address = addresses.eval_address(reviewer.eval_key, against=reviewer.name)
            elements.link_button("Agreement", address)
        saved = f"“{reviewer.name}” by {reviewer.author or caller.name}"
        text(f"Did the agent do well? Saved as {saved}. J and K move from step to step.", "muted")


def _dialog(tab: Tab, reviewer: Reviewer) -> None:
    async def save(caller: Caller) -> None:
        names = (name.value or "").strip() or USUAL_NAME, (author.value or "").strip()
        changed = Reviewer(reviewer.eval_key, *names, bool(second.value))
        await tab.fleet.reviews.begin(caller, changed)
        await tab.fleet.reviews.leave(reviewer)
        ui.navigate.to(review_address(changed))

    with dialogs.dialog("Review settings", "review") as dialog:
        author = field(ui.input("Your name, if you share a key", value=reviewer.author), "")
        name = field(ui.input("Save as the feedback", value=reviewer.name), "")
        label = "Give second opinions, on sessions that someone else has reviewed"
        second = ui.checkbox(label, value=reviewer.second_opinions)
        tab.save_button(dialog, save)
