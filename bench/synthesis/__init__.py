"""From a table to checkpoints, and from a checkpoint to rows that may leave.

`whole_table.py` shows the whole path, as `synth` takes it: a `Handling` prepares the rows, `checkpoints.py` trains a
generator on them, and `release/` draws and writes the output. With `--epsilon`, `private/` does the first two.
"""
