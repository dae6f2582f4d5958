"""Keeps big text scans in a compact binary form, so that each is parsed once."""

from __future__ import annotations

import hashlib
import json
import os
import time
import zlib
from contextlib import suppress
from dataclasses import asdict, fields, replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import platformdirs
import safetensors.numpy

import plantcept.io
from plantcept.cloud import Cloud, Mesh, OrganClass
from plantcept.console import log
from plantcept.io.atomic import atomic_write
from plantcept.io.formats import TEXT_SUFFIXES

_SMALLEST_BYTES = 1_000_000
_BUDGET_BYTES = 20_000_000_000
_CLOCK_TICK = 2.0  # seconds; the coarsest file systems give all writes within one tick the same time
_ABANDONED = 3600  # seconds after which an unfinished entry has no writer any more
_DIVISORS = (1, 255, *(10**decimals for decimals in range(1, 11)))


def read_cached(path: str | Path, **options: Any) -> Cloud:
    """What `plantcept.read(path, **options)` gives, bit for bit."""
    source = Path(path).absolute()
    is_text = source.suffix.lower() in TEXT_SUFFIXES and os.access(source, os.R_OK) and source.is_file()
    if not is_text or source.stat().st_size < _SMALLEST_BYTES:
        return plantcept.io.read(path, **options)
    folder = Path(os.environ.get("PLANTCEPT_CACHE") or platformdirs.user_cache_dir("plantcept")) / "scans"
    key = ascii((str(source), sorted(item for item in options.items() if item[1] is not None)))
    entry = folder / f"{hashlib.sha256(key.encode()).hexdigest()[:32]}.cloud"
    stamp = _stamp(source)
    with suppress(OSError):
        if (cloud := _load(entry, source, stamp)) is not None:
            return cloud
    header = {"source": str(source), "stamp": stamp, "sha256": _sha256(source), "reader": _reader_version()}
    cloud = plantcept.io.read(path, **options)
    try:
        _prune(folder)
        _store(entry, header, cloud)
    except OSError as error:
        _warn_unwritable(folder, error.strerror)
    return cloud


def _stamp(source: Path) -> list[int] | None:
    """What any later change to the file must alter, or None if only its content can tell."""
    status = source.stat()
    if os.name == "nt" or time.time() - status.st_ctime < _CLOCK_TICK:  # Windows keeps no time of change
        return None
    return [status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino]


def _sha256(source: Path) -> str:
    with source.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@cache
def _reader_version() -> int:
    """Changes with the code that makes an entry, so that a corrected reader takes effect."""
    package = Path(plantcept.__file__).parent
    files = sorted([*package.glob("io/**/*.py"), *package.glob("labels/*.py"), package / "cloud.py", Path(__file__)])
    return zlib.crc32(b"".join(file.read_bytes() for file in files))


def _store(entry: Path, header: dict[str, Any], cloud: Cloud) -> None:
    """An entry is a line of JSON, then the arrays as safetensors, then a checksum of both."""
    values = {each.name: getattr(cloud, each.name) for each in fields(cloud)}
    arrays = {name: value for name, value in values.items() if isinstance(value, np.ndarray)}
    facts = {name: value for name, value in values.items() if name not in {*arrays, "fields", "classes", "mesh"}}
    arrays |= {f"fields.{name}": value for name, value in cloud.fields.items()}
    if cloud.mesh is not None:  # from the fields of a text file, which hold nothing more of it
        arrays["triangles"] = cloud.mesh.triangles
    tensors: dict[str, np.ndarray] = {}
    packing, words = {}, {}
    for name, array in arrays.items():
        if array.dtype.kind == "U":
            distinct, array = np.unique(array, return_inverse=True)
            words[name] = distinct.tolist(), distinct.dtype.str
        divisor, parts = _pack(np.ascontiguousarray(array))
        packing[name] = divisor
        tensors |= {f"{part}.{name}": value for part, value in parts.items()}
    classes = [asdict(each) for each in cloud.classes]
    header = header | {"facts": facts, "classes": classes, "packing": packing, "words": words}
    line, body = json.dumps(header).encode() + b"\n", safetensors.numpy.save(tensors)
    with atomic_write(entry) as file:
        file.writelines([line, body, zlib.crc32(body, zlib.crc32(line)).to_bytes(4)])


