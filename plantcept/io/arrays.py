"""Parses NumPy's .npy and .npz files. Nothing is ever unpickled."""

from __future__ import annotations

import io
import math
import warnings
import zipfile
from pathlib import Path
from typing import IO

import numpy as np
from numpy.lib import format as npy

from plantcept.errors import PlantceptError
from plantcept.io.byte_fields import as_words, is_words
from plantcept.io.colors import RGB
from plantcept.io.damage import check_count, check_length, refusing_damage
from plantcept.io.limits import check_expansion, check_size
from plantcept.io.table import Table, flat_columns, plain_name
from plantcept.io.text.headerless import guess_names

_COORD_ARRAYS = ("coord", "coords", "coordinates", "xyz", "points", "point", "pos", "position", "positions", "vertices")
_PARTS = {
    **dict.fromkeys(("color", "colors", "colour", "colours", "rgb", "rgba"), (*RGB, "alpha")),
    **dict.fromkeys(("normal", "normals"), ("nx", "ny", "nz")),
}
_LABEL_ARRAYS = ("segment", "instance", "label", "labels")
_MOST_COLUMNS = 64
_LONGEST_HEADER = 1 << 14


def read_arrays(path: Path) -> Table:
    arrays = _load_archive(path) if _is_archive(path) else {"": load_array(path)}
    tables = [array for array in arrays.values() if array.ndim > 0]
    if len(tables) != 1:
        return named_table(arrays)
    if tables[0].dtype.names:
        return named_table({name: tables[0].ravel()[name] for name in tables[0].dtype.names})
    return _plain_table(tables[0])


def load_array(path: Path) -> np.ndarray:
    with path.open("rb") as file:
        return _load(file, path.stat().st_size)


def named_table(arrays: dict[str, np.ndarray]) -> Table:
    """The arrays that have a row for each point. Others, such as a pose or a mesh's faces, are left out."""
    arrays = {plain_name(name): array for name, array in arrays.items() if array.ndim > 0}
    main = next((name for name in (*_COORD_ARRAYS, "x") if name in arrays), None)
    if main is None:
        found = ", ".join(map(repr, arrays))[:200] or "none"
        raise PlantceptError(f"has no array called coord, points, xyz or x; it has {found}")
    fields = [] if main == "x" and arrays[main].ndim == 1 else _point_columns(arrays.pop(main))
    count = len(fields[0][1] if fields else arrays[main])
    check_count(count)
    for name, array in arrays.items():
        if array.ndim == 2 and len(array) != count == array.shape[1] and len(array) <= 4:
            array = array.T
        if len(array) != count:
            if name in (*_PARTS, *_LABEL_ARRAYS, "y", "z"):
                raise PlantceptError(f"{name} has {len(array)} rows, but there are {count} points")
        elif name in _PARTS and array.ndim == 2 and 3 <= array.shape[1] <= len(_PARTS[name]):
            fields += zip(_PARTS[name], array.T, strict=False)
        else:
            fields.append((name, array))
    columns = flat_columns(fields)
    return Table({name: as_words(values) if is_words(values) else values for name, values in columns.items()})


def _point_columns(array: np.ndarray) -> list[tuple[str, np.ndarray]]:
    table = _plain_table(array)
    if len(table.columns) == 3:
        return list(zip("xyz", table.columns.values(), strict=True))
    return list(guess_names(table, (), intensity_first=False).columns.items())


def _plain_table(array: np.ndarray) -> Table:
    if array.ndim == 3 and len(array) == 1:
        array = array[0]
    if array.ndim == 2 and len(array) <= _MOST_COLUMNS < array.shape[1]:
        array = array.T
    if array.ndim != 2 or not 3 <= array.shape[1] <= _MOST_COLUMNS or array.dtype.kind not in "iuf":
        raise PlantceptError(f"holds {array.dtype.name} in the shape {array.shape}, not rows of x, y, z and more")
    check_count(len(array))
    return Table(flat_columns(("", column) for column in array.T), named=False)


def _is_archive(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(2) == b"PK"


def _load_archive(path: Path) -> dict[str, np.ndarray]:
    arrays = {}
    with refusing_damage("its archive"), zipfile.ZipFile(path) as archive:
        members = [member for member in archive.infolist() if member.filename.endswith(".npy")]
        check_expansion(sum(member.file_size for member in members), path.stat().st_size)
        for member in members:
            with archive.open(member) as file:
                arrays[member.filename.removesuffix(".npy")] = _load(file, member.file_size)
    return arrays


def _load(file: IO[bytes], size: int) -> np.ndarray:
    with refusing_damage("its array"), warnings.catch_warnings(action="ignore"):  # about headers from Python 2
        start = io.BytesIO(file.read(_LONGEST_HEADER))  # NumPy would allocate any length that the header claims
        is_old = npy.read_magic(start) == (1, 0)
        shape, _, dtype = (npy.read_array_header_1_0 if is_old else npy.read_array_header_2_0)(start)
        if dtype.hasobject:
            raise PlantceptError("holds pickled Python objects, which are unsafe to load; save plain arrays instead")
        rows = max(shape, default=1)
        check_length(rows, math.prod(shape) * dtype.itemsize, size - start.tell())
        check_size(rows)
        file.seek(0)
        return npy.read_array(file, allow_pickle=False)
