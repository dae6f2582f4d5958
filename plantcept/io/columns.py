"""Finds coordinates, colour and normals among a table's columns, by name."""

from __future__ import annotations

import re
from collections.abc import Iterable

import numpy as np

from plantcept.cloud import Cloud
from plantcept.errors import PlantceptError
from plantcept.io.table import Table

Triple = tuple[str, ...]

_COORD_NAMES: list[Triple] = [
    *(
        tuple(pattern.format(axis) for axis in "xyz")
        for pattern in ("{}", "p{}", "pos_{}", "position_{}", "point_{}", "coord_{}", "{}_coord")
    ),
    *(("easting", "northing", height) for height in ("elevation", "height", "altitude", "z")),
    ("points:0", "points:1", "points:2"),  # ParaView
]
_COLOR_NAMES: list[Triple] = [
    ("red", "green", "blue"),
    ("r", "g", "b"),
    ("rf", "gf", "bf"),
    ("diffuse_red", "diffuse_green", "diffuse_blue"),
]
_NORMAL_NAMES: list[Triple] = [
    ("nx", "ny", "nz"),
    ("normal_x", "normal_y", "normal_z"),
    ("normalx", "normaly", "normalz"),
]
_HARMONIC_NAMES = ("f_dc_0", "f_dc_1", "f_dc_2")
_CONSTANT_HARMONIC = 0.5 / np.sqrt(np.pi)


def coord_names(names: Iterable[str]) -> Triple | None:
    return _first_present(_COORD_NAMES, names)


def counts_rows(values: np.ndarray) -> bool:
    """Whether a column is the row number that spreadsheets and data frames add."""
    return bool(values[0] in (0, 1) and (values == values[0] + np.arange(len(values))).all())


def to_cloud(table: Table, name: str) -> Cloud:
    fields = dict(table.columns)
    axes = coord_names(fields)
    if axes is None:
        raise PlantceptError(f"has no x, y and z among its columns ({', '.join(fields)})")
    first = next(iter(fields))
    if re.fullmatch(r"column_1|index|idx|id|row|no\.?|n|#|unnamed:_0", first) and counts_rows(fields[first]):
        del fields[first]
    coord = np.stack([fields.pop(axis) for axis in axes], axis=1, dtype=np.float64)
    color, normal = _take_color(fields), _take_normal(fields)
    # Copies, so that a field does not keep the whole file in memory.
    fields = {key: values.astype(values.dtype.newbyteorder("=")) for key, values in fields.items()}
    return Cloud(coord, color, normal, fields=fields, unit=table.unit, up=table.up, crs=table.crs, name=name)


def _take_color(fields: dict[str, np.ndarray]) -> np.ndarray | None:
    if channels := _first_present(_COLOR_NAMES, fields):
        color = np.nan_to_num(np.stack([fields[channel] for channel in channels], axis=1))
        # The storage type is no guide: 0-255 is often kept in 16 bits, or in floats.
        scales = (1, 255, 65535) if color.dtype.kind == "f" else (255, 65535)
        brightest = float(color.max())
        if color.min() < 0 or brightest > scales[-1]:
            return None
        for channel in channels:
            del fields[channel]
        return color.astype(np.float32) / next(scale for scale in scales if brightest <= scale)
    if _first_present([_HARMONIC_NAMES], fields):
        harmonics = np.nan_to_num(np.stack([fields[name] for name in _HARMONIC_NAMES], axis=1))
        return np.clip(0.5 + _CONSTANT_HARMONIC * harmonics, 0, 1).astype(np.float32)
    return None


def _take_normal(fields: dict[str, np.ndarray]) -> np.ndarray | None:
    axes = _first_present(_NORMAL_NAMES, fields)
    if axes is None:
        return None
    normal = np.stack([fields.pop(axis) for axis in axes], axis=1).astype(np.float32)
    return normal if normal.any() else None  # some writers fill in zeros


def _first_present(triples: list[Triple], names: Iterable[str]) -> Triple | None:
    present = set(names)
    return next((triple for triple in triples if present.issuperset(triple)), None)
