"""CrewAI, with a crew for each turn and another as a tool."""

from typing import Any

import shop
from crewai import LLM, Agent, Crew, Task
from crewai.tools import tool
from openinference.instrumentation import using_session
from openinference.instrumentation.crewai import CrewAIInstrumentor
from openinference.instrumentation.openai import OpenAIInstrumentor

shop.export_telemetry()
CrewAIInstrumentor().instrument()
OpenAIInstrumentor().instrument()  # CrewAI's instrumentor has no spans for model calls.


def run(role: str, tools: list[Any], text: str, *, streamed: bool = False) -> str:
    model = LLM("openai/gpt-4.1", stream=streamed)
    agent = Agent(role=role, goal="Help.", backstory="Works in a shop.", llm=model, tools=tools)
    task = Task(description=text, expected_output="One sentence.", agent=agent)
    return Crew(name=role, agents=[agent], tasks=[task]).kickoff().raw


def ask_billing(task: str) -> str:
    """Ask the billing agent."""
    return run("billing", [tool(shop.look_up)], task)


TOOLS = [tool(shop.look_up), tool(shop.refund), tool(ask_billing)]
with using_session(shop.SESSION_ID):
    run("support", TOOLS, shop.FIRST)
    run("support", TOOLS, shop.SECOND, streamed=True)