def _load(entry: Path, source: Path, stamp: list[int] | None) -> Cloud | None:
    content = entry.read_bytes()
    if len(content) < 5 or zlib.crc32(memoryview(content)[:-4]).to_bytes(4) != content[-4:]:
        return None
    end = content.index(b"\n")
    header = json.loads(content[:end])
    if header["reader"] != _reader_version():
        return None
    if (stamp is None or stamp != header["stamp"]) and _sha256(source) != header["sha256"]:
        return None
    tensors = safetensors.numpy.load(content[end + 1 : -4])
    arrays = {name: _unpack(tensors, name, divisor) for name, divisor in header["packing"].items()}
    arrays |= {name: np.array(distinct, dtype)[arrays[name]] for name, (distinct, dtype) in header["words"].items()}
    others = {name.removeprefix("fields."): arrays.pop(name) for name in list(arrays) if name.startswith("fields.")}
    with suppress(OSError):
        os.utime(entry)  # the least recently used go first
    triangles = arrays.pop("triangles", None)
    mesh = None if triangles is None else Mesh(triangles, len(triangles))
    cloud = Cloud(**header["facts"] | arrays, fields=others, mesh=mesh)
    return replace(cloud, classes=tuple(OrganClass(**each) for each in header["classes"]))


def _pack(array: np.ndarray) -> tuple[int | None, dict[str, np.ndarray]]:
    """Decimals as small integers over one divisor. Values that this would alter, such as NaN, are kept apart."""
    flat = array.ravel()
    sample = flat[:: len(flat) // 3000 * 3 + 1]  # a step that visits x, y and z alike
    divisor = next((each for each in _DIVISORS if _numerators(sample, each)[1].mean() < 0.02), None)
    if divisor is None:
        return None, {"values": array}
    numerators, altered = _numerators(array, divisor)
    lowest = numerators.min()
    numerators -= lowest
    packed = numerators.astype(np.min_scalar_type(numerators.max()))
    return divisor, {
        "values": packed,
        "lowest": np.array([lowest]),
        "at": np.flatnonzero(altered),
        "odd": array[altered],
    }


def _numerators(array: np.ndarray, divisor: int) -> tuple[np.ndarray, np.ndarray]:
    with np.errstate(all="ignore"):
        scaled = np.rint(array * np.float64(divisor))
    numerators = np.where(np.abs(scaled) < 2**52, scaled, 0).astype(np.int64)
    bits = f"u{array.itemsize}"
    return numerators, (numerators / divisor).astype(array.dtype).view(bits) != array.view(bits)


def _unpack(tensors: dict[str, np.ndarray], name: str, divisor: int | None) -> np.ndarray:
    if divisor is None:
        return tensors[f"values.{name}"]
    array, odd = tensors[f"values.{name}"].astype(np.float64), tensors[f"odd.{name}"]
    array += tensors[f"lowest.{name}"][0]
    array /= divisor
    array = array.astype(odd.dtype, copy=False)
    array.flat[tensors[f"at.{name}"]] = odd
    return array


@cache
def _prune(folder: Path) -> None:
    """Once in a process, remove what killed writers left, entries of deleted scans, and any beyond the budget."""
    for partial in folder.glob(".*.cloud.*.partial"):
        with suppress(OSError):
            if time.time() - partial.stat().st_mtime > _ABANDONED:
                partial.unlink()
    kept = []
    for entry in folder.glob("*.cloud"):
        with suppress(OSError):  # another run may be pruning too
            if _has_source(entry):
                kept.append((entry.stat().st_mtime, entry.stat().st_size, entry))
            else:
                entry.unlink()
    total = 0
    for _, size, entry in sorted(kept, reverse=True):
        if (total := total + size) > _BUDGET_BYTES:
            entry.unlink(missing_ok=True)


def _has_source(entry: Path) -> bool:
    with entry.open("rb") as file, suppress(ValueError, KeyError, TypeError):
        return Path(json.loads(file.readline())["source"]).exists()
    return False


@cache
def _warn_unwritable(folder: Path, reason: str | None) -> None:
    log.warning(f"cannot keep parsed scans in {folder} ({reason}), so each run parses them again; set PLANTCEPT_CACHE")
