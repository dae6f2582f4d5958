"""Reads the vertices of a binary PLY file, and checks that its elements fill it."""

from __future__ import annotations

from collections.abc import Iterator
from typing import BinaryIO

import numpy as np

from plantcept.errors import PlantceptError
from plantcept.io.limits import check_size
from plantcept.io.ply.header import Element, Header
from plantcept.io.table import row_slices

_NO_BYTES, _NO_PLACES = np.empty(0, np.uint8), np.empty(0, np.int64)


def read_binary(
    file: BinaryIO, header: Header, wanted: Element, rows: int | None, until: Element | None = None
) -> Iterator[list[np.ndarray]]:
    """One array for each of an element's single values, so many rows at a time. Records with lists come at once.

    The elements from `until` on are not checked.
    """
    start = file.tell()
    size = file.seek(0, 2) - start
    needed = sum(element.least_bytes for element in header.before(until))
    claim = f"its header announces {wanted.count} points in at least {needed} bytes, but {size} follow"
    if size < needed:
        raise PlantceptError(f"is cut short: {claim}")
    rows = wanted.count if rows is None or wanted.has_lists else min(rows, wanted.count)
    check_size(rows)

    record = np.dtype([("", f"{header.byte_order}{each.dtype.str[1:]}") for each in wanted.scalars])
    records = np.empty(wanted.count if wanted.has_lists else 0, record)
    at = first = start
    for element in header.before(until):
        first = at if element is wanted else first
        at = end_of(file, header, element, at, records.view(np.uint8) if element is wanted else _NO_BYTES)
    if until is None and start + size - at >= record.itemsize:
        raise PlantceptError(
            f"is damaged: {start + size - at} bytes follow the {wanted.count} points that it announces"
        )
    file.seek(first)
    for chunk in row_slices(wanted.count, rows):
        if not wanted.has_lists:
            records = np.empty(chunk.stop - chunk.start, record)
            file.readinto(records.view(np.uint8).data)  # type: ignore[attr-defined]
        yield [records[name] for name in record.names or ()]


def record_starts(data: np.ndarray, at: int, element: Element, big_endian: bool, most: int) -> np.ndarray:
    """Where each of an element's whole records begins, up to `most` of them."""
    if stride := _stride_if_alike(data, at, element, big_endian, most):
        return at + stride * np.arange(min(most, (len(data) - at) // stride))
    count = _walked(data, at, min(most, len(data)), element, big_endian)[0]
    check_size(count)
    _walked(data, at, count, element, big_endian, starts=(starts := np.empty(count, np.int64)))
    return starts


def end_of(file: BinaryIO, header: Header, element: Element, at: int, out: np.ndarray = _NO_BYTES) -> int:
    """Where an element that starts `at` ends. If it has lists, its single values are packed into `out`."""
    size, end, big_endian = file.seek(0, 2), at + element.least_bytes, header.byte_order == ">"
    if element.has_lists and element.count and end <= size:
        data = np.asarray(np.memmap(file, np.uint8, "r"))
        stride = None if len(out) else _stride_if_alike(data, at, element, big_endian, element.count)
        end = at + stride * element.count if stride else _walked(data, at, element.count, element, big_endian, out)[1]
    if not 0 <= end <= size:
        raise PlantceptError(f"is cut short or damaged: it ends inside its {element.name[:40]!r} element")
    return end


def _walked(
    data: np.ndarray,
    at: int,
    count: int,
    element: Element,
    big_endian: bool,
    out: np.ndarray = _NO_BYTES,
    starts: np.ndarray = _NO_PLACES,
) -> tuple[int, int]:
    from plantcept.io.ply.lists import walk  # numba is slow to load, and most meshes are spared it

    sizes = np.array([each.dtype.itemsize for each in element.properties], np.int64)
    item_sizes = np.array([each.item_size for each in element.properties], np.int64)
    return walk(data, at, count, sizes, item_sizes, big_endian, out, starts)


def _stride_if_alike(data: np.ndarray, at: int, element: Element, big_endian: bool, most: int) -> int | None:
    """A record's size, if all of up to `most` have lists as long as the first's, as in a mesh of triangles."""
    stride, lengths = 0, []
    for each in element.properties:
        value = slice(stride, stride + each.dtype.itemsize)
        stride = value.stop
        if each.item_size:
            lengths.append(value)
            stride += each.item_size * int.from_bytes(data[at:][value].tobytes(), "big" if big_endian else "little")
    count, spare = divmod(len(data) - at, stride)
    if count == 0 or (count < most and spare):  # the last one may be shorter, and whole
        return None
    records = data[at : at + stride * min(count, most)].reshape(-1, stride)
    return stride if all((records[:, length] == records[0, length]).all() for length in lengths) else None
