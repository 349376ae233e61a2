"""The prior studies as tables, words and figures."""
