"""Finds coordinates and normals among a table's columns, by name."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

Triple = tuple[str, ...]

_COORD_NAMES: list[Triple] = [
    *(
        tuple(pattern.format(axis) for axis in "xyz")
        for pattern in ("{}", "p{}", "pos_{}", "position_{}", "point_{}", "coord_{}", "{}_coord")
    ),
    *(("easting", "northing", height) for height in ("elevation", "height", "altitude", "z")),
    ("points:0", "points:1", "points:2"),  # ParaView
]
NORMAL_NAMES: list[Triple] = [
    ("nx", "ny", "nz"),
    ("normal_x", "normal_y", "normal_z"),
    ("normalx", "normaly", "normalz"),
]


def coord_names(names: Iterable[str]) -> Triple | None:
    return first_present(_COORD_NAMES, names)


def counts_rows(values: np.ndarray) -> bool:
    """Whether a column is the row number that spreadsheets and data frames add."""
    return bool(values[0] in (0, 1) and (values == values[0] + np.arange(len(values))).all())


def first_present(triples: list[Triple], names: Iterable[str]) -> Triple | None:
    present = set(names)
    return next((triple for triple in triples if present.issuperset(triple)), None)
