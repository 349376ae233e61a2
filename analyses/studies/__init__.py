"""One module a study. Each has `sections(results)`, which yields nothing if its records are not there."""
