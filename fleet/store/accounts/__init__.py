"""Stores organisations, keys and sign-ins."""
