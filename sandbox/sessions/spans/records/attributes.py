"""A span's attributes, with a note of which ones have been read."""

from typing import Any

from sandbox.sessions.messages.plain import is_withheld
from sandbox.sessions.payloads import count_of, decoded
from sandbox.sessions.spans.span import Span, as_label

_DEEPEST_KEY = 12


class Attributes:
    """Every method but `peek` marks its keys as read, and gives the first usable value."""

    def __init__(self, span: Span) -> None:
        self.span = span
        self._values = span.attributes
        self._read: set[str] = set()
        self._cut_length = _cut_length(span.attributes)

    def peek(self, key: str) -> Any:
        """Return a value without marking it."""
        return self._values.get(key)

    def has_prefix(self, *prefixes: str) -> bool:
        """Tell whether any key begins with one of these."""
        return any(key.startswith(prefixes) for key in self._values)

    def withholds(self, *prefixes: str) -> bool:
        """Tell whether content under one of these keys was hidden, or cut to a length."""
        values = (value for key, value in self._values.items() if key.startswith(prefixes))
        return not all(map(self._is_whole, values))

    def value(self, *keys: str) -> Any:
        """Return a value of any type."""
        values = self._take(keys)
        return values[0] if values else None

    def label(self, *keys: str) -> str | None:
        """Return a name or an id."""
        for value in self._take(keys):
            if label := as_label(value):
                return label
        return None

    def count(self, *keys: str) -> int | None:
        """Return a count."""
        for value in self._take(keys):
            if (count := count_of(value)) is not None:
                return count
        return None

    def listed(self, prefix: str) -> list[Any]:
        """Rebuild the array that was flattened into keys such as `prefix.0.role`."""
        tree: dict[str, Any] = {}
        prefix += "."
        for key, value in self._values.items():
            if not key.startswith(prefix):
                continue
            path = key.removeprefix(prefix).split(".", _DEEPEST_KEY)
            if not _is_index(path[0]):
                continue
            self._read.add(key)
            branch = tree
            for part in path[:-1]:
                if not isinstance(branch.get(part), _Branch):
                    branch[part] = _Branch()
                branch = branch[part]
            if self._is_whole(value):
                branch.setdefault(path[-1], value)
        return list(_with_arrays(_Branch(tree)))

    def unread(self) -> dict[str, Any]:
        """Return the attributes that nothing has read."""
        return {key: value for key, value in self._values.items() if key not in self._read}

    def _take(self, keys: tuple[str, ...]) -> list[Any]:
        if self._values.keys().isdisjoint(keys):  # Most keys are of another convention.
            return []
        self._read.update(keys)
        values = map(self._values.get, keys)
        return [value for value in values if value is not None and self._is_whole(value)]

    def _is_whole(self, value: object) -> bool:
        is_cut = isinstance(value, str) and len(value) == self._cut_length
        return not (is_cut or is_withheld(value))


def _cut_length(values: dict[str, Any]) -> int | None:
    """Return the length to which a sender cut its attributes, if it evidently did.

    That shows when JSON is left unfinished, and another text is exactly as long.
    """
    texts = [value for value in values.values() if isinstance(value, str)]
    longest = max(map(len, texts), default=0)
    texts = [text for text in texts if len(text) == longest]
    unfinished = (t for t in texts if t.startswith(('{"', '[{"')) and decoded(t) is t)
    return longest if len(texts) > 1 and any(unfinished) else None


class _Branch(dict[str, Any]):
    """An object that was made from keys, as opposed to one that is an attribute's value."""


def _is_index(part: str) -> bool:
    return part.isdecimal() and len(part) < 10


def _with_arrays(value: Any) -> Any:
    if not isinstance(value, _Branch):
        return value
    if value and all(map(_is_index, value)):
        return [_with_arrays(value[index]) for index in sorted(value, key=int)]
    return {key: _with_arrays(item) for key, item in value.items()}
