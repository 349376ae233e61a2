"""Studies: records in, tables and figures out."""
