"""Which module parses which file. Each is imported on first use, with the library that it needs."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from importlib import import_module
from pathlib import Path

from plantcept.errors import PlantceptError
from plantcept.io.table import Table

TEXT_SUFFIXES = (".txt", ".xyz", ".csv", ".asc", ".pts")
OUTPUT_SUFFIXES = {"ply": ".ply", "las": ".las", "laz": ".laz", "txt": ".txt", "csv": ".csv", "pointcept": ""}

# Each format's module, which offers `read_name` for the name of its file or package.
_MODULES = {
    ".ply": "ply.reader",
    ".pcd": "pcd",
    ".las": "las.reader",
    ".laz": "las.reader",
    ".e57": "e57",
    ".obj": "meshes.obj",
    ".stl": "meshes.stl",
    ".glb": "meshes.gltf",
    ".gltf": "meshes.gltf",
    ".usdz": "meshes.usdz",
    **dict.fromkeys(TEXT_SUFFIXES, "text.reader"),
    ".npy": "arrays",
    ".npz": "arrays",
    ".splat": "splats.splat",
    ".spz": "splats.spz",
    ".sog": "splats.sog",
    ".ptx": "text.ptx",
    ".zip": "archive",
}
SUFFIXES = tuple(_MODULES)
_CHUNKED = ("las.reader", "ply.reader", "text.reader")  # these also offer `name_tables`


def is_pointcept_folder(path: Path) -> bool:
    """Whether this folder is one scan, kept as coord.npy with an array for each other attribute."""
    return (path / "coord.npy").is_file()


def read_table(path: Path) -> Table:
    """Parse a file or a Pointcept folder. An error gives the cause, and leaves it to the caller to name the file."""
    module = _reader(path)
    return _function(module, "read_{}")(path)


def read_tables(path: Path, rows: int) -> Iterator[Table]:
    """`read_table` in chunks of about so many rows, where the format allows it."""
    module = _reader(path)
    return _function(module, "{}_tables")(path, rows) if module in _CHUNKED else iter([read_table(path)])


def has_chunks(path: Path) -> bool:
    """Whether a large file can be worked on in chunks. A mesh cannot, since its faces join them."""
    module = _module(path)
    return module in _CHUNKED and not (module == "ply.reader" and _function(module, "has_faces")(path))


def _reader(path: Path) -> str:
    module = _module(path)
    if path.stat().st_size == 0 and path.is_file():
        raise PlantceptError("the file is empty")
    if module is None and path.is_dir():
        raise PlantceptError("is a folder without coord.npy, not a scan")
    if module is None:
        raise PlantceptError(f"not a format that can be read ({' '.join(SUFFIXES)})")
    return module


def _module(path: Path) -> str | None:
    if path.is_dir():
        return "pointcept" if is_pointcept_folder(path) else None
    return _MODULES.get(path.suffix.lower())


def _function(module: str, name: str) -> Callable:
    format = module.removesuffix(".reader").rpartition(".")[2]
    return getattr(import_module(f"plantcept.io.{module}"), name.format(format))
