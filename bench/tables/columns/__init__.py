"""Column types, and how each is spelled in a file."""
