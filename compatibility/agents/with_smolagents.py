"""smolagents, with a managed agent."""

import shop
from openinference.instrumentation import using_session
from openinference.instrumentation.smolagents import SmolagentsInstrumentor
from smolagents import OpenAIModel, ToolCallingAgent, tool

shop.export_telemetry()
SmolagentsInstrumentor().instrument()
model = OpenAIModel("gpt-4.1")
look_up, refund = tool(shop.look_up), tool(shop.refund)
billing = ToolCallingAgent([look_up], model, name="ask_billing", description="Knows about money.")
support = ToolCallingAgent([look_up, refund], model, name="support", managed_agents=[billing])

with using_session(shop.SESSION_ID):
    support.run(shop.FIRST)
    support.stream_outputs = True
    support.run(shop.SECOND, reset=False)
