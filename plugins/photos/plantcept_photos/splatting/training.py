"""Fits Gaussians to placed photos, in stages from coarse to fine.

The first stage fits the room as well, roughly, and so finds out which pixels show the subject. From then on the room
is a fixed backdrop, and only the tiles around the subject are drawn.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from pathlib import Path

import torch

from plantcept import PlantceptError
from plantcept_photos.scene import Scene
from plantcept_photos.splatting import checkpoint
from plantcept_photos.splatting.checkpoint import Splats
from plantcept_photos.splatting.seeds import seeds
from plantcept_photos.splatting.stage import STAGES, Stage, train
from plantcept_photos.splatting.subject import Bounds
from plantcept_photos.splatting.thumbnails import thumbnails_of
from plantcept_photos.splatting.views import close_views, wide_views
from plantcept_photos.threaded import bar


def fit(scene: Scene, folder: Path, stages: Sequence[Stage] = STAGES) -> Splats:
    """Each stage leaves a checkpoint in `folder`, from which an interrupted fit of the same scene goes on."""
    keys = checkpoint.keys(scene, stages)
    done, splats = checkpoint.resume(folder, keys)
    for number, stage in enumerate(stages[done:], start=done):
        with bar(f"splatting {number + 1}/{len(stages)}", stage.steps, "step") as steps:
            splats = _advance(splats, stage, scene, steps.update)
        checkpoint.save(folder, keys[number], splats)
    assert splats is not None
    return splats


def _advance(splats: Splats | None, stage: Stage, scene: Scene, tick: Callable[[], object]) -> Splats:
    bounds, thumbnails = Bounds.around(scene.points), thumbnails_of(scene.photos)
    if splats is None:
        gaussians, exposure = seeds(scene, bounds), torch.zeros(len(thumbnails), 3)
        room = gaussians.take(torch.arange(0))
        views, zoom = wide_views(thumbnails, stage.pixels)
    else:
        gaussians, room, exposure = splats.subject, splats.room, splats.exposure
        views, zoom = close_views(thumbnails, gaussians, room, stage.pixels)
    gaussians, exposure = train(stage, gaussians.with_degree(stage.degree), exposure, views, bounds, tick)
    subject, room = bounds.split(gaussians.join(room.with_degree(stage.degree)))
    if not subject.size:
        raise PlantceptError(
            "the photos agree on no plant. Keep it still and in the middle, before a background of another colour"
        )
    return Splats(subject, room, exposure, zoom)
