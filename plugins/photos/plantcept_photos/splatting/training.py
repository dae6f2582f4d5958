"""Fits Gaussians to placed photos, in stages from coarse to fine.

The first stage fits the room as well, roughly, and so finds out which pixels show the subject. From then on the room
is a fixed backdrop, and only the tiles around the subject are drawn.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from tqdm import tqdm

from plantcept import PlantceptError
from plantcept.console import is_quiet
from plantcept_photos.scene import Scene
from plantcept_photos.splatting import checkpoint, cuda, density
from plantcept_photos.splatting.checkpoint import Splats
from plantcept_photos.splatting.gaussians import Gaussians
from plantcept_photos.splatting.loss import photo_loss
from plantcept_photos.splatting.optimiser import Optimiser
from plantcept_photos.splatting.rasteriser import rasterise
from plantcept_photos.splatting.seeds import seeds
from plantcept_photos.splatting.sketches import sketch
from plantcept_photos.splatting.subject import Bounds
from plantcept_photos.splatting.views import View, close_views, wide_views


@dataclass(frozen=True)
class Stage:
    steps: int
    pixels: int  # of one photo, at most; photos are shrunk to fit
    per_tile: float  # Gaussians, for each tile of one photo
    degree: int  # of the spherical harmonics
    strides: tuple[float, float]  # the learning rate of positions at the start and the end, in pixels
    rent: float = 0.002
    pixel_rent: float = 0.015
    haze: float = 0.02
    solid: float = 0.04


STAGES = (
    Stage(600, 70_000, 10, 0, (0.4, 0.1), 0.015, 0, 0, 0),
    Stage(700, 60_000, 12, 1, (0.3, 0.1)),
    Stage(1500, 200_000, 8, 2, (0.2, 0.01)),
)
_RATES = {"log_scale": 0.015, "rotation": 0.005, "logit": 0.05, "color": 0.005, "harmonics": 0.001}
_EXPOSURE_RATE = 0.003
_ADAPT_EVERY, _ADAPT_UNTIL = 60, 0.7
_ROOM_PULL = 0.3
_POWER = 0.5
_HAZE = 0.03
_RENT = 0.004  # the error of a pixel that a Gaussian must save to cover it. It clears the air around the subject


def fit(scene: Scene, folder: Path, stages: Sequence[Stage] = STAGES) -> Splats:
    """Each stage leaves a checkpoint in `folder`, from which an interrupted fit of the same scene goes on."""
    bounds, keys = Bounds.around(scene.points), checkpoint.keys(scene, stages)
    done, splats = checkpoint.resume(folder, keys)
    sketches = sketch(scene.photos) if done < len(stages) else []
    ends = np.cumsum([0, *(stage.steps for stage in stages)])
    with tqdm(desc="splatting", initial=ends[done], total=ends[-1], leave=False, disable=is_quiet() or None) as bar:
        for stage, key in zip(stages[done:], keys[done:], strict=True):
            if splats is None:
                gaussians, exposure = seeds(scene, bounds), torch.zeros(len(sketches), 3)
                room = gaussians.take(torch.arange(0))
                views, zoom = wide_views(sketches, stage.pixels)
            else:
                gaussians, room, exposure = splats.subject, splats.room, splats.exposure
                views, zoom = close_views(sketches, gaussians, room, stage.pixels)
            gaussians, room = gaussians.with_degree(stage.degree), room.with_degree(stage.degree)
            gaussians, exposure = _train(gaussians, exposure, views, bounds, stage, bar.update)
            is_subject = bounds.hold(gaussians.position)
            if not is_subject.any():
                raise PlantceptError("the photos agree on no plant; keep it still, and in the middle of every photo")
            splats = Splats(gaussians.take(is_subject), room.join(gaussians.take(~is_subject)), exposure, zoom)
            checkpoint.save(folder, key, splats)
    assert splats is not None
    return splats


def _train(
    gaussians: Gaussians,
    exposure: torch.Tensor,
    views: Sequence[View],
    bounds: Bounds,
    stage: Stage,
    tick: Callable[[], object],
) -> tuple[Gaussians, torch.Tensor]:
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
        gaussians, view, share = optimiser.gaussians, views[index], step / stage.steps
        color, light = draw(gaussians, view.tiles, pull).split([3, 1], dim=1)
        gain = (exposure[index] - exposure.mean(dim=0)).exp()[:, None]
        image = torch.addcmul(color * gain, light, view.backdrop.to(device) / 255)
        is_subject = bounds.hold(gaussians.position.detach())
        cover = (is_subject * gaussians.logit.sigmoid() ** _POWER * density.area(gaussians)).sum() / pixel**2
        target = torch.where(view.shown.to(device), view.target.to(device) / 255, image.detach())
        rent = (
            stage.rent * cover
            + (
                (1 - light)
                * (stage.pixel_rent + stage.haze * light - stage.solid * view.solid.to(device) * (1 - light))
            ).sum()
        )
        (photo_loss(image, target) + rent).backward()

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
