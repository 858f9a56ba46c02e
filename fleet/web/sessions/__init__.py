"""The grid of sessions."""
