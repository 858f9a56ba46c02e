"""LangGraph, with a second graph as a tool."""

from typing import Any

import shop
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition
from openinference.instrumentation.langchain import LangChainInstrumentor

shop.export_telemetry()
LangChainInstrumentor().instrument()


def graph_of(name: str, tools: list[Any], checkpointer: Any = None) -> Any:
    model = ChatOpenAI(model="gpt-4.1", stream_usage=True).bind_tools(tools)
    builder = StateGraph(MessagesState)
    builder.add_node("model", lambda state: {"messages": [model.invoke(state["messages"])]})
    builder.add_node("tools", ToolNode(tools, handle_tool_errors=True))
    builder.add_edge(START, "model")
    builder.add_conditional_edges("model", tools_condition)
    builder.add_edge("tools", "model")
    return builder.compile(name=name, checkpointer=checkpointer)


def ask_billing(task: str) -> str:
    """Ask the billing agent."""
    return billing.invoke({"messages": [("user", task)]})["messages"][-1].content


billing = graph_of("billing", [shop.look_up])
support = graph_of("support", [shop.look_up, shop.refund, ask_billing], InMemorySaver())
config = {"configurable": {"thread_id": shop.SESSION_ID}}
support.invoke({"messages": [("user", shop.FIRST)]}, config)
list(support.stream({"messages": [("user", shop.SECOND)]}, config, stream_mode="messages"))
