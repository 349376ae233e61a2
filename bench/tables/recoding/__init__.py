"""Changes of columns round a generator: one keeps rules, and one tames columns as they really come."""
