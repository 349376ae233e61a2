"""Records and the papers' figures, read back as tables."""
