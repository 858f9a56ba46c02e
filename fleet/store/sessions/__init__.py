"""Stores sessions: their events, spans, revisions and attributes, and their deletion."""
