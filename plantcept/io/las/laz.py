"""Unpacks the points of a LAZ file. lazrs trusts the sizes that it reads, so each is checked before it sees them."""

from __future__ import annotations

import struct
from collections.abc import Iterator
from typing import BinaryIO

import laspy
import lazrs

from plantcept.errors import PlantceptError
from plantcept.io.limits import check_expansion, check_size

_SETTINGS = struct.Struct("<H30xH")  # the kind of compressor, and the number of items that make up a point
_POINT_BY_POINT, _LAYERED = 2, 3
_EXTRA_BYTES_ITEM = 14
_LAYERS_OF_ITEM = {10: 9, 11: 1, 12: 2, 13: 1}
_CODER_TAIL = 8  # more bytes than the arithmetic coder writes after its last point

Chunks = list[tuple[int, int]]  # the points and bytes of each


def unpack_points(file: BinaryIO, length: int, header: laspy.LasHeader, rows: int) -> Iterator[bytearray]:
    """The points of a file of `length` bytes, in whole chunks of its own that add up to at least `rows`."""
    settings, point_size = header.vlrs.get("LasZipVlr")[0].record_data, header.point_format.size
    layers = _count_layers(settings, header.point_format)
    check_expansion(header.point_count * point_size, length)
    table = _read_chunk_table(file, length, header, lazrs.LazVlr(settings))
    file.seek(header.offset_to_point_data + 8)
    first = count = 0
    for end, (points, _) in enumerate(table, 1):
        if (count := count + points) < rows and end < len(table):
            continue
        check_size(count)
        chunks, first, count = table[first:end], end, 0
        packed = memoryview(file.read(sum(size for _, size in chunks)))
        if layers:
            _check_layers(packed, chunks, layers, point_size)
        elif end == len(table) and _has_spare_points(packed, settings, chunks[-1], point_size):
            raise PlantceptError(f"is damaged: it holds more than the {header.point_count} points that it announces")
        yield _unpack(packed, settings, chunks, point_size)


def _unpack(packed: memoryview, settings: bytes, chunks: Chunks, point_size: int) -> bytearray:
    points = bytearray(sum(count for count, _ in chunks) * point_size)
    lazrs.decompress_points_with_chunk_table(bytes(packed), settings, points, chunks)
    return points


def _count_layers(settings: bytes, point_format: laspy.PointFormat) -> int:
    """How many separately packed layers a chunk has. Those of the older point formats have none."""
    expected = lazrs.LazVlr.new_for_compression(point_format.id, point_format.num_extra_bytes).record_data()
    items = _items(settings)
    compressor, count = _SETTINGS.unpack_from(settings)
    if items != _items(expected) or count != len(items) or compressor not in (_POINT_BY_POINT, _LAYERED):
        raise PlantceptError("is damaged, or packed in a way that cannot be read; unpack it to LAS")
    return sum(size if kind == _EXTRA_BYTES_ITEM else _LAYERS_OF_ITEM.get(kind, 0) for kind, size in items)


def _items(settings: bytes) -> list[tuple[int, int]]:
    return [(kind, size) for kind, size, _ in struct.iter_unpack("<HHH", settings[_SETTINGS.size :])]


def _read_chunk_table(file: BinaryIO, length: int, header: laspy.LasHeader, settings: lazrs.LazVlr) -> Chunks:
    def number_at(position: int, form: str) -> int:
        file.seek(position)
        return struct.unpack(form, file.read(struct.calcsize(form)))[0]

    first = header.offset_to_point_data + 8
    start = number_at(first - 8, "<q")
    if start == -1:  # written to a pipe
        start = number_at(length - 8, "<q")
    if not first < start <= length - 8:
        raise PlantceptError(f"is cut short: the table that ends its {header.point_count} packed points is missing")
    mismatch = PlantceptError(f"is damaged: its packed chunks do not hold the {header.point_count} points announced")
    if number_at(start + 4, "<I") > (start - first) // header.point_format.size + 1:
        raise mismatch
    file.seek(start)
    chunks = lazrs.read_chunk_table_only(file, settings)
    if chunks and not settings.uses_variable_size_chunks():
        full = settings.chunk_size()
        chunks = [(min(full, header.point_count - index * full), size) for index, (_, size) in enumerate(chunks)]
    counts, sizes = [count for count, _ in chunks], [size for _, size in chunks]
    while counts and counts[-1] == 0 and sizes[len(counts) - 1] < header.point_format.size:
        counts.pop()  # some writers close with an empty chunk
    if sum(counts) != header.point_count or min(counts) <= 0 or sum(sizes) > start - first:
        raise mismatch
    return chunks[: len(counts)]


def _check_layers(packed: memoryview, chunks: Chunks, layers: int, point_size: int) -> None:
    """A chunk is its first point, its number of points, the size of each layer, and the layers."""
    start, sizes = 0, struct.Struct(f"<{point_size}x{1 + layers}I")
    for count, size in chunks:
        found, *layer_sizes = sizes.unpack_from(packed, start)
        if found != count or sizes.size + sum(layer_sizes) != size:
            raise PlantceptError(f"is damaged: a packed chunk does not hold the {count} points announced")
        start += size


def _has_spare_points(packed: memoryview, settings: bytes, last: tuple[int, int], point_size: int) -> bool:
    """Whether the last chunk holds more points than announced: then those unpack even without its last bytes."""
    count, size = last
    if size <= point_size + _CODER_TAIL:
        return False
    try:
        _unpack(packed[-size:-_CODER_TAIL], settings, [(count, size - _CODER_TAIL)], point_size)
    except lazrs.LazrsError:
        return False
    return True
