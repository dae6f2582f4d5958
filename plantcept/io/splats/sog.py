"""Parses .sog files: a ZIP of meta.json and WebP images that hold one pixel for each splat."""

from __future__ import annotations

import io
import json
from pathlib import Path
from typing import Any
from zipfile import ZipFile

import numpy as np
from PIL.WebPImagePlugin import WebPImageFile

from plantcept.errors import PlantceptError
from plantcept.io.archive import check_members, open_zip
from plantcept.io.damage import check_count, refusing_damage
from plantcept.io.limits import check_expansion
from plantcept.io.splats.splat import splat_table, unit_quaternions
from plantcept.io.table import Table

_BASE_FIELDS = 14  # position, colour, opacity, scale and rotation
_FIRST_ROTATION_TAG = 252
_OPAQUE_IN_VERSION_3 = 204


def read_sog(path: Path) -> Table:
    size = path.stat().st_size
    with open_zip(path) as archive, refusing_damage("its splats"), np.errstate(over="raise", invalid="raise"):
        check_members(archive.infolist(), size)
        meta = _read_meta(archive)
        count, bands = meta["count"], meta["shN"]["bands"] if meta.get("shN") else 0
        check_count(count)
        if bands not in range(5):
            raise PlantceptError("is damaged: its harmonics do not have 0 to 4 bands")
        coefficients = (bands + 1) ** 2 - 1
        check_expansion(4 * count * (_BASE_FIELDS + 3 * coefficients), size)

        def pixels(part: str, index: int = 0, needed: int | None = count) -> np.ndarray:
            return _read_pixels(archive, meta[part]["files"][index], needed, size)

        def looked_up(part: str, codes: np.ndarray) -> np.ndarray:
            return np.array(meta[part]["codebook"], np.float32).ravel()[codes[:, :3]]

        is_version_3 = meta["version"] == 3
        higher = None
        if coefficients:
            palette = looked_up("shN", pixels("shN", 0, None)).reshape(-1, coefficients, 3)
            entries = pixels("shN", 1) @ np.array([1, 1 << 8, 1 << 16 if is_version_3 else 0, 0])
            higher = palette.transpose(0, 2, 1).copy()[entries]  # by channel, the order of splat PLY
        color = pixels("sh0")
        return splat_table(
            _position(pixels("means", 0), pixels("means", 1), meta["means"]),
            harmonics=looked_up("sh0", color),
            alpha=255 * (color[:, 3] / _OPAQUE_IN_VERSION_3) ** 2 if is_version_3 else color[:, 3],
            log_scale=looked_up("scales", pixels("scales")),
            rotation=(_exponential_map if is_version_3 else _smallest_three)(pixels("quats")),
            higher_harmonics=higher,
        )


def _read_meta(archive: ZipFile) -> dict[str, Any]:
    if "meta.json" not in archive.namelist():
        raise PlantceptError("is not a SOG file: it holds no meta.json; export it again")
    meta = json.loads(archive.read("meta.json"))
    if (version := meta.get("version", 1)) not in (2, 3):
        raise PlantceptError(f"is SOG version {version!r:.20}, and only 2 and 3 can be read; export it as PLY")
    return meta


def _read_pixels(archive: ZipFile, name: str, needed: int | None, size: int) -> np.ndarray:
    """The first `needed` pixels, or all, as rows of RGBA."""
    with WebPImageFile(io.BytesIO(archive.read(name))) as image:
        found = image.width * image.height
        check_expansion(4 * found, size)
        if needed and found < needed:
            raise PlantceptError(f"is damaged: it announces {needed} splats, but {name!r} holds {found}")
        return np.asarray(image.convert("RGBA")).reshape(-1, 4)[:needed]


def _position(low: np.ndarray, high: np.ndarray, bounds: dict[str, Any]) -> np.ndarray:
    """Two bytes place sign(x) log(1 + |x|) between its bounds."""
    least, most = np.array([bounds["mins"], bounds["maxs"]], np.float64).reshape(2, 3)
    logarithm = least + (most - least) * (high[:, :3] * 256.0 + low[:, :3]) / 65535
    return np.sign(logarithm) * np.expm1(np.abs(logarithm))


def _smallest_three(pixels: np.ndarray) -> np.ndarray:
    """Alpha says which of w, x, y and z is left out."""
    if pixels[:, 3].min() < _FIRST_ROTATION_TAG:
        raise PlantceptError("is damaged: its image of rotations holds other values")
    small = (pixels[:, :3].astype(np.float32) / 127.5 - 1) / 2**0.5
    return unit_quaternions(small, pixels[:, 3] - _FIRST_ROTATION_TAG)


def _exponential_map(pixels: np.ndarray) -> np.ndarray:
    """A vector along the axis of rotation, whose length is the angle in half turns."""
    vector = (pixels[:, :3].astype(np.float32) - 128) / 127
    length = np.linalg.norm(vector, axis=1, keepdims=True)
    return np.hstack([np.cos(np.pi / 2 * length), np.pi / 2 * np.sinc(length / 2) * vector])
