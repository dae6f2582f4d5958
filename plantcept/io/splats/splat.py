"""Parses .splat files, and gives every kind of splat file the columns of a splat PLY."""

from __future__ import annotations

from pathlib import Path

import numpy as np

from plantcept.errors import PlantceptError
from plantcept.io.colors import CONSTANT_HARMONIC
from plantcept.io.damage import check_count
from plantcept.io.table import Table, flat_columns

_RECORD = np.dtype([("position", "<f4", 3), ("scale", "<f4", 3), ("rgba", "u1", 4), ("rotation", "u1", 4)])


@np.errstate(invalid="ignore")
def read_splat(path: Path) -> Table:
    count, spare = divmod(path.stat().st_size, _RECORD.itemsize)
    if spare:
        raise PlantceptError(f"is cut short or no .splat file: its length is no multiple of {_RECORD.itemsize} bytes")
    check_count(count)
    records = np.fromfile(path, _RECORD)
    rotation = (records["rotation"].astype(np.float32) - 128) / 128
    # Without a header, only the values tell splats from other bytes.
    if (records["scale"] < 0).any() or np.mean(np.abs(np.linalg.norm(rotation, axis=1) - 1) < 0.1) < 0.5:
        raise PlantceptError("is damaged or no .splat file: its sizes and rotations are not those of splats")
    return splat_table(
        records["position"],
        harmonics=((records["rgba"][:, :3] / 255 - 0.5) / CONSTANT_HARMONIC).astype(np.float32),
        alpha=records["rgba"][:, 3],
        log_scale=np.log(np.maximum(records["scale"], np.finfo(np.float32).tiny)),
        rotation=rotation,
    )


def splat_table(
    position: np.ndarray,
    harmonics: np.ndarray,
    alpha: np.ndarray,
    log_scale: np.ndarray,
    rotation: np.ndarray,
    higher_harmonics: np.ndarray | None = None,
) -> Table:
    """`alpha` is in 0-255, and `rotation` is a quaternion with w first."""
    share = alpha.astype(np.float32).clip(0.25, 254.75) / 255  # so that the logit is finite
    fields = [
        *zip("xyz", position.T, strict=True),
        ("f_dc", harmonics),
        *([] if higher_harmonics is None else [("f_rest", higher_harmonics)]),
        ("opacity", np.log(share / (1 - share))),
        ("scale", log_scale),
        ("rot", rotation),
    ]
    return Table(flat_columns(fields))


def unit_quaternions(small: np.ndarray, place: np.ndarray | int) -> np.ndarray:
    """Unit quaternions from three components each, and the place of the fourth, which is not negative."""
    is_missing = np.broadcast_to(np.arange(4) == np.reshape(place, (-1, 1)), (len(small), 4))
    quaternions = np.empty(is_missing.shape, np.float32)
    quaternions[is_missing] = np.sqrt(np.maximum(1 - np.square(small).sum(axis=1), 0))
    quaternions[~is_missing] = small.ravel()
    return quaternions
