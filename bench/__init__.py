"""Tables, the generator interface, metrics, the runner and the record store."""
