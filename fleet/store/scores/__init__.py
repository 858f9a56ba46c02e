"""Stores runs and current scores, and adds them up."""
