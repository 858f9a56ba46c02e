"""Format, Fix and following the key, none of which replaces text that was typed meanwhile."""

from collections.abc import Callable, Sequence

from authoring.repair.fix import Fixed
from authoring.trials.trying import TryOut
from fleet.core.access import Caller
from fleet.web.authoring.browser_draft import BrowserDraft
from fleet.web.authoring.form import in_words
from fleet.web.authoring.merging import Change
from fleet.web.authoring.snapshot import Snapshot, Texts, texts_of
from fleet.web.authoring.suggestion import SuggestionPanel
from fleet.web.authoring.trying import chosen_sessions
from fleet.web.tab import Tab
from fleet.web.widgets import elements
from sandbox.language.likely_faults import NO_LEADING_RESULT
from sandbox.language.problems import Problem


class Repairing:
    """Draws the place of a suggested fix. `show_tried` is given an accepted one's try-out."""

    def __init__(
        self, tab: Tab, draft: BrowserDraft, show_tried: Callable[[TryOut, Texts], None]
    ) -> None:
        self._tab, self._draft, self._show_tried = tab, draft, show_tried
        self.suggestion = SuggestionPanel(draft)
        self._key = self._code = ""  # The code as it was last checked, and the key that it was for.

    async def follow_key(self, caller: Caller, now: Snapshot, problems: Sequence[Problem]) -> bool:
        """Rename the code's leading result if the key has changed. Tell whether that was done."""
        key, code = now.values["key"], now.texts["code"]
        if not key or any(problem.field == "key" for problem in problems):
            return False
        if not any(problem.code == NO_LEADING_RESULT for problem in problems):
            # A key that is half typed may happen to be that of another result.
            if code != self._code or not self._key:
                self._key, self._code = key, code
            return False
        if key == self._key:
            return False
        earlier = [self._key, now.drafted.get("key", ""), now.base.key if now.base else ""]
        texts = {"code": await self._tab.fleet.authoring.code_with_key(caller, now.values, earlier)}
        if texts["code"] == code:
            return False
        change = Change(f"The code now names the key {key}.", texts, _still_drafted(now, texts))
        if await self._draft.propose(change, {"key": now.texts["key"], "code": code}):
            return False
        self._key, self._code = key, texts["code"]
        return True

    async def format(self, caller: Caller, now: Snapshot) -> None:
        """Format the condition and the code."""
        formatted = await self._tab.fleet.authoring.format(caller, now.values)
        texts = texts_of(formatted.sources)
        change = Change("It was formatted.", texts, _still_drafted(now, texts))
        if await self._draft.propose(change, {name: now.texts[name] for name in texts}):
            self._tab.say("you have typed since, so nothing was formatted", "warning")
        for problem in formatted.problems:
            self._tab.say(f"It was not formatted. {in_words(problem)}", "warning")

    async def fix(self, caller: Caller, now: Snapshot, preface: str = "") -> None:
        """Suggest a repair, or say why there is none."""
        self.suggestion.clear()
        fixed = await self._tab.fleet.authoring.fix(caller, now.values, chosen_sessions(now))
        if not fixed.diff:
            self.suggestion.say(" ".join([preface, why_no_fix(fixed), *fixed.changes]).strip())
            return
        texts = texts_of(fixed.changed_from(now.values))

        async def accept(caller: Caller, _: Snapshot) -> None:
            change = Change("The fix was applied.", texts, _still_drafted(now, texts))
            if newer := await self._draft.propose(change, now.what_runs):
                await self.fix(caller, newer, "You have typed since, so it was looked at again.")
            else:
                self._show_tried(fixed.tried, now.texts | texts)

        notes = [(" ".join(map(elements.sentence, fixed.changes)), "muted"), _outlook(fixed.tried)]
        if preface:
            notes.append((preface, "amber"))
        self.suggestion.offer("Suggested fix", now.texts, texts, notes, accept)


def _still_drafted(now: Snapshot, texts: Texts) -> dict[str, Texts]:
    """Formatting or fixing a drafted field does not make it the author's own."""
    untouched = {name: texts[name] for name in texts if now.drafted.get(name) == now.texts[name]}
    return {"drafted": now.drafted | untouched}


def why_no_fix(fixed: Fixed) -> str:
    """Say why a fix changed nothing. A warning is a problem too, since it is underlined."""
    tried = fixed.tried
    if problems := tried.errors or tried.problems:
        return f"No repair is known, so this one is yours to mend. {in_words(problems[0])}"
    if failed := tried.failed_runs:
        return f"No repair is known for the failure on {failed[0].session_id}."
    return "There is nothing to fix."


def _outlook(tried: TryOut) -> tuple[str, str]:
    if not tried.ok:
        return "With this, something still fails.", "amber"
    if tried.problems:
        return "With this, it runs on every session tried, but a warning remains.", "amber"
    return "With this, it runs on every session tried.", "green"
