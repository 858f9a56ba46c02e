"""Which sessions match, as a plain value. `fleet.store.filters` translates it to SQL."""
