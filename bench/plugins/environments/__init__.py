"""Generators that run under another Python interpreter, because their requirements conflict with ours."""
