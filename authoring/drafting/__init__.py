"""Turns a description into an eval."""
