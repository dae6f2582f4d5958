"""Which module parses which file. Each is imported on first use, with the library that it needs."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from pkgutil import resolve_name

from plantcept.errors import PlantceptError
from plantcept.io.table import Table

TEXT_SUFFIXES = (".txt", ".xyz", ".csv", ".asc", ".pts")
OUTPUT_SUFFIXES = {"ply": ".ply", "las": ".las", "laz": ".laz", "txt": ".txt", "csv": ".csv", "pointcept": ""}

# These yield tables of so many rows. Every other reader returns one table.
_PLY, _LAS, _TEXT = _CHUNKED = "ply.reader:ply_tables", "las.reader:las_tables", "text.reader:text_tables"
_READERS = {
    ".ply": _PLY,
    ".pcd": "pcd:read_pcd",
    ".las": _LAS,
    ".laz": _LAS,
    ".e57": "e57:read_e57",
    ".obj": "meshes.obj:read_obj",
    ".stl": "meshes.stl:read_stl",
    ".glb": "meshes.gltf:read_gltf",
    ".gltf": "meshes.gltf:read_gltf",
    ".usdz": "meshes.usdz:read_usdz",
    **dict.fromkeys(TEXT_SUFFIXES, _TEXT),
    ".npy": "arrays:read_arrays",
    ".npz": "arrays:read_arrays",
    ".splat": "splats.splat:read_splat",
    ".spz": "splats.spz:read_spz",
    ".sog": "splats.sog:read_sog",
    ".ptx": "text.ptx:read_ptx",
    ".zip": "archive:read_archive",
}
SUFFIXES = tuple(_READERS)


def is_pointcept_folder(path: Path) -> bool:
    """Whether this folder is one scan, kept as coord.npy with an array for each other attribute."""
    return (path / "coord.npy").is_file()


def read_table(path: Path) -> Table:
    """Parse a file or a Pointcept folder. An error gives the cause, and leaves it to the caller to name the file."""
    (table,) = read_tables(path, None)
    return table


def read_tables(path: Path, rows: int | None) -> Iterator[Table]:
    """`read_table` in chunks of about so many rows, where the format allows it."""
    name = _reader_name(path)
    if path.stat().st_size == 0 and path.is_file():
        raise PlantceptError("the file is empty")
    if name is None and path.is_dir():
        raise PlantceptError("is a folder without coord.npy, not a scan")
    if name is None:
        raise PlantceptError(f"not a format that can be read ({' '.join(SUFFIXES)})")
    reader = resolve_name(f"plantcept.io.{name}")
    return reader(path, rows) if name in _CHUNKED else iter([reader(path)])


def has_chunks(path: Path) -> bool:
    """Whether a large file can be worked on in chunks. A mesh cannot, since its faces join them."""
    name = _reader_name(path)
    return name in _CHUNKED and not (name == _PLY and resolve_name("plantcept.io.ply.reader:has_faces")(path))


def _reader_name(path: Path) -> str | None:
    if path.is_dir():
        return "pointcept:read_pointcept" if is_pointcept_folder(path) else None
    return _READERS.get(path.suffix.lower())
