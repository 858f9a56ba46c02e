"""The RPCs for writing evals, and the messages that they and the command give."""
