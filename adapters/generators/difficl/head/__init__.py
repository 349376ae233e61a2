"""The optional target head, which is fitted to the table at hand."""
