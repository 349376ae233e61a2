"""One search for each kind of rule."""
