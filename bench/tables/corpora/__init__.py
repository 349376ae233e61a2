"""Collections of real tables, read one table at a time."""
