"""Stores alerts, destinations and the messages that wait for them."""
