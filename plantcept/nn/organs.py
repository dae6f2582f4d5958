"""Reads a batch's organ labels for the losses of heads."""

from __future__ import annotations

import torch
from torch import Tensor

from plantcept.point import IGNORE, Point


def batch_organs(point: Point) -> Tensor:
    """A number for each point's organ, which no other cloud of the batch uses; 0 for none. Some numbers are skipped."""
    return torch.where(point.instance >= 0, point.instance * len(point.offset) + point.batch + 1, 0)


def has_known_organ(point: Point) -> Tensor:
    """Which points have a known organ, or are known to have none. A leaf point without an id is unknown."""
    in_organ = point.instance >= 0
    if (counted := point.get("counted")) is None:  # a `Point` that was made by hand
        counted = torch.bincount(point.segment[in_organ], minlength=max(int(point.segment.max()), 0) + 1) > 0
    return in_organ | ((point.segment != IGNORE) & ~counted[point.segment])
