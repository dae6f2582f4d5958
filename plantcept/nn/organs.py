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
    return (point.instance >= 0) | ((point.segment != IGNORE) & ~point.counted[point.segment])
