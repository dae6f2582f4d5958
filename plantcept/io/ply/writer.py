"""Writes the vertices of a PLY file."""

from __future__ import annotations

from typing import BinaryIO

import numpy as np

from plantcept.errors import PlantceptError
from plantcept.io.ply.frame import frame_comments
from plantcept.io.ply.header import TYPE_NAMES
from plantcept.io.seal import blank_seal, seal
from plantcept.io.table import Table, row_slices

_OPENING = "ply", "format binary_little_endian 1.0", "comment Written by plantcept"


def write_ply(table: Table, file: BinaryIO) -> None:
    columns = table.columns
    record = np.dtype([(name, _storage(name, values).newbyteorder("<")) for name, values in columns.items()])
    count = len(columns["x"])
    lines = [
        *_OPENING,
        f"comment {blank_seal()}",
        *frame_comments(table),
        f"element vertex {count}",
        *(f"property {TYPE_NAMES[record[name].name]} {name}" for name in columns),
        "end_header\n",
    ]
    file.write("\n".join(lines).encode("ascii"))
    for rows in row_slices(count):
        file.write(np.rec.fromarrays([values[rows] for values in columns.values()], dtype=record).view(np.uint8).data)
    seal(file)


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
