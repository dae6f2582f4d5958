"""Results as compressed JSON. Unlike a pickle, it can hold no code: only values and the types that the reader names."""

from __future__ import annotations

import base64
import gzip
import json
from collections.abc import Iterable, Mapping
from dataclasses import fields, is_dataclass
from typing import Any

import numpy as np


def packed(value: object) -> bytes:
    return gzip.compress(json.dumps(_plain(value)).encode(), 1, mtime=0)


def unpacked(content: bytes, types: Iterable[type]) -> Any:
    """`types` are the dataclasses and named tuples that it may hold."""
    builders: dict[str, Any] = {each.__name__: each for each in types}
    builders |= {"array": _array, "tuple": lambda *items: items, "dict": lambda *pairs: dict(pairs)}

    def built(tagged: dict[str, list]) -> object:
        ((kind, parts),) = tagged.items()
        return builders[kind](*parts)

    return json.loads(gzip.decompress(content), object_hook=built)


def _plain(value: Any) -> object:
    """All but a list, a number and a string becomes an object with one key, which names its type."""
    if isinstance(value, str):  # NumPy's too
        return value
    if isinstance(value, np.ndarray | np.generic):
        return {"array": [value.dtype.str, value.shape, base64.b64encode(value.tobytes()).decode()]}
    if is_dataclass(value):
        return {type(value).__name__: [_plain(getattr(value, each.name)) for each in fields(value)]}
    if isinstance(value, Mapping):
        return {"dict": [_plain(list(pair)) for pair in value.items()]}
    if isinstance(value, tuple):
        return {type(value).__name__: list(map(_plain, value))}
    return list(map(_plain, value)) if isinstance(value, list) else value


def _array(dtype: str, shape: list[int], content: str) -> np.ndarray | np.generic:
    return np.frombuffer(bytearray(base64.b64decode(content)), dtype).reshape(shape)[()]
