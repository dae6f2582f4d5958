"""Reads the vertices of a binary PLY file, and checks that its elements fill it."""

from __future__ import annotations

from collections.abc import Iterator
from typing import BinaryIO

import numpy as np

from plantcept.errors import PlantceptError
from plantcept.io.limits import check_size
from plantcept.io.ply_header import Element, Header
from plantcept.io.table import row_slices


def read_binary(file: BinaryIO, header: Header, vertex: Element, rows: int | None) -> Iterator[list[np.ndarray]]:
    """One array for each of the vertex's single values, so many rows at a time. Vertices with lists come at once."""
    start = file.tell()
    size = file.seek(0, 2) - start
    needed = sum(element.least_bytes for element in header.elements)
    claim = f"its header announces {vertex.count} points in at least {needed} bytes, but {size} follow"
    if size < needed:
        raise PlantceptError(f"is cut short: {claim}")
    rows = vertex.count if rows is None or vertex.has_lists else min(rows, vertex.count)
    check_size(rows)

    record = np.dtype([("", f"{header.byte_order}{each.dtype.str[1:]}") for each in vertex.scalars])
    records = np.empty(vertex.count * vertex.has_lists, record)
    at = first = start
    for element in header.elements:
        first = at if element is vertex else first
        if element.has_lists and element.count:
            out = records.view(np.uint8) if element is vertex else np.empty(0, np.uint8)
            at = _read_with_lists(file, at, element, header.byte_order == ">", out)
        else:
            at += element.least_bytes
        if not 0 <= at <= start + size:
            raise PlantceptError(f"is cut short or damaged: it ends inside its {element.name[:40]!r} element")
    if start + size - at >= record.itemsize:
        raise PlantceptError(
            f"is damaged: {start + size - at} bytes follow the {vertex.count} points that it announces"
        )
    file.seek(first)
    for chunk in row_slices(vertex.count, rows):
        if not vertex.has_lists:
            records = np.empty(chunk.stop - chunk.start, record)
            file.readinto(records.view(np.uint8).data)  # type: ignore[attr-defined]
        yield [records[name] for name in record.names or ()]


def _read_with_lists(file: BinaryIO, at: int, element: Element, big_endian: bool, out: np.ndarray) -> int:
    """Return where the element ends, or -1."""
    data = np.asarray(np.memmap(file, np.uint8, "r"))
    if not len(out) and (end := _end_if_alike(data, at, element, big_endian)):
        return end
    from plantcept.io.ply_lists import walk  # numba is slow to load, and most meshes are spared it

    sizes = np.array([each.dtype.itemsize for each in element.properties], np.int64)
    item_sizes = np.array([each.item_size for each in element.properties], np.int64)
    return walk(data, at, element.count, sizes, item_sizes, big_endian, out)


def _end_if_alike(data: np.ndarray, at: int, element: Element, big_endian: bool) -> int | None:
    """Where the element ends if every record has lists as long as the first's, as a mesh of triangles does."""
    stride, lengths = 0, []
    for each in element.properties:
        value = slice(stride, stride + each.dtype.itemsize)
        stride = value.stop
        if each.item_size:
            lengths.append(value)
            stride += each.item_size * int.from_bytes(data[at:][value].tobytes(), "big" if big_endian else "little")
    end = at + stride * element.count
    if end > len(data):
        return None
    records = data[at:end].reshape(element.count, stride)
    return end if all((records[:, length] == records[0, length]).all() for length in lengths) else None
