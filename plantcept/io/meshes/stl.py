"""Reads an STL file. It repeats a vertex for each of its triangles, so equal ones are joined."""

from __future__ import annotations

import io
import re
from pathlib import Path

import numpy as np
from trimesh.exchange.stl import load_stl_ascii, load_stl_binary

from plantcept.errors import PlantceptError
from plantcept.io.damage import check_count, refusing_damage
from plantcept.io.meshes.polygons import Polygons, to_mesh
from plantcept.io.table import Table

_HEADER, _TRIANGLE = 84, 50  # bytes
_FACET = re.compile(rb"facet\s+normal|outer\s+loop", re.IGNORECASE)
_VERTEX = re.compile(rb"[\r\n][ \t]*+(vertex[ \t][^\r\n]*+)", re.IGNORECASE)
_ENDING = re.compile(rb"endsolid[^\r\n]*+[\s\0\x1a,;]*+\Z", re.IGNORECASE)


@np.errstate(invalid="ignore")
def read_stl(path: Path) -> Table:
    data = path.read_bytes()
    announced = int.from_bytes(data[_HEADER - 4 : _HEADER], "little")
    length = _HEADER + _TRIANGLE * announced
    with refusing_damage("its triangles"):
        if 0 <= len(data) - length < _TRIANGLE:
            check_count(announced)
            corners = load_stl_binary(io.BytesIO(data[:length]))["vertices"]
        elif _FACET.search(data, 0, 4096):
            corners = _ascii_corners(data)
        else:
            raise PlantceptError(
                f"is cut short or no STL file: {announced} triangles need {length} bytes, and it has {len(data)}"
            )
    corners = np.ascontiguousarray(corners + 0)  # which makes -0 into 0
    _, first, vertex = np.unique(corners.view(f"V{3 * corners.itemsize}"), return_index=True, return_inverse=True)
    order = np.argsort(first)
    axes = list(corners[first[order]].T)
    polygons = Polygons.of_triangles(np.argsort(order)[vertex].reshape(-1, 3))
    return Table(dict(zip("xyz", axes, strict=True)), mesh=to_mesh(axes, polygons))


def _ascii_corners(data: bytes) -> np.ndarray:
    if not _ENDING.search(data[-4096:]):
        raise PlantceptError("is cut short: it does not end with 'endsolid'")
    # The library is given the vertices alone, since it takes words in a solid's name for statements.
    lines = _VERTEX.findall(data)
    check_count(len(lines))
    text = b"\n".join([b"solid", *lines, b"endsolid"]).replace(b",", b".").decode("ascii")
    corners = load_stl_ascii(io.StringIO(text))["vertices"]
    if len(corners) != len(lines) or len(lines) != 3 * data.lower().count(b"endloop"):
        raise PlantceptError("is damaged: each facet must have three vertices of three numbers")
    return corners
