"""Values to look for afterwards, and a conversation that is full of them."""

import uuid
from typing import NamedTuple

from tests.support.conversations import Conversation, Reply, Tool, Turn
from tests.support.stored_rows import every_column

KINDS = "email", "card", "secret"
CARD = "4916338506082832"  # No other test sends it.


class Marked(NamedTuple):
    """Values of which only masking can remove `mark`."""

    mark: str
    address: str
    text: str

    @classmethod
    def new(cls):
        mark = "m" + uuid.uuid4().hex
        return cls(mark, f"{mark}@shop.org", f"Hi\n{mark}@shop.org, {CARD} and sk-X{mark}")

    def conversation(self, session_id):
        arguments = {"to": self.address, self.address: int(CARD)}
        tool = Tool("call_1", "refund", arguments, self.text, False, 750, 1000)
        asking = Reply(None, (tool,), 10, 0, 5, False, 250, 500)
        answer = Reply(self.text, (), 10, 0, 5, False, 1250, 1500)
        return Conversation((Turn(self.text, 0, (asking, answer)),), session_id)

    def tables(self, conn):
        needles = self.mark.encode(), CARD.encode()
        return {name for name, data in every_column(conn) if any(n in data for n in needles)}


def mask(local, *kinds, **more):
    return local.do(local.services.masking.set, kinds, **more)
