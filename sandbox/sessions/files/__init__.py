"""Finds the sessions in files and folders, and hands each file to its format's reader."""
