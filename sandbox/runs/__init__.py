"""Runs evals on sessions, and decides what comes of each run: results, a skip or a failure."""
