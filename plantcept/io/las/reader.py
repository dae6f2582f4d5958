"""Parses LAS and LAZ files."""

from __future__ import annotations

import struct
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import BinaryIO

import laspy
import numpy as np

from plantcept.errors import PlantceptError
from plantcept.io.colors import RGB
from plantcept.io.damage import check_count, check_length, refusing_damage
from plantcept.io.las.laz import unpack_points
from plantcept.io.las.records import REMAINDERS, RETURNS, SOFTWARE, read_frame, read_notes
from plantcept.io.table import Table, flat_columns, plain_name, row_slices

_CONTENT = "its header or points"
_LONGEST_HEADER = 375
_SMALLEST_RECORD, _EXTENDED_RECORD = 54, struct.Struct("<20xQ32x")


def las_tables(path: Path, rows: int | None) -> Iterator[Table]:
    """Chunks of about so many rows, or all rows as one."""
    with path.open("rb") as file:
        with refusing_damage(_CONTENT):
            _check_header(file, size := path.stat().st_size)
            file.seek(0)
            header = laspy.LasHeader.read_from(file, read_evlrs=True)
            check_count(min(header.point_count, rows or header.point_count))
            notes = read_notes(header)
            unit, up, crs = read_frame(header)
            if notes and header.generating_software == SOFTWARE:
                unit, up, crs = (notes[key] and str(notes[key]) for key in ("unit", "up", "crs"))
            spare = _spare_dimensions(header, (names := notes.get("names")) or {})
        chunks = _read_points(file, size, header, rows or header.point_count)
        while True:
            with refusing_damage(_CONTENT), np.errstate(invalid="ignore", over="ignore"):
                if (points := next(chunks, None)) is None:
                    return
                columns = flat_columns(_fields(points, header, names, spare))
            groups = [RGB, *((name,) for name in spare - {*RGB})]
            table = Table(columns, True, unit, up, crs, tuple(each for each in groups if {*each} <= spare & {*columns}))
            yield table if rows else table.without_padding()


def _check_header(file: BinaryIO, size: int) -> None:
    """laspy would loop over, or allocate, whatever these counts say."""
    start = file.read(_LONGEST_HEADER)
    if not start.startswith(b"LASF"):
        raise PlantceptError("is not a LAS file: it does not start with 'LASF'")
    minor_version, first_point, records = struct.unpack_from("<25xB70xII", start)
    if first_point > size or records * _SMALLEST_RECORD > first_point:
        raise PlantceptError("is damaged or cut short: its header announces more records than it holds")
    if minor_version >= 4:
        position, extended_records = struct.unpack_from("<QI", start, 235)
        for _ in range(extended_records):
            file.seek(min(position, size))
            position += _EXTENDED_RECORD.size + sum(_EXTENDED_RECORD.unpack(file.read(60).ljust(60, b"\0")))
            if position > size:
                raise PlantceptError("is cut short: the records that should follow its points are missing")


def _read_points(file: BinaryIO, length: int, header: laspy.LasHeader, rows: int) -> Iterator[laspy.PackedPointRecord]:
    count, size, start = header.point_count, header.point_format.size, header.offset_to_point_data
    if not (np.isfinite([header.scales, header.offsets]).all() and header.scales.all()):
        raise PlantceptError("its header is damaged: a scale is zero or no number")
    record = partial(laspy.PackedPointRecord.from_buffer, point_format=header.point_format)
    if header.are_points_compressed:
        yield from _within_box(map(record, unpack_points(file, length, header, rows)), header)
        return
    following = (header.number_of_evlrs and header.start_of_first_evlr, header.start_of_waveform_data_packet_record)
    end = min(position for position in (*following, length) if position >= start)
    check_length(count, count * size, end - start, slack=size - 1)
    file.seek(start)
    for chunk in row_slices(count, rows):
        yield record(file.read((chunk.stop - chunk.start) * size))


def _fields(
    points: laspy.PackedPointRecord, header: laspy.LasHeader, names: dict[str, str] | None, spare: set[str]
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
        else:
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
        elif names and name in RETURNS and (values == 1).all():
            continue  # the scan had none
        elif not dimension.is_standard or name in spare or values.any():
            yield name, values


def _spare_dimensions(header: laspy.LasHeader, names: dict[str, str]) -> set[str]:
    """The standard dimensions that may be mere padding: plantcept did not fill them, and no field has their name."""
    others = [*header.point_format.extra_dimension_names, *names.values()]
    return {*header.point_format.standard_dimension_names} - {*"XYZ", *names, *map(plain_name, others)}


def _within_box(
    chunks: Iterator[laspy.PackedPointRecord], header: laspy.LasHeader
) -> Iterator[laspy.PackedPointRecord]:
    """Refuse points far outside the header's box, which show damage. If the first is outside, the box is ignored."""
    margin = (header.maxs - header.mins).max()
    lows, highs = ((edge - header.offsets) / header.scales for edge in (header.mins - margin, header.maxs + margin))
    before, is_trusted = 0, margin > 0
    for points in chunks:
        inside = np.ones(len(points), bool)
        for axis, low, high in zip("XYZ", lows, highs, strict=True):
            inside &= (points[axis] >= low) & (points[axis] <= high)
        is_trusted &= before > 0 or inside[0]
        if is_trusted and not inside.all():
            raise PlantceptError(
                f"is damaged: point {before + inside.argmin() + 1} lies far outside the box in its header"
            )
        before += len(points)
        yield points
