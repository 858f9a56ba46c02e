"""The OpenAI Agents SDK on the Responses API, with a hand-off."""

import asyncio

import shop
from agents import Agent, Runner, function_tool
from openinference.instrumentation import using_session
from openinference.instrumentation.openai_agents import OpenAIAgentsInstrumentor

shop.export_telemetry()
OpenAIAgentsInstrumentor().instrument()
tools = [function_tool(shop.look_up), function_tool(shop.refund)]
billing = Agent(name="billing", model="gpt-4.1", tools=tools)
support = Agent(name="support", model="gpt-4.1", tools=tools, handoffs=[billing])


async def main() -> None:
    first = await Runner.run(support, shop.FIRST)
    history = [*first.to_input_list(), {"role": "user", "content": shop.SECOND}]
    async for _ in Runner.run_streamed(support, history).stream_events():
        pass


with using_session(shop.SESSION_ID):
    asyncio.run(main())
