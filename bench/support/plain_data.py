"""Nested dicts and lists of arrays, numbers and text, in one .npz file that runs no code when loaded."""

import json
from pathlib import Path
from typing import IO, Any

import numpy as np

from tabfrontier.bench.support.errors import GeneratorError, decoding


def save(tree: Any, path: Path | IO[bytes]) -> None:
    arrays: dict[str, Any] = {}

    def describe(node: Any) -> Any:
        if isinstance(node, np.ndarray | np.generic) and node.dtype != object:
            name = f"array{len(arrays)}"
            arrays[name] = node
            return {"array" if isinstance(node, np.ndarray) else "scalar": name}
        if isinstance(node, dict):
            return {"dict": [[describe(key), describe(value)] for key, value in node.items()]}
        if isinstance(node, list | tuple):
            return {"list" if isinstance(node, list) else "tuple": [describe(item) for item in node]}
        if node is None or isinstance(node, str | int | float):
            return node
        raise GeneratorError(
            f"A state that holds a {type(node).__name__} cannot be saved as plain data. "
            "Use NumPy arrays, or give the generator its own save and load."
        )

    layout = json.dumps(describe(tree))
    np.savez_compressed(path, layout=np.frombuffer(layout.encode(), np.uint8), **arrays)


def load(path: Path) -> Any:
    with decoding(path), Path(path).open("rb") as file, np.load(file, allow_pickle=False) as arrays:

        def rebuild(node: Any) -> Any:
            match node:
                case {"array": name}:
                    return arrays[name]
                case {"scalar": name}:
                    return arrays[name][()]
                case {"dict": pairs}:
                    return {rebuild(key): rebuild(value) for key, value in pairs}
                case {"list": items}:
                    return [rebuild(item) for item in items]
                case {"tuple": items}:
                    return tuple(rebuild(item) for item in items)
            return node

        return rebuild(json.loads(arrays["layout"].tobytes()))
