"""The Claude Agent SDK, which drives the Claude Code that it comes with."""

import asyncio

import shop
from claude_agent_sdk import ClaudeAgentOptions, ClaudeSDKClient
from openinference.instrumentation.claude_agent_sdk import ClaudeAgentSDKInstrumentor

shop.export_telemetry()
ClaudeAgentSDKInstrumentor().instrument()


async def main() -> None:
    options = ClaudeAgentOptions(
        model="claude-sonnet-4-6",
        allowed_tools=["Bash(cat:*)", "Agent"],
        session_id=shop.SESSION_ID,
    )
    async with ClaudeSDKClient(options) as client:
        for question in shop.FIRST, shop.SECOND:
            await client.query(question)
            async for _ in client.receive_response():
                pass


asyncio.run(main())
