"""The prior study's records as tables, words and figures."""
