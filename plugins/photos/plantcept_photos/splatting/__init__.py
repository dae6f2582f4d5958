"""A surface from placed photos by Gaussian splatting (Kerbl et al. 2023)."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from plantcept import Cloud
from plantcept_photos.fusion import fuse
from plantcept_photos.scene import Scene
from plantcept_photos.splatting.pictures import depth_map, picture
from plantcept_photos.splatting.ply import write_splats
from plantcept_photos.splatting.subject import Bounds
from plantcept_photos.splatting.tiles import zoomed
from plantcept_photos.splatting.training import STAGES, Stage, fit

__all__ = ["STAGES", "Stage", "fit", "picture", "surface", "write_splats"]


def surface(scene: Scene, folder: Path, stages: Sequence[Stage] = STAGES) -> Cloud:
    """What the fitted Gaussians draw of the subject and the ground under it. The fit is kept in `folder`."""
    splats = fit(scene, folder, stages)
    ground = splats.room.take(Bounds.around(scene.points).is_ground(splats.room.position))
    shown = splats.subject.join(ground)
    return fuse(scene.photos, [depth_map(shown, zoomed(photo.camera, splats.zoom)) for photo in scene.photos])
