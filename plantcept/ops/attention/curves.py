"""Serialisation: puts voxels in order along a space-filling curve, and cuts that order into patches.

The codes and the padding are Pointcept's, so that its weights mean the same here.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import torch
from numba import njit
from torch import Tensor

CURVES = "z", "z-trans", "hilbert", "hilbert-trans"  # "trans" swaps x and y
_CODE_BITS = 48


def curve_codes(grid_coord: Tensor, batch: Tensor, curve: str) -> Tensor:
    """Each voxel's place along a curve through its cloud. `code >> 3` is the place of the voxel of twice the size.

    How a Hilbert curve lies depends on the size of the cube that it fills, so each cloud has its own cube.
    """
    if curve not in CURVES:
        raise ValueError(f"the curves are {', '.join(CURVES)}, not {curve!r}")
    grid, cloud = grid_coord.cpu().numpy().astype(np.int64), batch.cpu().numpy()
    extent = np.zeros(cloud.max() + 1, np.int64)
    np.maximum.at(extent, cloud, np.maximum.reduce(list(grid.T)) + 1)
    x, y, z = grid.T[[1, 0, 2] if curve.endswith("trans") else [0, 1, 2]]
    codes = _encode(x, y, z, np.frexp(extent)[1][cloud], curve.startswith("hilbert"))
    return torch.from_numpy(codes).to(grid_coord.device)


class Patches(NamedTuple):
    """Runs of equal length along a curve, each within one cloud."""

    rows: Tensor  # patches x length
    place: Tensor  # for each row, where its result lies in `rows.flatten()`
    real: Tensor | None  # like `rows`: False where a short cloud is filled up. None if none is


def curve_patches(codes: Tensor, batch: Tensor, size: int) -> Patches:
    """A cloud's last patch is its last `size` rows, of which those in the patch before only serve as keys."""
    cloud = batch.cpu().numpy()
    order = np.argsort(cloud << _CODE_BITS | codes.cpu().numpy())
    counts = np.bincount(cloud)
    size = min(size, counts.max())
    ends, cuts = np.cumsum(counts), -(-counts // size)
    owner = np.repeat(np.arange(len(counts)), cuts)
    start, end = (ends - counts)[owner, None], ends[owner, None]
    fresh = start + size * (np.arange(len(owner)) - (np.cumsum(cuts) - cuts)[owner])[:, None]
    along = np.maximum(np.minimum(fresh, end - size), start) + np.arange(size)
    real = along < end
    place = np.empty_like(order)
    place[order] = np.flatnonzero(real & (along >= fresh))
    rows, places, mask = (
        torch.from_numpy(each).to(codes.device) for each in (order[np.minimum(along, end - 1)], place, real)
    )
    return Patches(rows, places, None if real.all() else mask)


@njit(cache=True)
def _encode(xs: np.ndarray, ys: np.ndarray, zs: np.ndarray, depths: np.ndarray, hilbert: bool) -> np.ndarray:
    """Interleaves the bits. For Hilbert's curve each octant first turns those below it (Skilling 2004)."""
    codes = np.empty(len(xs), np.int64)
    for row in range(len(codes)):
        x, y, z, code = xs[row], ys[row], zs[row], 0
        for bit in range(depths[row] - 1, -1, -1):
            code = code << 3 | (x >> bit & 1) << 2 | (y >> bit & 1) << 1 | z >> bit & 1
            if hilbert:
                x ^= (x >> bit & 1) * ((1 << bit) - 1)
                x, y = _turned(x, y, bit)
                x, z = _turned(x, z, bit)
        if hilbert:
            for shift in (1, 2, 4, 8, 16, 32):  # from Gray code
                code ^= code >> shift
        codes[row] = code
    return codes


@njit(cache=True)
def _turned(x: int, other: int, bit: int) -> tuple[int, int]:
    """Below `bit`, mirrors x if the other axis has that bit, and else swaps the two."""
    below = (1 << bit) - 1
    swapped = (x ^ other) & below
    return (x ^ below, other) if other >> bit & 1 else (x ^ swapped, other ^ swapped)
