"""pydantic-ai, with an agent as a tool."""

import asyncio

import shop
from pydantic_ai import Agent, ModelRetry

shop.export_telemetry()
Agent.instrument_all()
billing = Agent("openai-chat:gpt-4.1", name="billing", tools=[shop.look_up])
support = Agent("openai-chat:gpt-4.1", name="support", tools=[shop.look_up])


@support.tool_plain
def refund(order: str) -> str:
    try:
        return shop.refund(order)
    except RuntimeError as error:
        raise ModelRetry(str(error)) from error


@support.tool_plain
async def ask_billing(task: str) -> str:
    return (await billing.run(task)).output


async def main() -> None:
    first = await support.run(shop.FIRST, conversation_id=shop.SESSION_ID)
    async with support.run_stream(
        shop.SECOND, conversation_id=shop.SESSION_ID, message_history=first.all_messages()
    ) as second:
        await second.get_output()


asyncio.run(main())
