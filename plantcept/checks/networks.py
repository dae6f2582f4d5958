"""What the checks of backbones and heads have in common."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np
import torch
from torch import Tensor, nn

from plantcept.checks import plant
from plantcept.checks.case import Subject, expect
from plantcept.console import listed
from plantcept.data.batch import collate
from plantcept.data.features import CHANNELS
from plantcept.interfaces import Backbone
from plantcept.models.tensor_files import packed, unpacked
from plantcept.point import Point

_INPUTS = "position", "distance", "shape", "color", "normal", "age"
IN_CHANNELS = sum(CHANNELS[each] for each in _INPUTS)
TINY_BATCHES = (15,), (1, 2, 15)
UNEVEN = 300, 15, 520


def batch(backbone: Backbone, sizes: Sequence[int], device: str) -> Point:
    """Labelled seedlings of these sizes, or of the nearest that the backbone takes."""
    fixed = backbone.fixed_points
    kept = _batch(tuple(min(size, fixed or size) for size in sizes), fixed or backbone.min_points, backbone.voxel)
    return Point({key: value.clone() if torch.is_tensor(value) else value for key, value in kept.items()}).to(device)


@lru_cache(maxsize=64)
def _batch(sizes: tuple[int, ...], least: int, voxel: float) -> Point:
    views = [replace(plant.view(size), up=np.array([0.0, 0, 1])) for size in sizes]
    return collate(views, _INPUTS, voxel, least, (plant.STEM, plant.LEAF))


def seeded(build: Callable[[], nn.Module], subject: Subject, seed: int = 0) -> nn.Module:
    """A new network, whose batch statistics follow the last batch, so that one step makes them fit."""
    expect(issubclass(subject.plugin, nn.Module), f"{subject.plugin.__name__} is not a torch.nn.Module")
    torch.manual_seed(seed)
    network = build()
    for layer in network.modules():
        if isinstance(layer, nn.BatchNorm1d | nn.BatchNorm2d | nn.BatchNorm3d):
            layer.momentum = 1.0
    return network.to(subject.device)


def reloaded(network: nn.Module, copy: nn.Module) -> nn.Module:
    """`copy` with the weights of `network`, by way of the format of a run."""
    copy.load_state_dict(unpacked(packed(network.state_dict())))
    return copy.eval()


def expect_finite_gradients(network: nn.Module) -> None:
    wrong = [name for name, each in _trained(network) if each.grad is not None and not each.grad.isfinite().all()]
    expect(not wrong, f"the gradient of {listed(wrong)} is not finite")


def expect_every_gradient(network: nn.Module) -> None:
    expect_finite_gradients(network)
    unreached = [name for name, each in _trained(network) if each.grad is None]
    expect(not unreached, f"no gradient reaches {listed(unreached)}")


def expect_same(one: Tensor, other: Tensor, what: str, tolerance: float = 0.0) -> None:
    """`tolerance` is a share of the largest value. A GPU sums in no fixed order, and is allowed more."""
    expect(one.shape == other.shape, f"{what} differ in shape: {tuple(one.shape)} and {tuple(other.shape)}")
    largest, gap = float(one.abs().max()), float((one.double() - other.double()).abs().max())
    allowed = tolerance if one.device.type == "cpu" else 0.02
    expect(gap <= allowed * largest, f"{what} differ by {gap:.3g}, in values of up to {largest:.3g}")


def _trained(network: nn.Module) -> Iterator[tuple[str, nn.Parameter]]:
    return ((name, each) for name, each in network.named_parameters() if each.requires_grad)
