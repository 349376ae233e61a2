"""The harness. Its folders are layers, which docs/architecture.md describes."""
