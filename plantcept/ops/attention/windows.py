"""Cubic windows, and the pairs of points that attend to each other in them. Pairs are listed on the host."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from numba import njit
from torch import Tensor

from plantcept.ops.conv.voxels import Voxels
from plantcept.ops.pooling.levels import cloud_max
from plantcept.point import Point


class Pairs(NamedTuple):
    """One run of keys for each point. The runs go window by window, which keeps their keys in the cache."""

    queries: Tensor  # N, the point of each run
    starts: Tensor  # N + 1, where each run begins in `keys`
    keys: Tensor  # P, int32
    bins: Tensor  # P x S, int16: for each signal, the row of a table that stands for its difference


def window_partition(point: Point, size: float, shift: float = 0.0) -> Tensor:
    """The number of each point's window. The windows start `shift` before their cloud's corner."""
    from_corner = point.coord + cloud_max(-point.coord, point)[point.batch]
    return Voxels.of(((from_corner + shift) / size).long(), point.batch)[1]


def window_pairs(
    window: Tensor, signal: Tensor, tables: Sequence[range], distant: tuple[Tensor, Tensor] | None = None
) -> Pairs:
    """Pairs each point with every point of its window.

    `distant` adds keys from outside that window. It holds a second, wider partition, and the rows that are keys there.

    `signal` is N x S, and `tables` gives each of its columns some rows of a table. The query's signal less the key's,
    rounded down, counts from the middle of those rows, and stops at their ends.
    """
    near = window.cpu().numpy()
    wide, sampled = (near, near[:0]) if distant is None else (each.cpu().numpy() for each in distant)
    queries, near_starts = _sorted(np.arange(len(near)), near)
    starts, keys = _list_keys(near, queries, near_starts, wide, *_sorted(sampled, wide))
    limits = np.array([(rows.start, len(rows)) for rows in tables], np.int32)
    bins = _bin(signal.detach().float().cpu().contiguous().numpy(), limits, queries, starts, keys)
    return Pairs(*(torch.from_numpy(each).to(window.device) for each in (queries, starts, keys, bins)))


def _sorted(rows: np.ndarray, window: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The rows in order of their windows, and where each window begins among them."""
    sizes = np.bincount(window[rows], minlength=window.max() + 1)
    return rows[np.argsort(window[rows], kind="stable")], np.r_[0, np.cumsum(sizes)]


@njit(cache=True)
def _list_keys(
    near: np.ndarray, members: np.ndarray, near_starts: np.ndarray,
    wide: np.ndarray, sampled: np.ndarray, wide_starts: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:  # fmt: skip
    most = 0
    for row in range(len(near)):
        most += near_starts[near[row] + 1] - near_starts[near[row]]
        most += wide_starts[wide[row] + 1] - wide_starts[wide[row]]
    starts, keys, count = np.empty(len(near) + 1, np.int64), np.empty(most, np.int32), 0
    for run, query in enumerate(members):
        starts[run] = count
        for at in range(near_starts[near[query]], near_starts[near[query] + 1]):
            keys[count] = members[at]
            count += 1
        for at in range(wide_starts[wide[query]], wide_starts[wide[query] + 1]):
            keys[count] = sampled[at]
            count += near[sampled[at]] != near[query]
    starts[-1] = count
    return starts, keys[:count]


@njit(cache=True)
def _bin(
    signal: np.ndarray, limits: np.ndarray, queries: np.ndarray, starts: np.ndarray, keys: np.ndarray
) -> np.ndarray:
    bins = np.empty((len(keys), len(limits)), np.int16)
    for run, query in enumerate(queries):
        for column in range(len(limits)):
            first, length, own = limits[column, 0], limits[column, 1], signal[query, column]
            for pair in range(np.uint64(starts[run]), np.uint64(starts[run + 1])):
                steps = np.int32(np.floor(own - signal[np.uint32(keys[pair]), column]))
                bins[pair, column] = first + min(max(steps + length // 2, 0), length - 1)
    return bins
