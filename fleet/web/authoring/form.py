"""An eval's fields and its two editors, with the problems that a check found in them."""

from collections.abc import Sequence

from nicegui import ui

from authoring.profiles.profile import Profile
from fleet.web.authoring.browser_draft import DraftEditor, DraftInput, presses
from fleet.web.authoring.snapshot import SOURCES, TITLES
from fleet.web.authoring.vocabulary import editor_vocabulary
from fleet.web.evals.typed_fields import SAMPLE_RULE
from fleet.web.widgets import elements
from fleet.web.widgets.elements import box, field, text
from sandbox.evals.eval import LANGUAGES
from sandbox.language.problems import Problem
from sandbox.runs.result_kinds import RESULT_KINDS

_SHOWN_PROBLEMS = 20
_HINTS = {
    "condition": "optional: which sessions to score",
    "code": "Ctrl+Space completes, Ctrl+Enter runs, Esc then Tab leaves",
}
_PLACEHOLDERS = {
    "condition": {"expression": 'session.environment == "production"'},
    "code": {
        "expression": "EvalResult(score=Score(…))",
        "function": "def evaluate(session): …",
    },
}
# A check words these for someone who is writing a file.
_IN_A_FORM = {
    ("key", "missing_field"): "Give the eval a key, such as `tool_success`.",
    ("version", "missing_field"): "Give the eval a version, such as `1.0.0`.",
    ("code", "missing_field"): "Describe a check above, pick a recipe, or write the code.",
    ("timeout_seconds", "invalid_field"): "The timeout must be a number of seconds above 0.",
    ("sample", "invalid_field"): elements.sentence(SAMPLE_RULE),
}


class EvalForm:
    """Draws the controls of an eval. Their values are the browser's."""

    def __init__(self, profile: Profile) -> None:
        with box("line"):
            _input("name", "wide")
            _input("key", "wide")
            _input("version", "w-28")
        with box("line"):
            for name, choices in ("result", RESULT_KINDS), ("language", LANGUAGES):
                field(DraftInput(name, TITLES[name], {each: each for each in choices}))
            _input("labels", "wide", "tools, cost")
            _input("timeout_seconds", "w-28", "30").props("inputmode=decimal")
            _input("sample", "w-28", "100").props("inputmode=decimal")
        vocabulary = editor_vocabulary(profile)
        self._editors = []
        for name in SOURCES:
            with box("stack tight"):
                with box("line"):
                    text(TITLES[name], tag="h2")
                    text(_HINTS[name], "muted small")
                editor = DraftEditor(name, TITLES[name], vocabulary, _PLACEHOLDERS[name])
            editor.on("focusin", lambda event: setattr(self, "_focused", event.sender), args=[])
            self._editors.append(editor)
        self._focused = editor.classes("tall")

    def run_with(self, button: ui.button) -> None:
        """Have Ctrl+Enter in either editor press this button."""
        for editor in self._editors:
            presses(editor, button)

    def insert(self, code: str) -> None:
        """Put code at the cursor of the editor that was used last."""
        self._focused.run_method("insert", code)


def _input(name: str, width: str, placeholder: str = "") -> DraftInput:
    made = field(DraftInput(name, TITLES[name]), width)
    made.props["placeholder"] = placeholder
    return made


def in_words(problem: Problem) -> str:
    """Return a problem as a sentence that names its place in the form."""
    if worded := _IN_A_FORM.get((problem.field, problem.code)):
        return worded
    if problem.field in SOURCES:
        place = f"{TITLES[problem.field]}, line {problem.line}"
        return elements.sentence(f"{place}: {problem.message}")
    if problem.message.startswith(f"{problem.field} "):
        return elements.sentence(f"the {problem.message}")
    return elements.sentence(problem.message)


def show_problems(problems: Sequence[Problem]) -> None:
    """List problems. An eval without code has not been begun, so it only gets a hint."""
    for problem in problems:
        if (problem.field, problem.code) == ("code", "missing_field"):
            text(in_words(problem), "muted small")
            return
    if not problems:
        text("No problems.", "green small")
    for problem in problems[:_SHOWN_PROBLEMS]:
        colour = "red" if problem.severity == "error" else "amber"
        elements.message(in_words(problem), f"{colour} small prose")
