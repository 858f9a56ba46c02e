"""Keeps figures for each hour, in the database or in memory, to make long windows quick."""
