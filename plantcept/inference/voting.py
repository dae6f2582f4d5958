"""Runs the network on turned copies of one thinned plant, and averages what it says."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from plantcept.data.batch import collate
from plantcept.data.frames import turn
from plantcept.data.view import View
from plantcept.interfaces import Head
from plantcept.models.network import Network
from plantcept.models.plan import Plan

_GRID_STEP = np.array([0.819, 0.671, 0.550])  # its multiples fill a voxel evenly
_POINTS_AT_ONCE = 16384


def predict(network: Network, plan: Plan, view: View) -> dict[str, np.ndarray]:
    """The predictions that a post-processor takes, for an upright view."""
    frames, votes = turns(plan.views), []
    at_once = max(1, _POINTS_AT_ONCE // max(len(view.cloud), network.min_points))
    for first in range(0, len(frames), at_once):
        outputs = run_posed(network, plan, view, some := frames[first : first + at_once], first, with_head=True)
        copies = zip(*(values.tensor_split(len(some)) for values in outputs.values()), strict=True)
        votes += [dict(zip(outputs, copy, strict=True)) for copy in copies]
    count, rows = len(view.cloud), len(votes[0]["logits"])
    predictions = {"probability": _mean([vote["logits"][:count].softmax(dim=1) for vote in votes])}
    if network.head is not None:
        for name in network.head.provides:
            values = _combined(network.head, name, [vote[name] for vote in votes])
            predictions[name] = values[:count] if len(values) == rows else values
    return {name: values.cpu().numpy() for name, values in predictions.items()} | {"neighbour": view.neighbour}


def _combined(head: Head, name: str, copies: list[Tensor]) -> Tensor:
    if name in head.averaged:
        return _mean(copies)
    return torch.cat(copies, dim=-1) if name in head.joined else copies[0]


def turns(count: int) -> list[np.ndarray]:
    return [turn(2 * np.pi * copy / count, mirror=copy % 2 == 1) for copy in range(count)]


def _mean(votes: list[Tensor]) -> Tensor:
    return torch.stack(votes).mean(dim=0)


def run_posed(
    network: Network, plan: Plan, view: View, frames: Sequence[np.ndarray], first: int = 0, with_head: bool = False
) -> dict[str, Tensor]:
    # Each copy also meets the voxel grid at another place.
    copies = [view.turned(frame, copy * _GRID_STEP % 1 * plan.voxel) for copy, frame in enumerate(frames, first)]
    with torch.no_grad():
        point = collate(copies, plan.inputs, plan.voxel, network.min_points)
        return network(point.to(network.classifier.weight.device), with_head)
