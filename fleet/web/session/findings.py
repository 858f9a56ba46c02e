"""Findings on a session's page: those that are on no step, and the way through the others."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial

from fleet.results.conversation.placing import Focus, Listed, Placed
from fleet.web.widgets import elements
from fleet.web.widgets.elements import box, text
from fleet.web.widgets.finding_lists import draw_findings, omitted_words
from sandbox.figures import counted


def draw_listed(listed: Sequence[Listed]) -> None:
    """Draw the findings of the whole session, and those that cannot be marked, with the reason."""
    with box("card stack listed-findings", "section"):
        text("Findings", tag="h2")
        for each in listed:
            with box("stack tight"):
                draw_findings(each.of_the_session, each.eval_key)
                if each.unmarked:
                    text(f"Not marked on their steps, because {each.why}:", "amber small")
                    draw_findings(each.unmarked, each.eval_key)
                if each.omitted:
                    text(f"{each.eval_key}: {omitted_words(each.omitted)}", "muted small prose")


class FindingBar:
    """Says which finding the reader is at. marks.js presses its buttons for the keys N and P."""

    def __init__(self, move: Callable[[int], object], show_all: Callable[[], object]) -> None:
        with box("line tight finding-bar") as self._whole:
            self._status = text("", "small prose", "span").props("role=status")
            for icon, word, key, direction in (
                ("expand_less", "Previous", "P", -1),
                ("expand_more", "Next", "N", 1),
            ):
                button = elements.icon_button(icon, f"{word} finding ({key})")
                button.props(f"aria-keyshortcuts={key}").on_click(partial(move, direction))
            self._all = elements.button("All findings", show_all)

    def show(self, placed: Placed, focus: Focus, current: int | None) -> None:
        """Count the findings in focus, and say which of them the current passage has."""
        stops = placed.stops(focus)
        self._whole.set_visibility(bool(stops))
        self._all.set_visibility(stops != placed.stops(Focus()))
        about = f" ({focus})" if self._all.visible else ""
        self._status.set_text(position_words(stops, current) + about)


def position_words(stops: Mapping[int, int], current: int | None) -> str:
    """Say how many findings are on steps, and which of them the current passage has."""
    total = sum(stops.values())
    if current is None or current not in stops:
        return f"{counted(total, 'finding')} marked"
    before = sum(count for number, count in stops.items() if number < current)
    if stops[current] == 1:
        return f"Finding {before + 1:,} of {total:,}"
    return f"Findings {before + 1:,} to {before + stops[current]:,} of {total:,}"
