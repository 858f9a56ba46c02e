"""Readers of chat logs, of coding agents' logs, and of benchmarks' results."""
