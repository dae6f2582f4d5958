"""Nearest neighbours among features, which have too many dimensions for a tree."""

from __future__ import annotations

import numpy as np
import torch
from numba import njit, prange, uint64
from torch import Tensor

from plantcept.ops.dense.products import product
from plantcept.ops.host import suits_kernels
from plantcept.point import Point

_PAIRS_AT_ONCE = {"cpu": 1 << 19}  # what a core's cache holds; other devices take far more
_LANES = 64
_SHARES = 16  # of the rows, each with scratch space of its own


@torch.no_grad()
def feature_knn(feat: Tensor, point: Point, count: int) -> Tensor:
    """As `knn`, by the Euclidean distance of N x C features. Its time is quadratic in a cloud; its memory is not."""
    table = torch.empty(len(feat), count, dtype=torch.long, device=feat.device)
    for span in point.spans():
        cloud, found = feat[span] - feat[span].mean(dim=0), min(count, span.stop - span.start)
        lengths, step = cloud.square().sum(dim=1), -(-_PAIRS_AT_ONCE.get(feat.device.type, 1 << 26) // len(cloud))
        others = (-2 * cloud.T).contiguous()
        for queries, part in zip(cloud.split(step), table[span].split(step), strict=True):
            # A query's own squared length is left out, since it changes no order.
            part[:, :found] = span.start + _lowest(product(queries, others, lengths), found)
            part[:, found:] = part[:, :1].clone()
    return table


def _lowest(scores: Tensor, count: int) -> Tensor:
    if not (suits_kernels(scores) and count <= _LANES <= scores.shape[1]):
        return scores.topk(count, largest=False).indices
    columns = np.zeros((len(scores), count), np.int64)
    _select(scores.numpy(), columns)
    return torch.from_numpy(columns)


@njit(cache=True, parallel=True)
def _select(scores: np.ndarray, columns: np.ndarray) -> None:
    """One vectorised pass finds the least score in each of some lanes. Few lanes can then hold any of the lowest.

    Lanes and then columns are listed without a branch, since none could be predicted.
    """
    last, width = columns.shape[1] - 1, scores.shape[1]
    for share in prange(_SHARES):
        least, kept = np.empty(_LANES, np.float32), np.empty(last + 1, np.float32)
        lanes, listed = np.empty(_LANES, np.uint64), np.empty(width + 1, np.uint64)
        for row in range(share, len(scores), _SHARES):
            own, found = scores[row], columns[row]
            bound = _bound(own, least, last)
            low = candidates = 0
            for lane in range(_LANES):
                lanes[uint64(low)] = lane
                low += least[lane] <= bound
            for start in range(0, width, _LANES):
                for at in range(low):
                    listed[uint64(candidates)] = column = uint64(start) + lanes[at]
                    if column >= uint64(width):
                        break
                    candidates += own[column] <= bound
            for at in range(candidates):
                score, slot = own[listed[at]], min(at, last)
                if at <= last or score < kept[last]:
                    while slot and kept[slot - 1] > score:
                        kept[slot], found[slot], slot = kept[slot - 1], found[slot - 1], slot - 1
                    kept[slot], found[slot] = score, listed[at]


@njit(cache=True, inline="always")
def _bound(scores: np.ndarray, least: np.ndarray, last: int) -> np.float32:
    """Fill in each lane's least score, and return the lowest of those that more than `last` do not exceed."""
    for lane in range(_LANES):
        least[lane] = np.inf
    for start in range(0, len(scores), _LANES):
        for lane in range(uint64(min(_LANES, len(scores) - start))):
            # A comparison, or `min`, compiles to a masked store, which is four times as slow.
            least[lane] = np.fmin(least[lane], scores[uint64(start) + lane])
    bound = np.float32(np.inf)
    for lane in range(_LANES):
        no_higher = np.int32(0)
        for other in range(_LANES):
            no_higher = np.int32(no_higher + (least[other] <= least[lane]))
        bound = min(bound, least[lane] if no_higher > last else np.float32(np.inf))
    return bound
