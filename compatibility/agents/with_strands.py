"""Strands on Bedrock, with an agent as a tool. It streams every reply."""

import shop
from strands import Agent, tool

shop.export_telemetry()
MODEL = "anthropic.claude-sonnet-4-6"


@tool
def ask_billing(task: str) -> str:
    """Ask the billing agent."""
    return str(Agent(MODEL, name="billing", tools=[tool(shop.look_up)])(task))


support = Agent(
    MODEL,
    name="support",
    tools=[tool(shop.look_up), tool(shop.refund), ask_billing],
    trace_attributes={"session.id": shop.SESSION_ID},
)
support(shop.FIRST)
support(shop.SECOND)
