"""Parses PTX files: for each station of a laser scanner, ten lines of header and then a line for each grid cell."""

from __future__ import annotations

import re
from pathlib import Path

import numpy as np

from plantcept.errors import PlantceptError
from plantcept.io.colors import RGB
from plantcept.io.limits import check_size
from plantcept.io.numbers import to_number
from plantcept.io.table import Table
from plantcept.io.text.blocks import Block, Lines, start_of_text
from plantcept.io.text.parser import Layout
from plantcept.io.text.rows import parse_columns

# Columns, rows, the scanner's position and its three axes, then the four rows of the pose, which alone is applied.
_HEADER_WIDTHS = (1, 1, 3, 3, 3, 3, 4, 4, 4, 4)
_PLAIN, _COLOURED = 4, 7
_ZEROS = rb"[ \t]*+(?:-?0[.,]?+0*+[ \t]++){3}"
_FIRST_POINT = re.compile(rb"^(?!%b)[ \t]*+\S.*" % _ZEROS, re.MULTILINE)
_EMPTY_CELL = re.compile(rb"^%b\S++(?:(?:[ \t]++\d++){3})?[ \t\r]*+$" % _ZEROS, re.MULTILINE)


def read_ptx(path: Path) -> Table:
    coords, values, total = [], [], 0
    with path.open("rb") as file:
        lines = Lines(file, start_of_text(file.read(256)))
        while lines.remain():
            cells, pose = _read_header(lines)
            check_size(total := total + cells)
            for block in lines.take(cells, f"its last station has {{}} of {cells} points; export it again"):
                columns = _parse(block)
                coords.append(_registered(np.column_stack(columns[:3]), pose))
                values.append(_intensity_and_color(columns[3:]))
    if not any(np.isfinite(coord).any() for coord in coords):
        raise PlantceptError("holds no points")
    columns = [*np.concatenate(coords).T, *map(np.concatenate, zip(*values, strict=True))]
    return Table(dict(zip((*"xyz", "intensity", *RGB), columns, strict=True)), unit="m", up="+z", padding=(RGB,))


def _read_header(lines: Lines) -> tuple[int, np.ndarray]:
    """The number of cells, and the pose as a matrix that multiplies rows from the right."""
    found = (
        (block.place(index), line.decode(errors="replace").split())
        for block in lines.take(len(_HEADER_WIDTHS), "its last station has {} of 10 header lines; export it again")
        for index, line in enumerate(block.data.split(b"\n"))
        if line.strip()
    )
    rows = []
    for (place, cells), width in zip(found, _HEADER_WIDTHS, strict=False):
        row = np.array([to_number(cell) for cell in cells], np.float64)
        if len(row) != width or not np.isfinite(row).all() or (width == 1 and not cells[0].isdecimal()):
            wanted = "a count" if width == 1 else f"{width} numbers"
            raise PlantceptError(f"is damaged or no PTX file: {place} should hold {wanted} of a station's header")
        rows.append(row)
    pose = np.array(rows[6:])
    if not np.allclose(pose[:, 3], (0, 0, 0, 1), atol=1e-5) or not pose[:3, :3].any(axis=1).all():
        raise PlantceptError(f"is damaged: the matrix that ends on {place} is no pose; export it again")
    return int(rows[0][0]) * int(rows[1][0]), pose


def _parse(block: Block) -> list[np.ndarray]:
    point = _FIRST_POINT.search(block.data)
    width = len(point[0].split()) if point else _PLAIN
    if point and width not in (_PLAIN, _COLOURED):
        place = block.place(block.data.count(b"\n", 0, point.start()))
        raise PlantceptError(f"{place} has {width} values, but a PTX point has x y z intensity, and may have r g b")
    try:
        return parse_columns([block].copy, Layout(width))
    except PlantceptError:
        # An empty cell may lack the colour that the points have.
        even = block._replace(data=_EMPTY_CELL.sub(b" ".join([b"0"] * width), block.data))
        return parse_columns([even].copy, Layout(width))


@np.errstate(invalid="ignore", over="ignore")
def _registered(local: np.ndarray, pose: np.ndarray) -> np.ndarray:
    """A beam that hit nothing is written as 0 0 0. It keeps its row, as NaN."""
    coord = local @ pose[:3, :3] + pose[3, :3]
    coord[~local.any(axis=1)] = np.nan
    return coord


@np.errstate(over="ignore")
def _intensity_and_color(columns: list[np.ndarray]) -> list[np.ndarray]:
    intensity, *color = (column.astype(np.float32) for column in columns)
    return [intensity, *(color or np.zeros((3, len(intensity)), np.float32))]
