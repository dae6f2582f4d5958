"""The `masks` post-processor: from masks that overlap and leave gaps to one instance for each point."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from plantcept import Cloud
from plantcept.interfaces import Instances, Postprocessor

_NONE = -1
_FAINTEST = 0.05  # a point that no mask believes in this much is left over


class MaskPartition(Postprocessor):
    """Averages masks whose IoU is above `overlap`, and gives each point to the mask that believes in it most.

    A mask must win the share `keep` of its own points. With `split`, each connected piece of a mask is an instance.
    """

    needs = ("mask", "mask_score")
    trials = tuple({"keep": keep, "split": split} for split in (False, True) for keep in (0.6, 0.4, 0.8))

    def __init__(self, min_points: int = 1, overlap: float = 0.5, keep: float = 0.6, split: bool = False) -> None:
        super().__init__(min_points)
        if not (0 < overlap <= 1 and 0 <= keep <= 1):
            raise ValueError("overlap and keep lie between 0 and 1")
        self.overlap, self.keep, self.split = overlap, keep, split

    def __call__(self, cloud: Cloud, predictions: Mapping[str, np.ndarray]) -> Instances:
        is_member = np.isin(np.asarray(cloud.segment), [each.id for each in cloud.classes if each.counted])
        masks, scores = self._winners(*self._merged(predictions["mask"][is_member].T, predictions["mask_score"][0]))
        owner, belief = np.full(len(cloud), _NONE), np.zeros(len(cloud))
        if len(masks):
            best = (masks * scores[:, None]).argmax(axis=0)
            own = masks[best, np.arange(len(best))]
            owner[is_member], belief[is_member] = np.where(own > _FAINTEST, best, _NONE), own * scores[best]

        # What is left over is an instance if it is large enough, since a cloud may hold more than there are queries.
        piece = _pieces(np.where(is_member, owner, _NONE - 1), predictions["neighbour"])
        group = piece if self.split else np.where(owner == _NONE, len(masks) + piece, owner)
        is_placed = is_member & (np.bincount(group)[group] >= self.min_points)
        ids = np.full(len(cloud), _NONE)
        if not is_placed.any():
            return Instances(ids, np.empty(0))
        placed = np.unique(group[is_placed], return_inverse=True)[1]
        ids[is_member] = placed[KDTree(cloud.coord[is_placed]).query(cloud.coord[is_member])[1]]
        return Instances(ids, np.bincount(ids[is_member], belief[is_member]) / np.bincount(ids[is_member]))

    def _merged(self, masks: np.ndarray, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The surest mask takes in those like it, then the surest of the rest, and so on."""
        inside = (masks > 0.5).astype(np.float32)
        size, shared = inside.sum(axis=1), inside @ inside.T
        is_like = shared >= self.overlap * (size[:, None] + size - shared)
        sureness = scores * (masks * inside).sum(axis=1) / size.clip(1)
        is_free, leaders, weights = (sureness > 0) & (size >= self.min_points), [], []
        for query in np.argsort(-sureness, kind="stable"):
            if is_free[query]:
                weight = sureness * (is_free & is_like[query])
                leaders.append(query)
                weights.append(weight / weight.sum())
                is_free &= ~is_like[query]
        return np.reshape(weights, (-1, len(masks))) @ masks, scores[leaders]

    def _winners(self, masks: np.ndarray, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Drop the masks that lose too many of their points to others, the worst first."""
        while len(masks):
            inside = masks > 0.5
            won = (inside & ((masks * scores[:, None]).argmax(axis=0) == np.arange(len(masks))[:, None])).sum(axis=1)
            share = won / inside.sum(axis=1).clip(1)
            fails = (share < self.keep) | (won < self.min_points)
            if not fails.any():
                break
            worst = np.where(fails, share * scores, np.inf).argmin()
            masks, scores = np.delete(masks, worst, axis=0), np.delete(scores, worst)
        return masks, scores


def _pieces(label: np.ndarray, neighbour: np.ndarray) -> np.ndarray:
    """Numbers the groups of points that are connected through neighbours of one label."""
    starts, columns = np.nonzero(label[neighbour] == label[:, None])
    links = coo_array((np.ones(len(starts)), (starts, neighbour[starts, columns])), shape=(len(label), len(label)))
    return connected_components(links, directed=False)[1]
