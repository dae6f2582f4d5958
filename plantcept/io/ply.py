"""Reads the vertices of a PLY file."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from plantcept.errors import PlantceptError
from plantcept.io.ply_ascii import read_ascii
from plantcept.io.ply_binary import read_binary
from plantcept.io.ply_frame import stated_frame
from plantcept.io.ply_header import read_header
from plantcept.io.table import Table, name_columns


def read_ply(path: Path) -> Table:
    (table,) = ply_tables(path, None)
    return table


def ply_tables(path: Path, rows: int | None) -> Iterator[Table]:
    """Chunks of so many rows if the file is binary, or all rows as one."""
    with path.open("rb") as file:
        header = read_header(file)
        vertex = next((element for element in header.elements if element.name == "vertex"), None)
        if vertex is None or not vertex.count or not vertex.scalars:
            raise PlantceptError("holds no points")
        names = [each.name for each in vertex.scalars]
        if "packed_position" in names:
            raise PlantceptError("is a compressed splat PLY, which cannot be read; export it uncompressed")
        start = file.tell()

        def chunks() -> Iterator[dict[str, np.ndarray]]:
            file.seek(start)
            parts = read_binary(file, header, vertex, rows) if header.byte_order else [read_ascii(file, header, vertex)]
            yield from (name_columns(names, columns) for columns in parts)

        whole = None if rows and header.byte_order else list(chunks())
        unit, up, crs = stated_frame(header.comments, whole or chunks())
        for columns in whole or chunks():
            yield Table(columns, unit=unit, up=up or _signed(header.vertical_axis, names), crs=crs)


def _signed(axis: str, names: list[str]) -> str | None:
    if len(axis) != 1:
        return axis or None
    # Splats keep the camera's axes, in which y points down.
    return "-y" if axis == "y" and "f_dc_0" in names else f"+{axis}"
