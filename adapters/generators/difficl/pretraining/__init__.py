"""From corpora and priors to weights."""
