"""The occupied voxels of a batch, and the neighbour tables that sparse convolutions need."""

from __future__ import annotations

from functools import cache, cached_property

import numpy as np
import torch
from numba import njit, prange
from torch import Tensor

from plantcept.errors import PlantceptError
from plantcept.ops.kernel_map import KernelMap
from plantcept.ops.runtime.threads import share_threads

# A voxel's key is its cloud, x, y and z, 16 bits each. The top of each axis stays empty, so that a step off
# the edge of the grid, in either direction, meets nothing.
_BITS = 16
MAX_EXTENT = 2**_BITS - 64
MAX_CLOUDS = 2 ** (_BITS - 1)
_SHIFTS = (2 * _BITS, _BITS, 0)
_LOWEST_BITS = sum(1 << shift for shift in _SHIFTS)
_AXES_MASK = (1 << 3 * _BITS) - 1


class Voxels:
    """Distinct voxels in sorted order. Each table is built once, on the device of the points."""

    def __init__(self, keys: Tensor) -> None:
        self._keys, self.device = keys, keys.device
        self._neighbours: dict[int, KernelMap] = {}

    @classmethod
    def of(cls, grid_coord: Tensor, batch: Tensor) -> tuple[Voxels, Tensor]:
        """The voxels that some points occupy, and the voxel of each point."""
        grid, cloud = grid_coord.long(), batch.long()
        lowest, highest, last = torch.stack([*grid.aminmax(), cloud.max()]).tolist()
        if lowest < 0 or highest >= MAX_EXTENT or last >= MAX_CLOUDS:
            raise PlantceptError(
                f"a batch holds at most {MAX_CLOUDS} clouds on a grid from 0 to {MAX_EXTENT}; this one has "
                f"{last + 1}, from {lowest} to {highest}"
            )
        keys = cloud
        for axis in grid.unbind(1):
            keys = axis.add(keys, alpha=2**_BITS)
        keys, inverse = _distinct(keys)
        return cls(keys), inverse

    def __len__(self) -> int:
        return len(self._keys)

    @property
    def grid_coord(self) -> Tensor:
        return torch.stack([self._keys >> shift for shift in _SHIFTS], dim=1) & 2**_BITS - 1

    @property
    def batch(self) -> Tensor:
        return self._keys >> 3 * _BITS

    def neighbours(self, size: int) -> KernelMap:
        """The map of a submanifold convolution with an odd kernel size. Offsets run with z fastest."""
        if size not in self._neighbours:
            find = _merged_neighbours if self._keys.is_cpu else searched_neighbours
            self._neighbours[size] = KernelMap(find(self._keys, size), None)
        return self._neighbours[size]

    @property
    def coarser(self) -> Voxels:
        """The voxels of twice the size."""
        return self._halving[0]

    @property
    def down(self) -> KernelMap:
        """The map of a convolution of size and stride 2, from these voxels to the coarser ones."""
        return KernelMap(self._halving[1], self._halving[2])

    @property
    def up(self) -> KernelMap:
        """The map of its inverse."""
        return KernelMap(self._halving[2], self._halving[1])

    @cached_property
    def _halving(self) -> tuple[Voxels, Tensor, Tensor]:
        keys, rows = self._keys, torch.arange(len(self), dtype=torch.int32, device=self.device)
        coarse, parent = _distinct(keys & ~_AXES_MASK | (keys & (_AXES_MASK & ~_LOWEST_BITS)) >> 1)
        corner = keys >> _SHIFTS[0] - 2 & 4 | keys >> _SHIFTS[1] - 1 & 2 | keys & 1
        children = rows.new_full((8 * len(coarse),), -1).scatter_(0, parent.add(corner, alpha=len(coarse)), rows)
        parents = rows.new_full((8, len(keys)), -1).scatter_(0, corner[None], parent.int()[None])
        return Voxels(coarse), children.view(8, -1), parents


def searched_neighbours(keys: Tensor, size: int) -> Tensor:
    """The table by bisection in plain torch, for a GPU. It never waits for the device."""
    wanted = keys + _steps(size, keys.device)
    found = torch.searchsorted(keys, wanted).clamp_(max=len(keys) - 1)
    return found.int().masked_fill_(keys.take(found) != wanted, -1)


@cache
def _steps(size: int, device: torch.device) -> Tensor:
    """A column of what each offset adds to a key."""
    x, y, z = np.indices([size] * 3).reshape(3, -1, 1) - size // 2
    return torch.from_numpy((x << _SHIFTS[0]) + (y << _SHIFTS[1]) + z).to(device)


def _distinct(keys: Tensor) -> tuple[Tensor, Tensor]:
    if not keys.is_cpu:
        return torch.unique(keys, return_inverse=True)
    distinct, inverse = np.unique(keys.numpy(), return_inverse=True)  # NumPy sorts with vector instructions
    return torch.from_numpy(distinct), torch.from_numpy(inverse)


def _merged_neighbours(keys: Tensor, size: int) -> Tensor:
    share_threads()
    table = np.empty((size**3, len(keys)), np.int32)
    _find_neighbours(keys.numpy(), size, table)
    return torch.from_numpy(table)


@njit(cache=True, parallel=True)
def _find_neighbours(keys: np.ndarray, size: int, table: np.ndarray) -> None:
    """Keys are sorted and stay so when shifted, so each column of the kernel is one linear merge."""
    reach, count = size // 2, len(keys)
    for column in prange(size * size):
        x, y = divmod(np.intp(column), size)
        step = ((x - reach) << 2 * _BITS) + ((y - reach) << _BITS) - reach
        rows = table[column * size : (column + 1) * size]
        cursor = 0
        for row in range(count):
            lowest = keys[row] + step
            while cursor < count and keys[cursor] < lowest:
                cursor += 1
            found = cursor
            for z in range(size):
                present = found < count and keys[found] == lowest + z
                rows[z, row] = found if present else -1
                found += present
