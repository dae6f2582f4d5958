"""Pools groups that are stored in full."""

from __future__ import annotations

import torch
from torch import Tensor

from plantcept.ops.grouping import neighbour_max


def member_max(groups: Tensor) -> Tensor:
    """The maximum of M x K x C over K. It notes the winners, which makes its gradient quicker than that of `amax`."""
    members = groups.flatten(0, 1)
    return neighbour_max(members, torch.arange(len(members), device=members.device).view(groups.shape[:2]))
