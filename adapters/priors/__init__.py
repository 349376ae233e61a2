"""One file or folder a prior."""
