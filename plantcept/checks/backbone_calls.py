"""Builds and calls a backbone for its checks."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import torch
from torch import Tensor

from plantcept.checks import networks
from plantcept.checks.case import Subject, expect
from plantcept.checks.networks import batch
from plantcept.interfaces import Features
from plantcept.point import Point


def built(subject: Subject, seed: int = 0) -> Any:
    plugin = subject.plugin
    return networks.seeded(lambda: plugin(networks.IN_CHANNELS, **plugin.small), subject, seed)


@lru_cache(maxsize=1)
@torch.no_grad()
def settled(subject: Subject) -> Any:
    """A backbone with fitted batch statistics and no weight left at zero, so that every layer affects its output."""
    backbone = built(subject)
    for parameter in backbone.parameters():
        parameter += 0.02 * torch.randn_like(parameter)
    features_of(subject, backbone, (700, 300, 450, 120))
    return backbone.eval()


def called(backbone: Any, point: Point) -> Features:
    found = backbone(point)
    expect(isinstance(found, Tensor | Features), f"it returned a {type(found).__name__}, not a tensor or Features")
    return found if isinstance(found, Features) else Features(found)


def features_of(subject: Subject, backbone: Any, sizes: Sequence[int]) -> Features:
    return called(backbone, batch(backbone, sizes, subject.device).without_labels())


def _outputs(found: Features) -> list[Tensor]:
    return [found.feat] if found.organ_feat is None else [found.feat, found.organ_feat]


def backward(found: Features) -> None:
    terms = [(out * torch.randn_like(out)).mean() for out in _outputs(found)]
    torch.autograd.backward([*terms, *found.losses.values()])


def expect_rows(subject: Subject, backbone: Any, sizes: Sequence[int]) -> Features:
    point = batch(backbone, sizes, subject.device).without_labels()
    expected, found = (len(point.coord), backbone.out_channels), called(backbone, point)
    for out in _outputs(found):
        expect(out.shape == expected, f"clouds of {point.sizes()} points gave {tuple(out.shape)}, not {expected}")
        expect(out.isfinite().all(), f"clouds of {point.sizes()} points gave features that are not finite")
    expect_levels(backbone, found.levels, len(sizes))
    return found


def expect_levels(backbone: Any, levels: Sequence[Point], clouds: int) -> None:
    widths, declared = [level.feat.shape[1] for level in levels], list(backbone.level_channels)
    expect(widths == declared, f"its levels have the widths {widths}, but level_channels is {declared}")
    for level in levels:
        fits = level.coord.shape == (level.offset[-1], 3) and len(level.feat) == len(level.coord)
        expect(fits and len(level.offset) == clouds, "a level's coord, feat and offset do not match its clouds")
