"""Carries words and 64-bit integers through formats that have no type for them, as one column for each byte."""

from __future__ import annotations

import re
from itertools import count, takewhile

import numpy as np

from plantcept.io.table import free_name, row_slices

_FIRST_BYTE = re.compile(r"(?P<name>.+)_(?P<kind>utf8|int64|uint64)_byte_0")


def is_words(values: np.ndarray) -> bool:
    return values.dtype.kind not in "biuf"


def exceeds_doubles(values: np.ndarray) -> bool:
    """Whether these are integers, such as time stamps in nanoseconds, that a double would round."""
    return values.dtype.kind in "iu" and max(int(values.max(initial=0)), -int(values.min(initial=0))) > 2**53


def as_words(values: np.ndarray) -> np.ndarray:
    """Bytes, dates or objects as an array of strings."""
    if values.dtype.kind == "S":
        return np.strings.decode(values, "utf-8", "replace")
    return values if values.dtype.kind == "U" else np.array([str(value) for value in values], str)


def split_bytes(name: str, values: np.ndarray) -> dict[str, np.ndarray]:
    if is_words(values):
        pieces = [np.strings.encode(as_words(values[rows]), "utf-8", "replace") for rows in row_slices(len(values))]
        kind, packed = "utf8", np.concatenate([np.empty(0, "S1"), *pieces])
    else:
        kind, packed = values.dtype.name, np.ascontiguousarray(values, values.dtype.newbyteorder("<"))
    columns = packed.view(np.uint8).reshape(len(packed), packed.itemsize).T
    return {f"{name}_{kind}_byte_{position}": column for position, column in enumerate(columns)}


def join_bytes(columns: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """Undo `split_bytes` wherever its columns are still whole."""
    joined = dict(columns)
    for first in filter(None, map(_FIRST_BYTE.fullmatch, columns)):
        name, kind = first["name"], first["kind"]
        parts = list(takewhile(columns.__contains__, (f"{name}_{kind}_byte_{position}" for position in count())))
        if (kind != "utf8" and len(parts) != 8) or not all(_holds_bytes(columns[part]) for part in parts):
            continue
        packed = np.stack([joined.pop(part).astype(np.uint8) for part in parts], axis=1)
        dtype = np.dtype(f"S{len(parts)}") if kind == "utf8" else np.dtype(kind).newbyteorder("<")
        values = packed.view(dtype)[:, 0]
        joined[free_name(name, joined)] = as_words(values) if kind == "utf8" else values
    return joined


def _holds_bytes(values: np.ndarray) -> bool:
    return not is_words(values) and bool((values.astype(np.uint8) == values).all())
