"""Parses LAS and LAZ files."""

from __future__ import annotations

import io
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

import laspy
import numpy as np

from plantcept.errors import PlantceptError
from plantcept.io.checksum import checksum
from plantcept.io.colors import RGB
from plantcept.io.damage import check_count, check_length, refusing_damage
from plantcept.io.las_records import REMAINDERS, SOFTWARE, read_frame, read_notes
from plantcept.io.laz import unpack_points
from plantcept.io.limits import check_size
from plantcept.io.table import Table, flat_columns

_SIGNATURE = slice(26, 90)  # the header's system identifier and generating software
_LONGEST_HEADER = 375
_SMALLEST_RECORD, _EXTENDED_RECORD = 54, struct.Struct("<20xQ32x")


def read_las(path: Path) -> Table:
    with refusing_damage("its header or points"), np.errstate(invalid="ignore", over="ignore"):
        with path.open("rb") as file:
            _check_header(file, path.stat().st_size)
        data = path.read_bytes()
        header = laspy.LasHeader.read_from(io.BytesIO(data), read_evlrs=True)
        points = _read_points(data, header)
        if header.are_points_compressed:
            _check_box(points, header)
        notes = read_notes(header)
        columns = flat_columns(_fields(points, header, notes.get("names")))
        unit, up, crs = read_frame(header)
        if notes and header.generating_software == SOFTWARE:
            unit, up, crs = (notes[key] and str(notes[key]) for key in ("unit", "up", "crs"))
    return Table(columns, True, unit, up, crs)


def sign(file: BinaryIO) -> None:
    """Mark a finished file as ours. The name alone would not do, since laspy keeps it when it saves an edit."""
    signature = _signature(file)
    file.seek(_SIGNATURE.start)
    file.write(signature)


def was_written_here(path: Path) -> bool:
    with path.open("rb") as file:
        found = file.read(_SIGNATURE.stop)[_SIGNATURE]
        return SOFTWARE.encode() in found and found == _signature(file)


def _signature(file: BinaryIO) -> bytes:
    return struct.pack("32s32s", checksum(file, _SIGNATURE.stop).encode(), SOFTWARE.encode())


def _check_header(file: BinaryIO, size: int) -> None:
    """laspy would loop over, or allocate, whatever these counts say."""
    start = file.read(_LONGEST_HEADER)
    if not start.startswith(b"LASF"):
        raise PlantceptError("is not a LAS file: it does not start with 'LASF'")
    minor_version, first_point, records, count = struct.unpack_from("<25xB70xII3xI", start)
    if first_point > size or records * _SMALLEST_RECORD > first_point:
        raise PlantceptError("is damaged or cut short: its header announces more records than it holds")
    if minor_version >= 4:
        position, extended_records, count = struct.unpack_from("<QIQ", start, 235)
        for _ in range(extended_records):
            file.seek(min(position, size))
            position += _EXTENDED_RECORD.size + sum(_EXTENDED_RECORD.unpack(file.read(60).ljust(60, b"\0")))
            if position > size:
                raise PlantceptError("is cut short: the records that should follow its points are missing")
    check_size(count)


def _read_points(data: bytes, header: laspy.LasHeader) -> laspy.PackedPointRecord:
    count, size, start = header.point_count, header.point_format.size, header.offset_to_point_data
    if not (np.isfinite([header.scales, header.offsets]).all() and header.scales.all()):
        raise PlantceptError("its header is damaged: a scale is zero or no number")
    if not header.are_points_compressed:
        following = (header.number_of_evlrs and header.start_of_first_evlr, header.start_of_waveform_data_packet_record)
        end = min(position for position in (*following, len(data)) if position >= start)
        check_length(count, count * size, end - start, slack=size - 1)
    check_count(count)
    packed = unpack_points(data, header) if header.are_points_compressed else memoryview(data)[start:]
    return laspy.PackedPointRecord.from_buffer(packed, header.point_format, count)


def _fields(
    points: laspy.PackedPointRecord, header: laspy.LasHeader, names: dict[str, str] | None
) -> Iterator[tuple[str, np.ndarray]]:
    """`names` says which dimensions plantcept filled, and with which fields."""
    dimensions = {each.name: each for each in header.point_format.dimensions}
    for axis, scale, offset, remainder in zip("XYZ", header.scales, header.offsets, REMAINDERS, strict=True):
        del dimensions[axis]
        yield axis, points[axis] * scale + offset + (points[remainder] if dimensions.pop(remainder, None) else 0)
    if "red" in header.point_format.standard_dimension_names:
        channels = [points[dimensions.pop(channel).name] for channel in RGB]
        if names and "red" in names:
            yield from zip(RGB, (channel / np.float32(65535) for channel in channels), strict=True)
        elif any(channel.any() for channel in channels):
            yield from zip(RGB, channels, strict=True)
    for name, dimension in dimensions.items():
        values = np.asarray(points[name]) if dimension.is_standard else points.array[name]
        if dimension.scales is not None:
            values = values * dimension.scales
        if dimension.offsets is not None:
            values = values + dimension.offsets
        if names and name in names:
            yield names[name], values
        elif name == "withheld" and names is not None and REMAINDERS[0] in points.array.dtype.names:
            continue  # it only hides the rows that have no place on the grid
        elif not dimension.is_standard or values.any():  # every file has all standard dimensions, used or not
            yield name, values


def _check_box(points: laspy.PackedPointRecord, header: laspy.LasHeader) -> None:
    """LAZ has no checksum, but after a damaged byte the points wander off. A box without the first is stale."""
    margin = (header.maxs - header.mins).max()
    inside = np.ones(header.point_count, bool)
    lows, highs = ((edge - header.offsets) / header.scales for edge in (header.mins - margin, header.maxs + margin))
    for axis, low, high in zip("XYZ", lows, highs, strict=True):
        inside &= (points[axis] >= low) & (points[axis] <= high)
    if margin > 0 and inside[0] and not inside.all():
        raise PlantceptError(f"is damaged: point {inside.argmin() + 1} lies far outside the box in its header")
