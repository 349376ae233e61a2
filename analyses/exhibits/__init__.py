"""What studies build their tables and figures from."""
