"""Priors, and how far their tables are from real ones."""
