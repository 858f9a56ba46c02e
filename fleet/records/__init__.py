"""The values that the store, the services and the interfaces pass to each other. No SQL."""
