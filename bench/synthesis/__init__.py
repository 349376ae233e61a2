"""From a table to checkpoints, and from a checkpoint to rows that may leave."""
