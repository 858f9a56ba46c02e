"""Formats and repairs an eval's source."""
