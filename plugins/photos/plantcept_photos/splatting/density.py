"""Adaptive density control: more Gaussians where the photos ask for them, and none where they do nothing."""

from __future__ import annotations

import math

import torch
from scipy.spatial.transform import Rotation
from torch import Tensor

from plantcept_photos.splatting.gaussians import Gaussians

_FAINTEST = 0.03
_LEAST_AREA = 0.01  # in square pixels, times the opacity
_GROWTH = 0.25  # the largest share that is doubled at once
_SHRINKING = 0.62  # of a split axis. The halves move apart so that together they keep their spread


def adapt(gaussians: Gaussians, pull: Tensor, wanted: int, pixel: float) -> tuple[Gaussians, Tensor]:
    """Drop the faint ones, and double those with the most pull until there are `wanted`; also each new one's old row.

    Those larger than a `pixel` are split along their longest axis, and the others are cloned.
    """
    opacity = gaussians.logit.detach().sigmoid()
    is_kept = (opacity > _FAINTEST) & (opacity * area(gaussians).detach() > _LEAST_AREA * pixel**2)
    pull, kept = pull * is_kept, int(is_kept.sum())
    parents = pull.topk(max(min(wanted - kept, int(_GROWTH * kept), int((pull > 0).sum())), 0)).indices
    is_kept[parents] = False

    half = gaussians.take(parents)
    longest, axis = half.log_scale.max(dim=1)
    is_split = longest.exp() > pixel / 2
    along = torch.nn.functional.one_hot(axis, 3) * is_split[:, None]
    step = along * half.log_scale.exp() * math.sqrt(1 - _SHRINKING**2)
    turn = Rotation.from_quat(half.rotation.roll(-1, dims=1).cpu().numpy())
    step = torch.tensor(turn.apply(step.cpu().numpy())).to(step)
    shared = torch.where(is_split, 0.85 * opacity[parents], 1 - (1 - opacity[parents]).sqrt())
    half = half._replace(log_scale=half.log_scale + along * math.log(_SHRINKING), logit=shared.logit(1e-3))

    first, second = half._replace(position=half.position + step), half._replace(position=half.position - step)
    return gaussians.take(is_kept).join(first).join(second), torch.cat([is_kept.nonzero()[:, 0], parents, parents])


def area(gaussians: Gaussians) -> Tensor:
    """About what each one covers if it is opaque, averaged over the directions of view."""
    return math.pi * (gaussians.log_scale + gaussians.log_scale.roll(1, dims=1)).exp().sum(dim=1)
