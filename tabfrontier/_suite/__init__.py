"""`tabfrontier reproduce`: every study of a suite, into one folder."""
