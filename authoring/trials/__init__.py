"""Tries evals on sessions: try-outs, comparisons and the tests in eval files."""
