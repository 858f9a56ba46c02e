"""Holds a real server's reading of real frameworks against what their scripted agents did."""
