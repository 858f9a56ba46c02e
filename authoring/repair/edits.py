"""Edits to source in place, which leave its comments and layout alone."""

import ast
import re
from dataclasses import dataclass


@dataclass(frozen=True)
class Edit:
    """Text to put between two byte offsets, and the reason to give for it."""

    start: int
    end: int
    text: str
    why: str


class EditableSource:
    """Holds source to edit. The parser counts bytes within lines; edits, within the whole."""

    def __init__(self, source: str) -> None:
        self.data = source.encode()
        self._line_starts = [0, *(match.end() for match in re.finditer(b"\n", self.data))]

    def span(self, node: ast.expr | ast.stmt | ast.keyword) -> tuple[int, int]:
        """Return the byte offsets at which a node starts and ends."""
        end = self._line_starts[(node.end_lineno or 1) - 1] + (node.end_col_offset or 0)
        return self._line_starts[node.lineno - 1] + node.col_offset, end

    def of(self, node: ast.expr) -> str:
        """Return a node's source, in parentheses if it needs them to stand elsewhere."""
        text = self.data[slice(*self.span(node))].decode()
        return f"({text})" if isinstance(node, ast.NamedExpr | ast.Tuple) else text

    def replacing(self, node: ast.expr | ast.stmt, text: str, why: str) -> Edit:
        """Return an edit that puts `text` in the node's place."""
        return Edit(*self.span(node), text, why)

    def edited(self, edits: list[Edit]) -> tuple[str, list[str]]:
        """Return the text after the edits, and the reasons of those that were applied.

        An edit that overlaps an earlier one in the list waits for the next round.
        """
        chosen: list[Edit] = []
        for edit in edits:
            if all(edit.end <= other.start or other.end <= edit.start for other in chosen):
                chosen.append(edit)
        data = self.data
        for edit in sorted(chosen, key=lambda edit: -edit.start):
            data = data[: edit.start] + edit.text.encode() + data[edit.end :]
        return data.decode(), [edit.why for edit in chosen]
