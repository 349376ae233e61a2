"""What a generator and a prior are, and how they are found and run."""
