"""Reviewing sessions, and how well an eval agrees with feedback."""
