"""One file or folder a generator, each registered by an entry point."""
