"""The service: catalog, scheduling, store and auth, and its thin interfaces."""
