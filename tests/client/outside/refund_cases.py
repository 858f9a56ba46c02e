"""An agent's tests as a user writes them. They fail unless AGENT_ASKS is `yes`."""

import os

from scripted_agent import chat, run_traced

ASKS = os.environ.get("AGENT_ASKS") == "yes"


def test_by_its_messages(evals):
    evals.check("refund_rules.toml", messages=chat(ASKS))


def test_by_its_spans(evals):
    from opentelemetry import trace

    run_traced(trace.get_tracer("agent"), ASKS)
    evals.check("refund_rules.toml")
