"""Nearest neighbours among features, which have too many dimensions for a tree."""

from __future__ import annotations

import numpy as np
import torch
from numba import njit, prange, uint64
from torch import Tensor

from plantcept.ops.threads import share_threads
from plantcept.point import Point

_PAIRS_AT_ONCE = {"cpu": 1 << 19}  # what a core's cache holds; other devices take far more
_LANES = 64


@torch.no_grad()
def feature_knn(feat: Tensor, point: Point, count: int) -> Tensor:
    """As `knn`, by the Euclidean distance of N x C features. Its time is quadratic in a cloud; its memory is not."""
    table = torch.empty(len(feat), count, dtype=torch.long, device=feat.device)
    for span in point.spans():
        cloud, found = feat[span] - feat[span].mean(dim=0), min(count, span.stop - span.start)
        lengths, step = cloud.square().sum(dim=1), -(-_PAIRS_AT_ONCE.get(feat.device.type, 1 << 26) // len(cloud))
        for queries, part in zip(cloud.split(step), table[span].split(step), strict=True):
            # A query's own squared length is left out, since it changes no order.
            part[:, :found] = span.start + _lowest(torch.addmm(lengths, queries, cloud.T, alpha=-2), found)
            part[:, found:] = part[:, :1].clone()
    return table


def _lowest(scores: Tensor, count: int) -> Tensor:
    if not (scores.is_cpu and scores.dtype == torch.float32 and count <= _LANES <= scores.shape[1]):
        return scores.topk(count, largest=False).indices
    share_threads()
    columns = np.zeros((len(scores), count), np.int64)
    _select(scores.numpy(), columns)
    return torch.from_numpy(columns)


@njit(cache=True, parallel=True)
def _select(scores: np.ndarray, columns: np.ndarray) -> None:
    """One vectorised pass finds the least score in each of some lanes. Few lanes can then hold any of the lowest."""
    last, width = columns.shape[1] - 1, scores.shape[1]
    for row in prange(len(scores)):
        own, found = scores[row], columns[row]
        least, kept = np.empty(_LANES, np.float32), np.empty(last + 1, np.float32)
        for lane in range(_LANES):
            least[lane] = np.inf
        for start in range(0, width, _LANES):
            for lane in range(uint64(min(_LANES, width - start))):
                score = own[uint64(start) + lane]
                least[lane] = score if score < least[lane] else least[lane]
        bound = np.float32(np.inf)
        for lane in range(_LANES):
            no_higher = 0
            for other in range(_LANES):
                no_higher += least[other] <= least[lane]
            bound = least[lane] if no_higher > last and least[lane] < bound else bound
        filled = 0
        for lane in range(_LANES):
            for column in range(lane, width if least[lane] <= bound else 0, _LANES):
                score = own[uint64(column)]
                if score <= bound and (filled <= last or score < kept[last]):
                    slot, filled = min(filled, last), filled + 1
                    while slot and kept[slot - 1] > score:
                        kept[slot], found[slot], slot = kept[slot - 1], found[slot - 1], slot - 1
                    kept[slot], found[slot] = score, column
