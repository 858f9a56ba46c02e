"""What the agent did, read from a session's events: its calls, messages, turns and steps."""
