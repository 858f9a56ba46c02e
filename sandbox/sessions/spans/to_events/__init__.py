"""Turns the records of a session's spans into its messages, model calls and tool calls."""
