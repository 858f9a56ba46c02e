"""What the stand-in model says to each agent, and so what really happens in a run."""

from dataclasses import dataclass, field, replace
from typing import Any

SESSION_ID = "5e551011-0000-4000-8000-000000000001"  # Claude Code takes only a UUID.
QUESTIONS = ("Where is order A1?", "Refund it, please.")
TASK = "Can you pay back the customer of A1 by hand?"
FIRST_REPLY = "Order A1 has shipped."
SUB_AGENT_REPLY = "Yes, billing can do that."
FINAL_REPLY = "Billing will refund you by Friday."


@dataclass(frozen=True)
class Call:
    """A tool call that the model asks for. `shows` is text that its output must hold."""

    name: str
    arguments: dict[str, Any]
    shows: str = ""
    fails: bool = False
    namespace: str | None = None


@dataclass(frozen=True)
class Reply:
    """One answer of the model."""

    text: str = ""
    call: Call | None = None


@dataclass(frozen=True)
class Script:
    """The replies in order. A sub-agent has its own, since it may run beside its lead."""

    lead: list[Reply]
    sub_agent: list[Reply] = field(default_factory=list)


_LOOK_UP = Call("look_up", {"order": "A1"}, shows="in transit")
_REFUND = Call("refund", {"order": "A1"}, shows="refused", fails=True)


def _conversation(works: Call, fails: Call, *delegating: Call) -> Script:
    """Return two turns. In the second, a tool fails and a sub-agent is asked."""
    return Script(
        lead=[
            Reply("Let me look.", works),
            Reply(FIRST_REPLY),
            Reply(call=fails),
            *(Reply(call=call) for call in delegating),
            Reply(FINAL_REPLY),
        ],
        sub_agent=[Reply(call=works), Reply(SUB_AGENT_REPLY)],
    )


def handing_off(call: Call) -> Script:
    """Return two turns, of which another agent takes the second over."""
    refund = replace(_REFUND, shows="error")  # The Agents SDK hides the exception's text.
    *lead, last = _conversation(_LOOK_UP, refund, call).lead
    return Script([*lead, Reply(call=_LOOK_UP), last])


def _answering_by_tool(replies: list[Reply]) -> list[Reply]:
    return [
        reply if reply.call else Reply(call=Call("final_answer", {"answer": reply.text}))
        for reply in replies
    ]


SHOP = _conversation(_LOOK_UP, _REFUND, Call("ask_billing", {"task": TASK}, SUB_AGENT_REPLY))

SMOLAGENTS = Script(_answering_by_tool(SHOP.lead), _answering_by_tool(SHOP.sub_agent))

CLAUDE = _conversation(
    Call("Bash", {"command": "cat order.txt"}, shows="in transit"),
    Call("Bash", {"command": "cat refund.txt"}, shows="No such file", fails=True),
    Call(
        "Agent",
        {"description": "Ask billing", "prompt": TASK, "run_in_background": False},
        shows=SUB_AGENT_REPLY,
    ),
)

CODEX = _conversation(
    Call("exec_command", {"cmd": "cat order.txt"}, shows="in transit"),
    Call("exec_command", {"cmd": "cat refund.txt"}, shows="No such file", fails=True),
    Call("spawn_agent", {"message": TASK}, shows="agent_id", namespace="multi_agent_v1"),
    # Codex's tool for waiting takes the sub-agent's id, which a script cannot know.
    Call("exec_command", {"cmd": "sleep 7"}),
)
