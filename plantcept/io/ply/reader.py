"""Reads a PLY file: points, a mesh or splats."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from plantcept.errors import PlantceptError
from plantcept.io.ply.ascii import read_ascii
from plantcept.io.ply.binary import read_binary
from plantcept.io.ply.faces import face_element, mesh_of, read_faces
from plantcept.io.ply.frame import stated_frame
from plantcept.io.ply.header import Element, read_header
from plantcept.io.ply.packed import unpack_splats
from plantcept.io.table import Columns, Table, name_columns


def has_faces(path: Path) -> bool:
    with suppress(OSError, PlantceptError), path.open("rb") as file:  # an error is reported when it is read
        return face_element(read_header(file)) is not None
    return False


def ply_tables(path: Path, rows: int | None) -> Iterator[Table]:
    """Chunks of so many rows if the file is binary and has only points, or all rows as one."""
    with path.open("rb") as file:
        header = read_header(file)
        vertex, face, start = header.element("vertex"), face_element(header), file.tell()
        if vertex is None or not vertex.count or not vertex.scalars:
            raise PlantceptError("holds no points")

        def chunks(element: Element | None, rows: int | None = None, until: Element | None = None) -> Iterator[Columns]:
            file.seek(start)
            if element is None or not element.count or not element.scalars:
                return
            names = [each.name for each in element.scalars]
            if header.byte_order:
                yield from (name_columns(names, each) for each in read_binary(file, header, element, rows, until))
            else:
                yield name_columns(names, read_ascii(file, header, element, until))

        whole, mesh = None, None
        if any(each.name == "packed_position" for each in vertex.scalars):
            whole = [unpack_splats(lambda name: next(chunks(header.element(name)), {})).columns]
        elif face:
            whole = list(chunks(vertex, until=face if vertex in header.before(face) else None))
            file.seek(start)
            values, begin_well = read_faces(file, header, face, vertex.count)
            if not begin_well:  # then the vertices are sure only if the elements fill the file
                whole = list(chunks(vertex))
            mesh = mesh_of(path, header, face, values, whole[0])
        elif not (rows and header.byte_order):
            whole = list(chunks(vertex))
        unit, up, crs = stated_frame(header.comments, whole or chunks(vertex, rows))
        for columns in whole or chunks(vertex, rows):
            yield Table(columns, unit=unit, up=up or _signed(header.vertical_axis, list(columns)), crs=crs, mesh=mesh)


def _signed(axis: str, names: list[str]) -> str | None:
    if len(axis) != 1:
        return axis or None
    # Splats keep the camera's axes, in which y points down.
    return "-y" if axis == "y" and "f_dc_0" in names else f"+{axis}"
