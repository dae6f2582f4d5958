"""One stage of training: Gaussians against a fixed set of views."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import logsigmoid

from plantcept_photos.splatting import cuda, density
from plantcept_photos.splatting.gaussians import Gaussians
from plantcept_photos.splatting.loss import haze_loss, photo_loss
from plantcept_photos.splatting.optimiser import Optimiser
from plantcept_photos.splatting.rasteriser import rasterise
from plantcept_photos.splatting.subject import Bounds
from plantcept_photos.splatting.views import View


@dataclass(frozen=True)
class Stage:
    steps: int
    pixels: int  # that are drawn of one photo, at most; photos are shrunk to fit
    per_tile: float  # Gaussians, for each tile of one photo
    degree: int  # of the spherical harmonics, at most 2
    strides: tuple[float, float]  # the learning rate of positions at the start and the end, in pixels
    rent: float  # the error that a Gaussian of the subject must save on each pixel it covers. It clears the air


STAGES = (
    Stage(600, 70_000, 10, 0, (0.4, 0.1), 0.015),
    Stage(700, 60_000, 12, 1, (0.3, 0.1), 0.002),
    Stage(1400, 200_000, 8, 2, (0.2, 0.01), 0.002),
)
_RATES = {"log_scale": 0.015, "rotation": 0.005, "logit": 0.05, "color": 0.005, "harmonics": 0.001}
_EXPOSURE_RATE = 0.003
_ADAPT_EVERY, _ADAPT_UNTIL = 60, 0.7  # steps, and a share of the stage
_ROOM_PULL = 0.3


def train(
    stage: Stage,
    gaussians: Gaussians,
    exposure: Tensor,
    views: Sequence[View],
    bounds: Bounds,
    tick: Callable[[], object],
) -> tuple[Gaussians, Tensor]:
    """The Gaussians and each photo's exposure after the stage. `tick` is called at every step."""
    device, draw = ("cuda", cuda.rasterise_with_gsplat) if cuda.has_gsplat() else ("cpu", rasterise)
    cameras = [view.tiles.camera for view in views]
    pixel = float(np.median([np.linalg.norm(camera.position) / camera.focal[0] for camera in cameras]))
    wanted = int(stage.per_tile * np.mean([len(view.target) for view in views]))
    optimiser = Optimiser(gaussians.to(device))
    exposure = exposure.to(device, copy=True).requires_grad_()
    exposures = torch.optim.Adam([exposure], _EXPOSURE_RATE)
    pull = torch.zeros(gaussians.size, device=device)
    rng = np.random.default_rng(0)
    order = np.concatenate([rng.permutation(len(views)) for _ in range(stage.steps // len(views) + 1)])

    for step, index in enumerate(order[: stage.steps], start=1):
        gaussians, share = optimiser.gaussians, step / stage.steps
        gain = (exposure[index] - exposure.mean(dim=0)).exp()
        loss = _view_loss(draw(gaussians, views[index].tiles, pull), gain, views[index])
        is_subject = bounds.hold(gaussians.position.detach())
        # The opacity's square root makes one opaque Gaussian cheaper than several faint ones.
        cover = (is_subject * (logsigmoid(gaussians.logit) / 2).exp() * density.area(gaussians)).sum() / pixel**2
        (loss + stage.rent * cover).backward()

        first, last = stage.strides
        optimiser.step(_RATES | {"position": pixel * first * (last / first) ** share})
        gaussians.color.detach().clamp_(0, 1)  # or a faint, glaring Gaussian could stand in for a solid one
        exposures.step()
        exposures.zero_grad()
        if step % _ADAPT_EVERY == 0 and share < _ADAPT_UNTIL:
            optimiser.replace(*density.adapt(gaussians, pull * torch.where(is_subject, 1, _ROOM_PULL), wanted, pixel))
            pull = torch.zeros(optimiser.gaussians.size, device=device)
        tick()
    return optimiser.gaussians.to("cpu"), exposure.detach().cpu()


def _view_loss(drawn: Tensor, gain: Tensor, view: View) -> Tensor:
    (color, light), device = drawn.split([3, 1], dim=1), drawn.device
    image = torch.addcmul(color * gain[:, None], light, view.backdrop.to(device) / 255)
    loss = photo_loss(image, torch.where(view.shown.to(device), view.target.to(device) / 255, image.detach()))
    return loss if view.solid is None else loss + haze_loss(light, view.solid.to(device))
