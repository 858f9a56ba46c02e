"""Each route of the HTTP API translates a request and calls one service."""
