"""Stores deployed evals, and the jobs and backfills that run them."""
