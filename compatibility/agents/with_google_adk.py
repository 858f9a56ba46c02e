"""Google's Agent Development Kit, with a transfer to another agent."""

import asyncio

import shop
from google.adk.agents import Agent, RunConfig
from google.adk.agents.run_config import StreamingMode
from google.adk.runners import InMemoryRunner
from google.genai import types

shop.export_telemetry()


def refund(order: str) -> dict[str, str]:
    """Pay an order back."""
    try:
        return {"result": shop.refund(order)}
    except RuntimeError as error:  # An exception would end the run.
        return {"error": str(error)}


MODEL = "gemini-2.5-flash"
billing = Agent(name="billing", model=MODEL, tools=[shop.look_up])
support = Agent(name="support", model=MODEL, tools=[shop.look_up, refund], sub_agents=[billing])


async def main() -> None:
    runner = InMemoryRunner(support, app_name="shop")
    ids = {"user_id": "customer", "session_id": shop.SESSION_ID}
    await runner.session_service.create_session(app_name="shop", **ids)
    for text, mode in (shop.FIRST, StreamingMode.NONE), (shop.SECOND, StreamingMode.SSE):
        message = types.Content(role="user", parts=[types.Part(text=text)])
        config = RunConfig(streaming_mode=mode)
        async for _ in runner.run_async(**ids, new_message=message, run_config=config):
            pass


asyncio.run(main())
