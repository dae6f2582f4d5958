"""Writes LAS 1.4: standard dimensions where a field is one, and extra bytes for the rest."""

from __future__ import annotations

from collections.abc import Container
from itertools import count
from typing import BinaryIO

import laspy
import numpy as np

from plantcept.cloud import Cloud
from plantcept.errors import PlantceptError
from plantcept.io.colors import RGB, quantize
from plantcept.io.crs import to_geo_keys
from plantcept.io.las.grid import choose_grid
from plantcept.io.las.records import REMAINDERS, RETURNS, add_records
from plantcept.io.seal import seal
from plantcept.io.table import row_slices

_LONGEST_NAME = 31
_MOST_EXTRA_DIMENSIONS = 341  # their descriptions fill one record
_BYTES_PER_WRITE = 1 << 25


def write_las(cloud: Cloud, columns: dict[str, np.ndarray], file: BinaryIO, compress: bool) -> None:
    """Write the cloud's coordinates, colour and frame, with these other columns."""
    grid = choose_grid(cloud)
    header = laspy.LasHeader(version="1.4", point_format=_point_format(cloud, columns))
    header.scales, header.offsets = grid.scales, grid.offsets
    names = _add_dimensions(header, columns, () if grid.holds_all else REMAINDERS)
    add_records(header, cloud, names if cloud.color is None else names | dict(zip(RGB, RGB, strict=True)))

    with laspy.LasWriter(file, header, do_compress=compress, closefd=False) as writer:
        step = _BYTES_PER_WRITE // max(header.point_format.size, 128)
        for rows in row_slices(len(cloud), step):
            integers, remainder, is_off = grid.place(cloud.coord[rows])
            values = dict(zip("XYZ", integers.T, strict=True))
            if not grid.holds_all:
                values.update(zip(REMAINDERS, remainder.T, strict=True), withheld=is_off)
            if cloud.color is not None:
                values.update(zip(RGB, quantize(cloud.color[rows], np.uint16).T, strict=True))
            values |= {name: np.ones(len(integers)) for name in RETURNS}  # 0 is no valid return
            values |= {dimension: columns[name][rows] for dimension, name in names.items()}
            writer.write_points(_pack(values, header.point_format))
    seal(file)


def _pack(values: dict[str, np.ndarray], point_format: laspy.PointFormat) -> laspy.PackedPointRecord:
    points = laspy.PackedPointRecord.zeros(len(values["X"]), point_format)
    for name, column in values.items():
        if name in points.array.dtype.names:
            points.array[name] = column
        else:
            points[name] = column.astype(np.uint8)  # a few bits of a shared byte
    return points


def _point_format(cloud: Cloud, columns: dict[str, np.ndarray]) -> int:
    """Format 6, 7 or 8, unless `scan_angle_rank` or GeoTIFF keys need the older 1 or 3."""
    names = set(map(_squeezed, columns))
    is_new = bool(names & {"scanangle", "nir", "scannerchannel"})
    if not is_new and ("scananglerank" in names or to_geo_keys(cloud)):
        return 1 if cloud.color is None else 3
    return 8 if "nir" in names else 6 if cloud.color is None else 7


def _add_dimensions(
    header: laspy.LasHeader, columns: dict[str, np.ndarray], doubles: tuple[str, ...]
) -> dict[str, str]:
    """Find or make a dimension for each column, and return the column of each."""
    point_format = header.point_format
    free = {_squeezed(each.name): each for each in point_format.dimensions if each.name not in (*"XYZ", *RGB)}
    taken = {*point_format.dimension_names, *point_format.dtype().names, *laspy.point.dims.OLD_LASPY_NAMES, *REMAINDERS}
    names, extra = {}, [laspy.ExtraBytesParams(name, np.float64) for name in doubles]
    for name, values in columns.items():
        if _squeezed(name) in free and _fits(values, free[_squeezed(name)]):
            names[free.pop(_squeezed(name)).name] = name
        else:
            short = _short_name(name, {*taken, *names})
            names[short] = name
            extra.append(laspy.ExtraBytesParams(short, _storage(values)))
    if len(extra) > _MOST_EXTRA_DIMENSIONS:
        raise PlantceptError(f"LAS holds {_MOST_EXTRA_DIMENSIONS} extra fields, not {len(extra)}; write PLY instead")
    header.add_extra_dims(extra)
    for record in header.vlrs.get("ExtraBytesVlr"):
        for description in record.extra_bytes_structs:
            description.options = 0  # no minimum and maximum: laspy would take them from the first point alone
    return names


def _squeezed(name: str) -> str:
    """One spelling for laspy's `gps_time` and PDAL's `GpsTime`."""
    return name.replace("_", "")


def _fits(values: np.ndarray, dimension: laspy.DimensionInfo) -> bool:
    if dimension.kind == laspy.DimensionKind.FloatingPoint:
        return values.dtype.kind == "f"
    pieces = (values[rows].astype(np.float64) for rows in row_slices(len(values)))
    return all((piece == np.rint(piece).clip(dimension.min, dimension.max)).all() for piece in pieces)


def _short_name(name: str, taken: Container[str]) -> str:
    endings = (f"_{number}" if number else "" for number in count())
    return next(short for ending in endings if (short := name[: _LONGEST_NAME - len(ending)] + ending) not in taken)


def _storage(values: np.ndarray) -> np.dtype:
    if values.dtype.kind == "f":
        return np.dtype(np.float32 if values.itemsize <= 4 else np.float64)
    if values.itemsize == 8 and int(values.min(initial=0)) >= -(2**31) and int(values.max(initial=0)) < 2**31:
        return np.dtype(np.int32)
    return np.dtype(np.uint8 if values.dtype.kind == "b" else values.dtype.name)
