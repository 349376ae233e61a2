"""From a file to a typed table and back, and the tables that benchmarks use."""
