"""Feedback: its rows, the values that they come to, and finding the sessions of events."""
