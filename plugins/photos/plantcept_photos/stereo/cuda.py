"""Depth maps by COLMAP's PatchMatch, which needs CUDA."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from PIL import Image

from plantcept_photos.colmap import pycolmap
from plantcept_photos.scene import Scene
from plantcept_photos.stereo.patch_match import STRIDE
from plantcept_photos.stereo.sources import sources_of
from plantcept_photos.stereo.views import NEAREST_DEPTH, working_size
from plantcept_photos.threaded import for_photos


def has_gpu() -> bool:
    if not pycolmap.has_cuda:
        return False
    import torch  # pycolmap says how it was built, not whether there is a device

    return torch.cuda.is_available()


def depth_maps(scene: Scene, numbers: Sequence[int]) -> Iterator[np.ndarray]:
    """That of each of these photos, with 0 where nothing matched. Their consistency is left to fusion."""
    return for_photos(lambda number: _depth_map(scene, number), numbers, "matching", threads=1)


def _depth_map(scene: Scene, number: int) -> np.ndarray:
    distance = float(np.linalg.norm(scene.photos[number].camera.position))
    options = pycolmap.PatchMatchOptions(
        depth_min=max(distance / 2 - 0.5, NEAREST_DEPTH), depth_max=distance + 2, geom_consistency=False
    )
    with TemporaryDirectory() as folder:
        name = _write_workspace(scene, [number, *sources_of(scene, number)], Path(folder))
        pycolmap.patch_match_stereo(folder, options=options)
        depth = pycolmap.DepthMap()
        depth.read(Path(folder, "stereo", "depth_maps", f"{name}.photometric.bin"))
    return depth.to_array()[STRIDE // 2 :: STRIDE, STRIDE // 2 :: STRIDE].clip(0)


def _write_workspace(scene: Scene, numbers: list[int], folder: Path) -> str:
    """The problem of matching the first of these photos with the rest. Returns that photo's name in it."""
    for part in "images", "sparse", "stereo/depth_maps", "stereo/normal_maps":
        (folder / part).mkdir(parents=True)
    model, names = pycolmap.Reconstruction(), [f"{number}.png" for number in numbers]
    for key, (number, name) in enumerate(zip(numbers, names, strict=True), start=1):
        photo = scene.photos[number]
        size = working_size(photo.camera)
        camera = photo.camera.resized(*size)
        Image.fromarray(photo.image).resize(tuple(size)).save(folder / "images" / name, compress_level=0)
        lens = [*camera.focal, *camera.principal]
        model.add_camera_with_trivial_rig(
            pycolmap.Camera(camera_id=key, model="PINHOLE", width=size[0], height=size[1], params=lens)
        )
        pose = pycolmap.Rigid3d(np.c_[camera.rotation, camera.translation])
        model.add_image_with_trivial_frame(pycolmap.Image(name=name, camera_id=key, image_id=key), pose)
    model.write(folder / "sparse")
    (folder / "stereo" / "patch-match.cfg").write_text(f"{names[0]}\n{', '.join(names[1:])}\n")
    return names[0]
