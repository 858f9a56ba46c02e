"""Each method of the gRPC API translates its messages and calls one service."""
