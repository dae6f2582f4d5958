"""Runs the network on turned copies of one thinned plant, and averages what it says."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from plantcept.cloud import Cloud
from plantcept.data.batch import collate
from plantcept.data.frames import principal_frame, turn, upright_frame
from plantcept.data.view import SKETCH_POINTS, View
from plantcept.interfaces import Head
from plantcept.models.network import Network
from plantcept.planning.plan import Plan

# Each end of each of the plant's principal axes takes a turn at being on top.
_TUMBLES = [np.roll(np.diag([sign, 1, sign]), shift, axis=0) for shift in range(3) for sign in (1, -1)]
_GRID_STEP = np.array([0.819, 0.671, 0.550])  # its multiples fill a voxel evenly


def estimate_up(network: Network, plan: Plan, cloud: Cloud) -> np.ndarray:
    """Which way the network thinks is up, in the frame of a thinned cloud.

    A plant that leans or has fallen over gets its own axis, which gives better labels than the true vertical.
    """
    sketch = View.of(cloud[:SKETCH_POINTS], plan.neighbours)
    frame = principal_frame(sketch.cloud.coord)
    up = _mean_up(network, plan, sketch, [spin @ tumble @ frame for tumble in _TUMBLES for spin in _turns(2)])
    # It judges best when the plant is nearly upright already.
    frame = upright_frame(sketch.cloud.coord, up)
    return _mean_up(network, plan, sketch, [spin @ frame for spin in _turns(4)])


def predict(network: Network, plan: Plan, view: View) -> dict[str, np.ndarray]:
    """The predictions that a post-processor takes, for an upright view."""
    votes = [_run(network, plan, view, [frame], copy) for copy, frame in enumerate(_turns(plan.views))]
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


def _turns(count: int) -> list[np.ndarray]:
    return [turn(2 * np.pi * copy / count, mirror=copy % 2 == 1) for copy in range(count)]


def _mean(votes: list[Tensor]) -> Tensor:
    return torch.stack(votes).mean(dim=0)


def _mean_up(network: Network, plan: Plan, view: View, frames: Sequence[np.ndarray]) -> np.ndarray:
    up = np.einsum("vi,vij->j", _run(network, plan, view, frames)["up"].cpu().numpy(), np.array(frames))
    length = np.linalg.norm(up)
    return up / length if 0 < length < np.inf else frames[0][2]


def _run(network: Network, plan: Plan, view: View, frames: Sequence[np.ndarray], first: int = 0) -> dict[str, Tensor]:
    # Each copy also meets the voxel grid at another place.
    copies = [
        view.turned(frame, copy * _GRID_STEP % 1 * plan.voxel).repeated_to(network.min_points)
        for copy, frame in enumerate(frames, first)
    ]
    with torch.no_grad():
        return network(collate(copies, plan.inputs, plan.voxel).to(network.classifier.weight.device))
