"""Reduces each span, alone, to a record of what it says."""
