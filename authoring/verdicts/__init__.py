"""Says what runs add up to: counts, intervals, differences and gates. Nothing here does I/O."""
