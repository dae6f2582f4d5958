"""The occupied voxels of a batch, and the neighbour tables that sparse convolutions need."""

from __future__ import annotations

from functools import cached_property

import numpy as np
import torch
from numba import njit, prange
from torch import Tensor

from plantcept.errors import PlantceptError
from plantcept.ops.kernel_map import KernelMap
from plantcept.ops.threads import share_threads

# A voxel's key is its cloud, x, y and z, 16 bits each. The top of each axis stays empty, so that a step off
# the edge of the grid, in either direction, meets nothing.
_BITS = 16
MAX_EXTENT = 2**_BITS - 64
MAX_CLOUDS = 2 ** (_BITS - 1)
_SHIFTS = (2 * _BITS, _BITS, 0)
_LOWEST_BITS = sum(1 << shift for shift in _SHIFTS)
_AXES_MASK = (1 << 3 * _BITS) - 1


class Voxels:
    """Distinct voxels in sorted order. Tables are built on the host, once, and used on `device`."""

    def __init__(self, keys: np.ndarray, device: torch.device) -> None:
        self._keys, self.device = keys, device
        self._neighbours: dict[int, KernelMap] = {}

    @classmethod
    def of(cls, grid_coord: Tensor, batch: Tensor) -> tuple[Voxels, Tensor]:
        """The voxels that some points occupy, and the voxel of each point."""
        grid, cloud = (
            grid_coord.cpu().numpy().astype(np.int64, copy=False),
            batch.cpu().numpy().astype(np.int64),
        )
        if grid.min() < 0 or grid.max() >= MAX_EXTENT or cloud.max() >= MAX_CLOUDS:
            raise PlantceptError(
                f"a batch holds at most {MAX_CLOUDS} clouds on a grid from 0 to {MAX_EXTENT}; this one has "
                f"{cloud.max() + 1}, from {grid.min()} to {grid.max()}"
            )
        keys = cloud << 3 * _BITS | grid[:, 0] << _SHIFTS[0] | grid[:, 1] << _SHIFTS[1] | grid[:, 2]
        keys, inverse = np.unique(keys, return_inverse=True)
        return cls(keys, grid_coord.device), torch.from_numpy(inverse).to(grid_coord.device)

    def __len__(self) -> int:
        return len(self._keys)

    @property
    def grid_coord(self) -> Tensor:
        return self._tensor(self._keys[:, None] >> np.array(_SHIFTS) & 2**_BITS - 1)

    @property
    def batch(self) -> Tensor:
        return self._tensor(self._keys >> 3 * _BITS)

    def neighbours(self, size: int) -> KernelMap:
        """The map of a submanifold convolution with an odd kernel size. Offsets run with z fastest."""
        if size not in self._neighbours:
            share_threads()
            table = np.empty((size**3, len(self)), np.int32)
            _find_neighbours(self._keys, size, table)
            self._neighbours[size] = KernelMap(self._tensor(table), None)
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
        keys, rows = self._keys, np.arange(len(self))
        halved = keys & ~_AXES_MASK | (keys & _AXES_MASK & ~_LOWEST_BITS) >> 1
        coarse, parent = np.unique(halved, return_inverse=True)
        corner = (keys >> _SHIFTS[0] & 1) * 4 + (keys >> _SHIFTS[1] & 1) * 2 + (keys & 1)
        children, parents = np.full((8, len(coarse)), -1, np.int32), np.full((8, len(keys)), -1, np.int32)
        children[corner, parent], parents[corner, rows] = rows, parent
        return Voxels(coarse, self.device), self._tensor(children), self._tensor(parents)

    def _tensor(self, values: np.ndarray) -> Tensor:
        return torch.from_numpy(values).to(self.device)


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
