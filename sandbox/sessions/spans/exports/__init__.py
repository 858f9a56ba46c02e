"""Readers of the files and requests in which spans come."""
