"""Reads a Wavefront OBJ file. General mesh libraries regroup its vertices by material, and this keeps their order."""

from __future__ import annotations

import re
from codecs import BOM_UTF8
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

import numpy as np

from plantcept.cloud import Mesh
from plantcept.errors import PlantceptError
from plantcept.io.limits import check_size
from plantcept.io.meshes.obj_faces import read_faces, read_materials
from plantcept.io.meshes.polygons import to_mesh
from plantcept.io.table import Table
from plantcept.io.text.blocks import Block, read_blocks
from plantcept.io.text.parser import Layout
from plantcept.io.text.rows import parse_columns

_COLOURED = ("x", "y", "z", "red", "green", "blue")
_NAMES = {3: _COLOURED[:3], 4: (*_COLOURED[:3], "w"), 6: _COLOURED, 7: (*_COLOURED, "alpha")}
_ANNOUNCED = re.compile(rb"\n# Vertices: (\d{1,30})\s")  # by MeshLab
_ANNOUNCED_FACES = re.compile(rb"\n# Faces: (\d{1,30})\s")
_COLOURED_LINE = re.compile(rb"(?m)^((?:[ \t]++\S++){3})(?:[ \t]++[-+.,\deE]++){3}[ \t]*+$")
_CORNER_WITH_OTHER_NORMAL = re.compile(rb" (-?\d++)/-?\d*+/(?!\1\b)[-\d]")


def read_obj(path: Path) -> Table:
    with path.open("rb") as file:
        first = next(_statements(file, b"v", "vertex"), None)
        if first is None:
            raise PlantceptError("holds no points: found no line that starts with 'v'")
        check_size(path.stat().st_size * first.data.count(b"\n") // file.tell())
        columns = _read_vertices(file, len(first.data.split(b"\n", 1)[0].split()))
        count = len(columns["x"])
        file.seek(0)
        if (announced := _ANNOUNCED.search(file.read(1024))) and int(announced[1]) > count:
            raise PlantceptError(f"is cut short: it announces {int(announced[1])} vertices, but holds {count}")
        normals = parse_columns(lambda: _statements(file, b"vn", "normal"), Layout(3))
        if len(normals[0]) == count and not any(
            _CORNER_WITH_OTHER_NORMAL.search(block.data) for block in read_blocks(file, 0)
        ):
            columns.update(zip(("nx", "ny", "nz"), normals, strict=True))
        return Table(columns, mesh=_read_mesh(path, file, columns))


def _read_mesh(path: Path, file: BinaryIO, columns: dict[str, np.ndarray]) -> Mesh | None:
    if (faces := read_faces(file)) is None:
        return None
    polygons, names, libraries = faces
    textures, unread = read_materials(path, names, libraries, with_plain="red" not in columns)
    file.seek(0)
    announced = max([len(polygons.sizes), *map(int, _ANNOUNCED_FACES.findall(file.read(1024)))])
    return to_mesh([columns[axis] for axis in "xyz"], polygons, textures, announced, unread)


def _read_vertices(file: BinaryIO, width: int) -> dict[str, np.ndarray]:
    if width not in _NAMES:
        raise PlantceptError(f"vertex 1 has {width} values, but a vertex is x y z, or x y z r g b")
    try:
        columns = parse_columns(lambda: _statements(file, b"v", "vertex"), Layout(width))
    except PlantceptError as error:
        # Of several objects in one file, only some may be coloured.
        if width not in (3, 6):
            raise
        try:
            columns = parse_columns(lambda: map(_without_colour, _statements(file, b"v", "vertex")), Layout(3))
        except PlantceptError:
            raise error from None
    if not len(columns[0]):
        raise PlantceptError("holds no points")
    return dict(zip(_NAMES[len(columns)], columns, strict=True))


def _without_colour(block: Block) -> Block:
    if not block.data.endswith(b"\n"):
        raise PlantceptError("a last line that was cut would pass for one without colour")
    return block._replace(data=_COLOURED_LINE.sub(rb"\1", block.data))


def _statements(file: BinaryIO, keyword: bytes, noun: str) -> Iterator[Block]:
    """What follows `keyword` on the lines that start with it."""
    pattern = re.compile(rb"\n[ \t]*+%b(?=\s|$)([^\r\n#]*+)" % keyword)
    number = 1
    for block in read_blocks(file, 0):
        if keyword[-1:] in block.data and (rows := pattern.findall(b"\n" + block.data.removeprefix(BOM_UTF8))):
            if not all(map(bytes.strip, rows)):
                raise PlantceptError(f"{noun} {number + [*map(bytes.strip, rows)].index(b'')} has no values")
            is_open = block.data.endswith(keyword + rows[-1])  # the file ends on this line, with no line end
            yield Block(b"\n".join(rows) + (b"" if is_open else b"\n"), number, noun)
            number += len(rows)
