"""Generators from other people's packages."""
