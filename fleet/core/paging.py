"""Pages that go on from the last row of the page before, so that new rows never shift them."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from fleet.core import limits
from fleet.core.errors import Invalid, quoted

_TOKEN = re.compile(r"([0-9]{1,18})(?:_(-?[0-9]{1,18}))?")


@dataclass(frozen=True)
class Page[T]:
    """Some items, and the token for the next page if there is one."""

    items: list[T]
    next_token: str = ""
    warnings: list[str] = field(default_factory=list)  # why it may be empty by mistake


@dataclass(frozen=True)
class PageRequest:
    """`before` is the last row's number. A listing in order of some value also has its `value`."""

    size: int = limits.DEFAULT_PAGE_SIZE
    before: int | None = None
    value: int | None = None

    @classmethod
    def of(cls, size: int, token: str, most: int = limits.PAGE_SIZE) -> "PageRequest":
        """Check a caller's size and token. A size of 0 is the default, and one too large `most`."""
        if size < 0:
            raise Invalid("invalid_page", "the page size cannot be negative")
        size = min(size or limits.DEFAULT_PAGE_SIZE, most)
        if not token:
            return cls(size)
        if not (parts := _TOKEN.fullmatch(token)):
            raise bad_token(token)
        return cls(size, int(parts[1]), int(parts[2]) if parts[2] else None)

    def cut[T](
        self, placed: Iterable[tuple[int | str, T]], weigh: Callable[[T], int] = lambda _: 0
    ) -> Page[T]:
        """Make a page of items that each come with their token. One too many means a next page."""
        items: list[T] = []
        last, weight = "", 0
        for token, item in placed:
            weight += weigh(item)
            if len(items) == self.size or (items and weight > limits.PAGE_BYTES):
                return Page(items, last)
            items.append(item)
            last = str(token)
        return Page(items)


def bad_token(token: str) -> Invalid:
    """Return the refusal of a token that this listing did not give."""
    return Invalid("invalid_page", f"{quoted(token)} is not a token or cursor from an earlier page")
