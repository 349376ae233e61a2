"""Which jobs each study needs, as its TOML file says."""
