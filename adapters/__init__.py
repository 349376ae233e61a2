"""The built-in generators and priors, each registered by an entry point."""
