"""Reads and writes Pointcept's layout: a folder for each scan, with a .npy file for each attribute.

What Pointcept has no place for goes into plantcept.json, which it ignores.
"""

from __future__ import annotations

import json
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib import format as npy

from plantcept.cloud import Cloud
from plantcept.conventions import REMOVED, UNLABELLED
from plantcept.errors import PlantceptError
from plantcept.io.arrays import load_array, named_table
from plantcept.io.atomic import atomic_folder, atomic_write
from plantcept.io.colors import is_8_bit, quantize
from plantcept.io.damage import refusing_damage
from plantcept.io.seal import blank_seal, checksum, seal
from plantcept.io.table import Table, flat_columns, free_name, row_slices

NOTES = "plantcept.json"
_IGNORED = -1
_RESERVED = ("coord", "color", "normal", "pose", "removed")
_FILE_MANAGERS_OWN = {".DS_Store", "Thumbs.db", "desktop.ini"}
_FARTHEST = 100  # times the scan's size: beyond it, Pointcept's float32 would blur the scan
_SAMPLE_ROWS = 20_000

_Rows = Callable[[slice], np.ndarray]


def read_pointcept(folder: Path) -> Table:
    arrays = {path.stem: _load(path) for path in _files(folder) if path.suffix == ".npy" and path.stem != "pose"}
    if not (folder / NOTES).exists():
        return named_table(arrays)
    with refusing_damage(NOTES):
        notes = _read_notes(folder)
        own = [(name, arrays.pop(stem)) for stem, name in notes["fields"].items() if stem in arrays]
        removed = arrays.pop("removed", False)
        arrays["coord"] = arrays["coord"] + np.array(notes["origin"], np.float64)
        if "color" in arrays:
            arrays["color"] = arrays["color"] / np.float32(255)
        columns = flat_columns([*named_table(arrays).columns.items(), *own])
        if "class_ids" in notes and "segment" in columns:
            columns["segment"] = _user_ids(columns["segment"], notes["class_ids"], removed)
        unit, up, crs = (notes[key] and str(notes[key]) for key in ("unit", "up", "crs"))
    return Table(columns, True, unit, up, crs)


def write_pointcept(cloud: Cloud, columns: dict[str, np.ndarray], folder: Path) -> None:
    """Write the cloud's coordinates, colour and normals, with its labels and other fields from `columns`."""
    _check_replaceable(folder)
    origin = _origin(cloud.coord)
    notes: dict[str, Any] = {"unit": cloud.unit, "up": cloud.up, "crs": cloud.crs, "origin": origin.tolist()}
    arrays: dict[str, _Rows] = {"coord": lambda rows: cloud.coord[rows] - origin}
    if (color := cloud.color) is not None:
        fits_bytes = is_8_bit(color)
        arrays["color"] = lambda rows: quantize(color[rows], np.uint8) if fits_bytes else np.float32(255) * color[rows]
    if (normal := cloud.normal) is not None:
        arrays["normal"] = lambda rows: normal[rows].astype(np.float32)
    if (segment := cloud.segment) is not None:
        names = {each.id: each.name for each in cloud.classes}
        ids = [*names, *(int(each) for each in np.unique(segment) if each >= 0 and each not in names)]
        notes |= {"class_ids": ids, "class_names": [names.get(each, str(each)) for each in ids]}
        arrays["segment"] = lambda rows: _class_indices(segment[rows], ids)
        arrays["removed"] = lambda rows: segment[rows] == REMOVED
    notes["fields"] = {}
    for name, values in columns.items():
        if name != "segment" or segment is None:
            stem = free_name(re.sub(r"[^\w%+-]", "_", name)[:100], {*_RESERVED, *arrays})
            arrays[stem] = (values[:, None] if name == "strength" else values).__getitem__
            notes["fields"][stem] = name
    with atomic_folder(folder) as partial:
        notes["files"] = {f"{stem}.npy": _save(partial / f"{stem}.npy", len(cloud), arrays[stem]) for stem in arrays}
        with atomic_write(partial / NOTES) as file:
            file.write(json.dumps({"seal": blank_seal()} | notes, indent=1).encode())
            seal(file)


def has_its_arrays(folder: Path) -> bool:
    """Whether the folder holds just the arrays that its notes list, unchanged."""
    ours = _files_written(folder)
    found = [path for path in _files(folder) if path.name != NOTES]
    return {path.name for path in found} == {*ours} and all(_checksum(path) == ours[path.name] for path in found)


def _files(folder: Path) -> list[Path]:
    return sorted(path for path in folder.iterdir() if path.name not in _FILE_MANAGERS_OWN and path.name[:2] != "._")


def _load(path: Path) -> np.ndarray:
    try:
        return load_array(path)
    except PlantceptError as error:
        raise PlantceptError(f"{path.name} {error}") from None


def _read_notes(folder: Path) -> dict[str, Any]:
    return json.loads((folder / NOTES).read_bytes())


def _files_written(folder: Path) -> dict[str, str]:
    """The name and checksum of each array that plantcept wrote here."""
    try:
        return dict(_read_notes(folder)["files"])
    except (OSError, ValueError, LookupError, TypeError):
        return {}


def _checksum(path: Path) -> str:
    with path.open("rb") as file:
        return f"crc32 {checksum(file)}"


def _check_replaceable(folder: Path) -> None:
    if folder.is_dir():
        ours = _files_written(folder)
        others = [path.name for path in _files(folder) if not (ours and path.name in (*ours, NOTES) and path.is_file())]
        if others:
            raise PlantceptError(f"holds {others[0]}, which plantcept did not write; choose another folder")
    elif folder.exists():
        raise PlantceptError("is a file, but a Pointcept scan is a folder; choose another name")


def _origin(coord: np.ndarray) -> np.ndarray:
    sample = coord[:: len(coord) // _SAMPLE_ROWS + 1]
    sample = sample[np.isfinite(sample).all(axis=1)]
    if len(sample) == 0:
        return np.zeros(3)
    low, middle, high = np.percentile(sample, (5, 50, 95), axis=0, method="nearest")
    return np.where(np.abs(middle) > _FARTHEST * (high - low).max(), np.rint(middle), 0)


def _class_indices(segment: np.ndarray, ids: list[int]) -> np.ndarray:
    indices = np.full(len(segment), _IGNORED, np.int32)
    for index, class_id in enumerate(ids):
        indices[segment == class_id] = index
    return indices


def _user_ids(indices: np.ndarray, ids: list[int], removed: np.ndarray | bool) -> np.ndarray:
    if not np.isin(indices, range(_IGNORED, len(ids))).all():
        raise PlantceptError(f"segment.npy holds a class beyond the {len(ids)} that {NOTES} lists")
    segment = np.array([*ids, UNLABELLED], np.int64)[indices.astype(np.intp)]
    segment[removed & (indices == _IGNORED)] = REMOVED
    return segment


def _save(path: Path, count: int, rows: _Rows) -> str:
    """Write an array slice by slice, and return its checksum."""
    empty = rows(slice(0))
    header = {"descr": npy.dtype_to_descr(empty.dtype), "fortran_order": False, "shape": (count, *empty.shape[1:])}
    with atomic_write(path) as file:
        npy.write_array_header_1_0(file, header)
        for piece in row_slices(count):
            file.write(rows(piece).tobytes())
    return _checksum(path)
