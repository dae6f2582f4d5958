"""A surface from placed photos by Gaussian splatting (Kerbl et al. 2023)."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from plantcept import Cloud
from plantcept_photos.fusion import fuse
from plantcept_photos.scene import Scene
from plantcept_photos.splatting.pictures import depth_map, picture
from plantcept_photos.splatting.ply import write_splats
from plantcept_photos.splatting.stage import STAGES, Stage
from plantcept_photos.splatting.subject import Bounds
from plantcept_photos.splatting.tiles import zoomed
from plantcept_photos.splatting.training import fit
from plantcept_photos.threaded import bar

__all__ = ["STAGES", "Stage", "fit", "picture", "surface", "write_splats"]

_DEPTH_SIDE = 900  # pixels. Finer depth maps would only disagree more


def surface(scene: Scene, folder: Path, stages: Sequence[Stage] = STAGES) -> Cloud:
    """What the fitted Gaussians draw of the subject, on the plane of its ground. The fit is kept in `folder`."""
    splats, bounds = fit(scene, folder, stages), Bounds.around(scene.points)
    cameras = [zoomed(photo.camera, min(splats.zoom, _DEPTH_SIDE / max(photo.image.shape))) for photo in scene.photos]
    depths = [depth_map(splats.subject, bounds, camera) for camera in bar("depth maps", len(cameras), "photo", cameras)]
    return fuse(scene.photos, depths)
