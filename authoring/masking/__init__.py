"""Replacing personal data and secrets by placeholders, and finding the evals that this blinds."""
