"""Searches for the options that make a prior look most real, or teach the most."""
