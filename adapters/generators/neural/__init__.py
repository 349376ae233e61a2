"""The baselines whose makers publish no package, written from their papers."""
