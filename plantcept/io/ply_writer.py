"""Writes the vertices of a PLY file."""

from __future__ import annotations

import json
from pathlib import Path
from typing import BinaryIO

import numpy as np

from plantcept.errors import PlantceptError
from plantcept.io.ply_header import LONGEST_LINE, METADATA, TYPE_NAMES
from plantcept.io.table import Table, row_slices

_OPENING = "ply", "format binary_little_endian 1.0", "comment Written by plantcept"


def write_ply(table: Table, file: BinaryIO) -> None:
    columns = table.columns
    record = np.dtype([(name, _storage(name, values).newbyteorder("<")) for name, values in columns.items()])
    count = len(columns["x"])
    lines = [
        *_OPENING,
        *(f"comment plantcept {key} {json.dumps(value)}" for key in METADATA if (value := getattr(table, key))),
        f"element vertex {count}",
        *(f"property {TYPE_NAMES[record[name].name]} {name}" for name in columns),
        "end_header\n",
    ]
    file.write("\n".join(lines).encode("ascii"))
    for rows in row_slices(count):
        file.write(np.rec.fromarrays([values[rows] for values in columns.values()], dtype=record).data)


def was_written_here(path: Path) -> bool:
    """Whether plantcept was the last to save this file. CloudCompare, for one, adds its own name."""
    with path.open("rb") as file:
        header = file.read(LONGEST_LINE).partition(b"end_header")[0].decode("latin-1").splitlines()
    ours = ("element vertex", "property", "comment plantcept")
    return tuple(line for line in header if not line.startswith(ours)) == _OPENING


def _storage(name: str, values: np.ndarray) -> np.dtype:
    """A PLY type that holds these values exactly."""
    if values.dtype.name in TYPE_NAMES:
        return values.dtype
    if values.dtype.kind in "bf":
        return np.dtype(np.uint8 if values.dtype.kind == "b" else np.float64)
    if values.dtype.kind in "iu":
        largest = max(int(values.max(initial=0)), -int(values.min(initial=0)))
        if largest <= 2**53:
            return np.dtype(np.int32 if largest < 2**31 else np.float64)
    raise PlantceptError(f"PLY has no type that holds the {values.dtype} values of {name} exactly")
