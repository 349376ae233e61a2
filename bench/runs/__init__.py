"""Jobs, where they run, and the store of their records."""
