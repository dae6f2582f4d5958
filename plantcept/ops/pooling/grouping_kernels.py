"""The CPU's kernels for `grouping`. Those that scatter take `cuts`, which gives each thread channels of its own."""

from __future__ import annotations

import numpy as np
from numba import njit, prange

from plantcept.ops.lanes import WIDTH, if_above, if_equal, spread, total
from plantcept.ops.simd.lane_access import add_to, load, store


@njit(cache=True, parallel=True)
def scatter(grad: np.ndarray, rows: np.ndarray, to_feat: np.ndarray, cuts: np.ndarray) -> None:
    for share in prange(len(cuts) - 1):
        for source in range(len(rows)):
            for channel in range(cuts[share], cuts[share + 1], WIDTH):
                add_to(to_feat, (rows[source], channel), load(grad, (source, channel)))


@njit(cache=True, parallel=True)
def maxima(feat: np.ndarray, rows: np.ndarray, peak: np.ndarray, winner: np.ndarray) -> None:
    """`winner` is the column of `rows`, as a float."""
    for centre in prange(len(rows)):
        for channel in range(0, feat.shape[1], WIDTH):
            best, holder = load(feat, (rows[centre, 0], channel)), spread(0)
            for column in range(1, rows.shape[1]):
                value = load(feat, (rows[centre, column], channel))
                best, holder = if_above(value, best, value, best), if_above(value, best, column, holder)
            store(peak, (centre, channel), best)
            store(winner, (centre, channel), holder)


@njit(cache=True, parallel=True)
def to_winners(grad: np.ndarray, rows: np.ndarray, winner: np.ndarray, to_feat: np.ndarray, cuts: np.ndarray) -> None:
    for share in prange(len(cuts) - 1):
        for centre in range(len(rows)):
            for channel in range(cuts[share], cuts[share + 1], WIDTH):
                incoming, holder = load(grad, (centre, channel)), load(winner, (centre, channel))
                for column in range(rows.shape[1]):
                    add_to(to_feat, (rows[centre, column], channel), if_equal(holder, column, incoming, 0))


@njit(cache=True, parallel=True)
def weighted_sums(feat: np.ndarray, rows: np.ndarray, weight: np.ndarray, sums: np.ndarray) -> None:
    for centre in prange(len(rows)):
        for channel in range(0, feat.shape[1], WIDTH):
            for kind in range(weight.shape[2]):
                summed = spread(0)
                for column in range(rows.shape[1]):
                    summed = summed + weight[centre, column, kind] * load(feat, (rows[centre, column], channel))
                store(sums, (centre, kind, channel), summed)


@njit(cache=True, parallel=True)
def to_terms(grad: np.ndarray, rows: np.ndarray, weight: np.ndarray, to_feat: np.ndarray, cuts: np.ndarray) -> None:
    for share in prange(len(cuts) - 1):
        for centre in range(len(rows)):
            for channel in range(cuts[share], cuts[share + 1], WIDTH):
                for column in range(rows.shape[1]):
                    summed = spread(0)
                    for kind in range(weight.shape[2]):
                        summed = summed + weight[centre, column, kind] * load(grad, (centre, kind, channel))
                    add_to(to_feat, (rows[centre, column], channel), summed)


@njit(cache=True, parallel=True)
def to_weights(grad: np.ndarray, rows: np.ndarray, feat: np.ndarray, to_weight: np.ndarray) -> None:
    for centre in prange(len(rows)):
        for column in range(rows.shape[1]):
            for kind in range(grad.shape[1]):
                summed = spread(0)
                for channel in range(0, feat.shape[1], WIDTH):
                    summed = summed + load(grad, (centre, kind, channel)) * load(feat, (rows[centre, column], channel))
                to_weight[centre, column, kind] = total(summed)
