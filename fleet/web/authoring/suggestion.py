"""Offers a change as a diff, beside the editor, where it takes no keystroke from it."""

from collections.abc import Sequence

from fleet.core.access import Caller
from fleet.web.authoring.browser_draft import Action, BrowserDraft
from fleet.web.authoring.merging import differences
from fleet.web.authoring.snapshot import Snapshot, Texts
from fleet.web.widgets import elements
from fleet.web.widgets.elements import box, text


class SuggestionPanel:
    """Holds at most one suggestion, until it is accepted or dismissed."""

    def __init__(self, draft: BrowserDraft) -> None:
        self._draft = draft
        self._panel = box("stack")

    def offer(
        self,
        title: str,
        old: Texts,
        new: Texts,
        notes: Sequence[tuple[str, str]],
        accept: Action,
    ) -> None:
        """Show what would change, with notes and their colours. `accept` makes the change."""

        async def accepted(caller: Caller, now: Snapshot) -> None:
            await accept(caller, now)
            if not card.is_deleted:
                card.delete()

        with self._panel.clear(), box("suggestion stack").props("role=dialog") as card:
            card.props["aria-label"] = title
            text(title, tag="h2")
            elements.diff(differences(old, new))
            for note, colour in notes:
                elements.message(note, f"{colour} small prose")
            with box("line justify-end"):
                elements.button("Dismiss", self.clear)
                self._draft.button("Accept", accepted, primary=True)
        card.client.run_javascript(
            f"getHtmlElement({card.id})?.scrollIntoView({{block: 'nearest', behavior: 'smooth'}})"
        )

    def say(self, words: str) -> None:
        """Say why there is no suggestion. It stays, since a model may answer after a long wait."""
        with self._panel.clear(), box("line").props("role=status"):
            elements.message(words, "amber small prose wide")
            elements.button("Dismiss", self.clear)

    def clear(self) -> None:
        """Withdraw the suggestion."""
        self._panel.clear()
