"""Builds the messages that choose sessions."""

from typing import Any, TypeVar

from google.protobuf.message import Message

M = TypeVar("M", bound=Message)


def with_filter(kind: type[M], **fields: Any) -> M:
    """Make a message. The fields that it does not have itself go into its `filter`."""
    own = {name: fields.pop(name) for name in kind.DESCRIPTOR.fields_by_name if name in fields}
    inner = {name: value for name, value in fields.items() if value}
    return kind(**own, **({"filter": inner} if inner else {}))
