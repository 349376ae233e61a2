"""How the columns of a table depend on each other, whatever the shape of each."""
