"""Source for the findings that recipes give.

A category names a cause, so it holds nothing that varies but a name, such as a tool's.
"""

from typing import NamedTuple

from authoring.profiles.profile import literal
from authoring.recipes.source import MESSAGES
from sandbox.guest.results import LABEL_BYTES

# Long names of tools tend to begin alike, so a category that is too long keeps its end.
_CLIP = f'.encode()[-{LABEL_BYTES}:].decode(errors="ignore")'
CATEGORY = f'''
def category(name, what):
    """Put any name in a category, which takes {LABEL_BYTES} bytes and no control characters."""
    text = repr(name)[1:-1] + " " + what
    return text{_CLIP}
'''
TOOL_NAME = "c.name or 'unnamed tool'"
# The message that is the final reply, or None if that reply is empty.
FINAL_MESSAGE = (
    f"([None] + [m for m in {MESSAGES}"
    ' if m.text == session.final_reply and m.role == "assistant"])[-1]'
)


class Offence(NamedTuple):
    """Describes the findings of one kind. Every field but `what` is source."""

    what: str = ""  # the category, or its end after `name`; if empty, the bound that was broken
    each: str = ""  # what follows `for` in a comprehension; if empty, there is one finding
    at: str = "None"
    name: str = ""  # a text from the session, with which the category begins
    note: str = ""
    when: str = ""  # a test that must hold for the one finding to be given

    def source(self, *, in_function: bool) -> str:
        """Return source for the list of findings. An expression cannot call `category`."""
        category = literal(as_category(self.what))
        if self.name and in_function:
            category = f"category({self.name}, {category})"
        elif self.name:
            what = literal(f" {as_category(self.what)}")
            category = f'(f"{{{self.name}!r}}"[1:-1] + {what}){_CLIP}'
        finding = f"Finding({', '.join(filter(None, (self.at, category, self.note)))})"
        if self.each:
            return f"[{finding} for {self.each}]"
        return f"([{finding}] if {self.when} else [])" if self.when else f"[{finding}]"


def each_call(calls: str, what: str, note: str = "", name: str = "c.name") -> Offence:
    """Return an offence at each of these calls, whose category begins with the call's name."""
    return Offence(what, f"c in {calls}", "c", name, note)


def as_category(text: str) -> str:
    """Return a text that may hold a user's values as a category that is surely valid."""
    printable = "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)
    return printable.encode()[-LABEL_BYTES:].decode(errors="ignore")
