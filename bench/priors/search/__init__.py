"""Searches for the options that make a prior look most real."""
