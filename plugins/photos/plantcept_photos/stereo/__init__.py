"""The surface by multi-view stereo: a depth map for each photo, checked against the others and fused."""

from __future__ import annotations

from pathlib import Path

import numpy as np

from plantcept import Cloud
from plantcept.io import atomic_write
from plantcept_photos.fusion import fuse
from plantcept_photos.scene import Scene
from plantcept_photos.stereo import cuda, matcher

__all__ = ["surface"]


def surface(scene: Scene, folder: Path) -> Cloud:
    """What lies in the unit ball. Depth maps are kept in `folder`, and those of this very scene are used again."""
    digest = scene.digest()
    paths = [folder / f"depth-{digest}-{number:04}.npy" for number in range(len(scene.photos))]
    missing = [number for number, path in enumerate(paths) if not path.exists()]
    for stale in set(folder.glob("depth-*-????.npy")) - set(paths):
        stale.unlink()
    maps = (cuda if cuda.has_gpu() else matcher).depth_maps(scene, missing)
    for number, depth in zip(missing, maps, strict=True):
        with atomic_write(paths[number]) as file:
            np.save(file, depth)
    return fuse(scene.photos, [np.load(path) for path in paths])
